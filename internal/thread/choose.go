package thread

import (
	"cmp"
	"fmt"

	"agy-wrap/catalog"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// A Turn is what [Thread.Choose] needs to know of one.
type Turn struct {
	// MaxBytes is the size past which a conversation is replaced; 0 is no limit.
	MaxBytes int64
	// StartsModel is false for a command that agy answers itself.
	StartsModel bool
	// KeepsID says that the caller goes on sending the same id, whatever agy makes of it.
	KeepsID bool
	// Prompt is nil if the prompt goes to agy as it is.
	Prompt *prompt.Input
	// Options are those with which it is prepared.
	Options prompt.Options
	// Learn returns what a session name is to remember after the turn.
	Learn func(remembered session.Traits) session.Traits
}

// A Conversation is the one that a turn goes to. Close it when the turn is planned.
type Conversation struct {
	// ID is what agy is asked to resume, or "". It need not exist.
	ID string
	// LeftToAgy says that agy gets the caller's -c instead.
	LeftToAgy bool
	// StepsOf is the stored conversation whose steps it has, or "". For a fork that is the original.
	StepsOf string
	// Replaces says that it is a new one, in place of one that is stored.
	Replaces bool
	// Recap, unless it is nil, should open the turn.
	Recap *session.Recap
	// RecapOf is the conversation that it sums up.
	RecapOf string
	// Binding is set if the id of a new conversation must be stored.
	Binding *Binding
	Effects []effect.Effect

	stored *stored
}

// Past returns what the conversation has seen.
func (c Conversation) Past() prompt.Past { return c.stored.past() }

// Close releases the conversation's database.
func (c Conversation) Close() { c.stored.close() }

// Choose decides whether a turn resumes, starts or replaces the thread's conversation.
// It only reads.
func (t Thread) Choose(turn Turn, notes *note.List) (Conversation, error) {
	c := Conversation{LeftToAgy: t.leftToAgy}
	if t.ref == (session.Ref{}) {
		return c, nil
	}
	target, err := t.target()
	switch {
	case err != nil && t.ref.Name != "":
		return c, exit.Failed.Wrap(err)
	case err != nil:
		notes.Warnf("%v", err)
	}
	copies := t.fork.from != ""
	if copies {
		target.ID = t.fork.from // Until the copy is made, the original has its past.
	}
	if t.lease.store.has(target.ID) && turn.Prompt != nil {
		c.stored = &stored{root: t.lease.store.root(), id: target.ID, notes: notes}
	}
	choice, recap, err := t.decide(target, c.stored, turn, notes)
	if err != nil {
		return c, err
	}
	ref := t.ref
	switch {
	case choice.Action == session.Resume && copies:
		choice.ID, c.StepsOf, c.Effects = t.fork.to, t.fork.from, []effect.Effect{t.lease.copyConversation(t.fork)}
	case choice.Action == session.Resume:
		c.StepsOf = choice.ID
	case copies:
		// A copy would be replaced at once. What replaces it must not replace the original.
		ref, target = session.Ref{Name: t.name}, session.Target{}
		choice.Bind, choice.Previous = t.name != "", ""
	case t.ephemeral:
		choice.ID = "" // Should it come back meanwhile, it would get this turn.
	}
	c.ID, c.Recap, c.Replaces = choice.ID, recap, choice.Action == session.RollOver
	if recap != nil {
		c.RecapOf = choice.RecapOf
	}
	explain(t.ref, choice, notes)
	if c.Replaces {
		c.stored.close()
		c.stored = nil
	}
	if t.ephemeral {
		return c, nil // A name or link would lead to what is deleted.
	}
	if choice.Bind {
		c.Binding = &Binding{store: t.lease.store, ref: ref, current: target.ID, previous: choice.Previous}
	}
	if t.name == "" {
		return c, nil
	}
	return t.keepName(c, choice.Action, turn, notes)
}

// decide gathers what [session.Choose] needs, and reads the recap that it asks for. db may be nil.
func (t Thread) decide(target session.Target, db *stored, turn Turn, notes *note.List) (session.Choice, *session.Recap, error) {
	s := t.lease.store
	limits := session.Limits{MaxBytes: turn.MaxBytes, Strict: t.strict, CanBind: !t.interactive && turn.StartsModel, KeepsID: turn.KeepsID || t.name != ""}
	if t.uncapped && limits.MaxBytes > 0 && db != nil {
		limits.MaxBytes = 0
		notes.Change("leave max-resume-bytes aside", "the caller discards stdout, so it must read the answer from the conversation that it names")
	}
	state := session.State{Target: target, Stored: s.has(target.ID)}
	if db != nil {
		if t.sized == target.ID {
			state.Bytes = t.size // To open the database again would be most of the cost of a stream's turn.
		}
		state.Empty = target.Previous != "" && state.Bytes == 0 && db.empty()
		state.Diverged = turn.Prompt.Diverges(db.past())
		if limits.MaxBytes > 0 && state.Bytes == 0 {
			state.Bytes = db.size(limits.MaxBytes)
		}
	}
	choice, err := session.Choose(t.ref, state, limits)
	if err != nil {
		return choice, nil, s.notResumable(Match{ID: target.ID, Name: t.ref.Name})
	}
	if choice.RecapOf == "" || turn.Prompt == nil {
		return choice, nil, nil
	}
	recap, err := readRecap(s.root(), choice.RecapOf)
	switch {
	case choice.Action != session.RollOver:
		if err != nil && s.has(choice.RecapOf) {
			notes.Warnf("cannot read conversation %s, so the one that replaces it gets no recap: %v", choice.RecapOf, err)
		}
		return choice, recap, nil
	case err != nil:
		db.check(err)
	case turn.Options.RecapFits(*turn.Prompt, recap):
		notes.Warnf("%s; continuing in a new one, with a recap", choice.Why)
		return choice, recap, nil
	default:
		notes.Warnf("%s, but this prompt leaves no room for a recap; resuming it once more", choice.Why)
	}
	// Starting afresh without a recap would lose the whole conversation.
	state.Bytes = 0
	choice, err = session.Choose(t.ref, state, limits)
	return choice, nil, err
}

// explain notes how a choice differs from the caller's flags.
func explain(ref session.Ref, choice session.Choice, notes *note.List) {
	switch {
	case choice.Action == session.RollOver:
		notes.Change("start a new conversation", choice.Why)
	case choice.ID == "":
	case ref.Name != "":
		notes.Change("resume "+choice.ID, "it has the session's name")
	case ref.ID != choice.ID:
		notes.Change("resume "+choice.ID, "it has replaced "+ref.ID)
	}
}

// keepName adds to c what the thread's session name must store. It gives an unused name
// to a fork, or to the conversation that the caller named by id. A name in use is never
// taken from its conversation.
func (t Thread) keepName(c Conversation, action session.Action, turn Turn, notes *note.List) (Conversation, error) {
	s, name, copies := t.lease.store, session.Ref{Name: t.name}, t.fork.from != ""
	named, err := s.Named(t.name)
	switch {
	case err != nil:
		return c, exit.Failed.Wrap(err)
	case copies && s.has(named):
		return c, fmt.Errorf("the session name %q belongs to conversation %s; give the fork another, or free it with agy-wrap sessions forget", t.name, named)
	case copies && named != "":
		notes.Warnf("the session name %q moves to the fork from conversation %s, which is gone", t.name, named)
	case named == "" && t.interactive && t.ref == name:
		notes.Warnf("session %q stays unnamed: only a run with a prompt tells its conversation's id", t.name)
	}
	remembered := t.Traits()
	if first := cmp.Or(remembered.Dir, t.dir); action != session.Start && !t.Forks() && first != t.dir && !safefile.Same(first, t.dir) {
		notes.Warnf("session %q began in %s, but this turn works in %s", t.name, first, t.dir)
	}
	traits := turn.Learn(remembered)
	if named == "" || copies || action == session.Start {
		traits.Dir, traits.Root = t.dir, s.root()
	}
	switch {
	case c.Binding != nil && c.Binding.ref == name && t.lease.failure != nil:
		// Parallel first runs of a name would each start a conversation.
		return c, exit.Failed.Errorf("cannot start a conversation for %q: %w", t.name, t.lease.failure)
	case c.Binding != nil && c.Binding.ref == name:
		c.Binding.traits = traits
	case (named == "" || copies) && catalog.ValidID(t.ref.ID):
		c.Effects = append(c.Effects, t.lease.nameConversation(Binding{store: s, ref: name, traits: traits}, t.ref.ID))
	case named != "" && traits != remembered && turn.StartsModel:
		c.Effects = append(c.Effects, rememberModel(s.names(), name, traits))
	}
	return c, nil
}

// Traits returns what the thread's session name remembers. A fork begins with its original's.
func (t Thread) Traits() session.Traits {
	name := cmp.Or(t.name, t.ref.Name)
	if t.Forks() && (t.fork.from != "" || t.name == "") {
		name = t.fork.name
	}
	if name == "" {
		return session.Traits{}
	}
	traits, _ := t.lease.store.names().Traits(session.Ref{Name: name}) // Choose reports damage.
	return traits
}

// LastModel returns the model that gave the latest reply in a thread without a name, or "".
func (t Thread) LastModel() string {
	if t.ref.ID == "" || t.fork.name != "" {
		return ""
	}
	target, _ := t.target() // Choose reports a failure.
	db, err := catalog.Open(t.lease.store.root(), cmp.Or(t.fork.from, target.ID))
	if err != nil {
		return ""
	}
	defer db.Close()
	model, _ := db.Model() // What cannot be read stays unknown.
	return model
}
