package plan

import (
	"fmt"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/session"
)

// Claims returns what a run must claim in the store of sessions before [Turn] plans
// it, and hold until its agy ends: its session name or conversation id, and then the
// conversation which that leads to. Runs on one conversation thus queue, and
// each is planned on all that came before it.
func Claims(spec Spec, in prompt.Input) []session.Ref {
	if !spec.Kind.Prints() || !startsModel(spec, in) || !spec.takes(settings.ResumeStep) {
		return nil
	}
	ref := chooseRef(spec, spec.args.Clone(), new(note.List))
	if spec.fork.to != "" { // The original is only read, and nobody knows the copy's id.
		if spec.Settings.Session == "" || spec.Ephemeral() {
			return nil
		}
		return []session.Ref{{Name: spec.Settings.Session}}
	}
	// An outer wrapper may hold this very id, if its agy is a script that calls us.
	nested := spec.Env.Get(agy.TrailVariable) != ""
	if ref == (session.Ref{}) || (nested && ref.Name == "") {
		return nil
	}
	target, _ := spec.store().Resolve(ref) // Turn reports a failure.
	if target.ID == "" || target.ID == ref.ID {
		return []session.Ref{ref}
	}
	return []session.Ref{ref, {ID: target.ID}}
}

// A conversation is the one that a turn goes to.
type conversation struct {
	// stored is nil for a new one.
	stored *stored
	// replaces says that it takes over from a stored one.
	replaces bool
	recap    *session.Recap
	binding  *Binding
	effects  []effect.Effect
}

// chooseConversation gathers what [session.Choose] needs, and puts its choice in args.
func chooseConversation(spec Spec, in prompt.Input, limits session.Limits, o prompt.Options, args *agy.Args, notes *note.List) (conversation, error) {
	store := spec.store()
	ref := chooseRef(spec, args, notes)
	if ref == (session.Ref{}) {
		return conversation{}, nil
	}
	var c conversation
	target, err := resolve(spec, store, ref, notes)
	if err != nil {
		return c, err
	}
	if spec.fork.from != "" {
		target.ID = spec.fork.from // Until the copy is made, the original has its past.
	}

	state := session.State{Target: target, Stored: spec.home.Data != "" && catalog.Exists(spec.home.Data, target.ID)}
	rewrites := spec.takes(settings.RewriteStep)
	if state.Stored && rewrites {
		c.stored = &stored{root: spec.home.Data, id: target.ID, notes: notes}
		state.Bytes = spec.knownSize(target.ID)
		state.Empty = target.Previous != "" && state.Bytes == 0 && c.stored.empty()
		state.Diverged = in.Diverges(c.stored.past())
		if limits.MaxBytes > 0 && state.Bytes == 0 {
			state.Bytes = c.stored.size(limits.MaxBytes)
		}
	}
	choice, err := session.Choose(ref, state, limits)
	if err != nil {
		return c, fmt.Errorf("%w: %s has no %q; agy-wrap sessions list shows those it has", err, spec.home.Data, target.ID)
	}
	if choice.RecapOf != "" && rewrites {
		c.readRecap(spec.home.Data, choice, notes)
	}
	if choice.Action == session.RollOver && choice.RecapOf != "" {
		// Starting afresh without a recap would lose the whole conversation.
		switch {
		case c.recap == nil:
		case o.RecapFits(in, c.recap):
			notes.Warnf("%s; continuing in a new one, with a recap", choice.Why)
		default:
			notes.Warnf("%s, but this prompt leaves no room for a recap; resuming it once more", choice.Why)
			c.recap = nil
		}
		if c.recap == nil {
			state.Bytes = 0
			choice, _ = session.Choose(ref, state, limits) // A stored conversation is never refused.
		}
	}

	switch {
	case spec.fork.from == "":
	case choice.Action == session.Resume:
		choice.ID = spec.fork.to
		c.effects = append(c.effects, copyConversation{spec.Trace, spec.fork})
	default:
		// A copy would be replaced at once. What replaces it must not replace the original.
		ref = session.Ref{Name: spec.Settings.Session}
		choice.Bind, choice.Previous = ref.Name != "", ""
	}
	resumeIn(args, ref, choice, notes)
	if choice.Action == session.RollOver {
		c.stored.close()
		c.stored, c.replaces = nil, true
	}
	if choice.Action != session.Start && spec.fork.to == "" {
		spec.memory.warnOfOtherFolder(spec.Dir, notes)
	}
	if spec.Ephemeral() {
		explainEphemeral(spec, choice, notes)
		return c, nil
	}
	if choice.Bind {
		c.binding = &Binding{Store: store, Ref: ref, Current: target.ID, Previous: choice.Previous, traits: session.Traits{Root: spec.home.Data}}
	}
	if target.ID == "" && spec.Kind == agy.Interactive {
		notes.Warnf("session %q stays unnamed: only a run with a prompt tells its conversation's id", ref.Name)
	}
	if spec.Settings.Session == "" {
		return c, nil
	}
	err = c.keepName(spec, in, ref, choice, args, notes)
	return c, err
}

