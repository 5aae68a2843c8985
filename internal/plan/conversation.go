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

// A Binding makes Ref lead to the conversation that agy starts. Whoever carries it
// out must hold the run's [Claims], and have planned under them.
type Binding struct {
	Store session.Store
	Ref   session.Ref
	// Current is where Ref leads now, and Previous what the new conversation replaces.
	Current, Previous string
}

// Claims returns what a run must claim in the store of sessions before [Turn] plans
// it, and hold until its agy ends: its session name or conversation id, and then the
// conversation which that leads to. Runs on one conversation thus queue, and
// each is planned on all that came before it.
func Claims(spec Spec, in prompt.Input) []session.Ref {
	if !spec.Kind.Prints() || !startsModel(spec, in) || !spec.takes(settings.ResumeStep) {
		return nil
	}
	ref := chooseRef(spec, spec.args.Clone(), new(note.List))
	// An outer wrapper may hold this very id, if its agy is a script that calls us.
	nested := spec.Env.Get(agy.TrailVariable) != ""
	if ref == (session.Ref{}) || (nested && ref.Name == "") {
		return nil
	}
	target, _ := session.Store{Dir: spec.Env.StateDir()}.Resolve(ref) // Turn reports a failure.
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
	store := session.Store{Dir: spec.Env.StateDir()}
	ref := chooseRef(spec, args, notes)
	if ref == (session.Ref{}) {
		return conversation{}, nil
	}
	var c conversation
	var err error
	if ref.ID != "" && spec.Settings.Session != "" {
		c.effects, err = offerName(store, spec.Settings.Session, ref.ID, notes)
		if err != nil {
			return c, err
		}
	}
	target, err := resolve(spec, store, ref, notes)
	if err != nil {
		return c, err
	}

	state := session.State{Target: target, Stored: spec.home.Data != "" && catalog.Exists(spec.home.Data, target.ID)}
	rewrites := spec.takes(settings.RewriteStep)
	if state.Stored && rewrites {
		c.stored = &stored{root: spec.home.Data, id: target.ID, notes: notes}
		state.Empty = target.Previous != "" && c.stored.empty()
		state.Diverged = in.Diverges(c.stored.past())
		if limits.MaxBytes > 0 {
			state.Bytes = c.stored.size(limits.MaxBytes)
		}
	}
	choice, err := session.Choose(ref, state, limits)
	if err != nil {
		return c, fmt.Errorf("%w: %s has no %q; agy-wrap sessions list shows those it has", err, spec.home.Data, target.ID)
	}
	if choice.RecapOf != "" && rewrites {
		c.recap, err = readRecap(spec.home.Data, choice.RecapOf)
	}
	if choice.Action == session.RollOver && choice.RecapOf != "" {
		// Starting afresh without a recap would lose the whole conversation.
		c.stored.check(err)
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

	resumeIn(args, ref, choice, notes)
	if choice.Action == session.RollOver {
		c.stored.close()
		c.stored, c.replaces = nil, true
	}
	if choice.Bind {
		c.binding = &Binding{Store: store, Ref: ref, Current: target.ID, Previous: choice.Previous}
	}
	if target.ID == "" && spec.Kind == agy.Interactive {
		notes.Warnf("session %q stays unnamed: only a run with a prompt tells its conversation's id", ref.Name)
	}
	return c, nil
}

// chooseRef picks among an id, a session name and -c, in that order.
func chooseRef(spec Spec, args *agy.Args, notes *note.List) session.Ref {
	ref := session.Ref{ID: args.Get("conversation")}
	switch {
	case ref.ID != "":
	case spec.Settings.Session != "":
		ref.Name = spec.Settings.Session
	case args.On("continue") && spec.Kind.Prints():
		ref.ID = session.Latest(spec.home.Data, spec.Dir)
	}
	if _, given := args.Lookup("conversation"); given && ref == (session.Ref{}) {
		args.Remove("conversation")
		notes.Change("drop the empty conversation id", "it names nothing")
	}
	return ref
}

// offerName gives an unused session name to the conversation that the caller named
// by id. A name in use is never taken from its conversation.
func offerName(store session.Store, name, id string, notes *note.List) ([]effect.Effect, error) {
	named, err := store.Lookup(name)
	if err != nil {
		return nil, exit.Failed.Wrap(err)
	}
	if named == "" && catalog.ValidID(id) {
		return []effect.Effect{nameConversation{store, name, id}}, nil
	}
	target, _ := store.Resolve(session.Ref{ID: id})
	if target.ID != named {
		notes.Warnf("resuming %q as asked, not session %q", id, name)
	}
	return nil, nil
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

func readRecap(root, id string) (*session.Recap, error) {
	db, err := catalog.Open(root, id)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return session.ReadRecap(db)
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