// explainEphemeral says where an ephemeral run does less than its caller may expect. It
// stores no name or link, since those would lead to what is deleted.
func explainEphemeral(spec Spec, choice session.Choice, notes *note.List) {
	s := spec.Settings
	stays := choice.Action == session.Resume && spec.fork.to == ""
	switch {
	case spec.stray:
	case stays && s.Origin("ephemeral").Source == settings.Flag:
		notes.Warnf("--ephemeral never deletes a conversation that was there before, so this turn stays in %s; use --fork for a side question", choice.ID)
	case stays:
		notes.Change("keep "+choice.ID, "it was there before this ephemeral run")
	case choice.Action != session.RollOver && s.Origin("session").Source == settings.Flag:
		notes.Warnf("--session has no effect: an ephemeral conversation gets no name")
	}
}

// keepName adds what the run's session name must store. It gives an unused name to a
// fork, or to the conversation that the caller named by id. A name in use is never
// taken from its conversation.
func (c *conversation) keepName(spec Spec, in prompt.Input, ref session.Ref, choice session.Choice, args *agy.Args, notes *note.List) error {
	name, forking := session.Ref{Name: spec.Settings.Session}, spec.fork.from != ""
	named, err := spec.store().Lookup(name.Name)
	if err != nil {
		return exit.Failed.Wrap(err)
	}
	if forking {
		if err := spec.checkForkName(named, notes); err != nil {
			return err
		}
	}
	if spec.memory.name == "" {
		notes.Warnf("resuming %q as asked, not session %q", ref.ID, name.Name)
		return nil
	}

	traits := spec.memory.learn(args)
	if named == "" || forking || choice.Action == session.Start {
		traits.Dir, traits.Root = spec.Dir, spec.home.Data
	}
	switch {
	case c.binding != nil && ref == name:
		c.binding.traits = traits
		c.binding.traits.Root = spec.home.Data
	case (named == "" || forking) && catalog.ValidID(ref.ID):
		c.effects = append(c.effects, nameConversation{Binding{Store: spec.store(), Ref: name, traits: traits}, ref.ID})
	case named != "" && traits != spec.memory.traits && startsModel(spec, in):
		c.effects = append(c.effects, rememberModel{spec.store(), name, traits})
	}
	return nil
}

// chooseRef picks among an id, a session name and -c, in that order.
func chooseRef(spec Spec, args *agy.Args, notes *note.List) session.Ref {
	ref := session.Ref{ID: args.Get("conversation")}
	switch {
	case ref.ID != "":
	case spec.Settings.Session != "":
		ref.Name = spec.Settings.Session
	case args.On("continue") && spec.Kind.Prints():
		ref.ID = spec.ledger().Latest(spec.home.Data, spec.Dir)
	}
	if _, given := args.Lookup("conversation"); given && ref == (session.Ref{}) {
		args.Remove("conversation")
		notes.Change("drop the empty conversation id", "it names nothing")
	}
	return ref
}

func resolve(spec Spec, store session.Store, ref session.Ref, notes *note.List) (session.Target, error) {
	target, err := store.Resolve(ref)
	switch {
	case err != nil && ref.Name != "":
		return target, exit.Failed.Wrap(err)
	case err != nil:
		notes.Warnf("%v", err)
	case spec.Kind == agy.Interactive && catalog.Exists(spec.home.Data, ref.ID):
		// Someone at a terminal who names a conversation means that very one.
		target = session.Target{ID: ref.ID}
	}
	return target, nil
}

// readRecap sets the recap that choice asks for. One that cannot be read costs a warning.
func (c *conversation) readRecap(root string, choice session.Choice, notes *note.List) {
	db, err := catalog.Open(root, choice.RecapOf)
	if err == nil {
		defer db.Close()
		c.recap, err = session.ReadRecap(db)
	}
	switch {
	case choice.Action == session.RollOver:
		c.stored.check(err)
	case err != nil && catalog.Exists(root, choice.RecapOf):
		notes.Warnf("cannot read conversation %s, so the one that replaces it gets no recap: %v", choice.RecapOf, err)
	}
}

// resumeIn puts a choice in args, and notes how it differs from the caller's flags.
func resumeIn(args *agy.Args, ref session.Ref, choice session.Choice, notes *note.List) {
	respelled := setResumeFlag(args, choice.ID)
	switch {
	case choice.Action == session.RollOver:
		notes.Change("start a new conversation", choice.Why)
	case choice.ID == "":
	case ref.Name != "":
		notes.Change("resume "+choice.ID, "it has the session's name")
	case ref.ID != choice.ID:
		notes.Change("resume "+choice.ID, "it has replaced "+ref.ID)
	case respelled:
		notes.Change("resume with --conversation "+choice.ID, "one such flag means the same to every agy")
	}
}
