package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/history"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/settings"
	"agy-wrap/session"
)

// A fork is a copy that the run is to make of the conversation from, and resume.
type fork struct {
	// from is "" once the copy is made.
	from, to string
	// name is the session name by which the caller knows from, or "".
	name string
}

func (c Call) store() session.Store { return history.Names(c.Env) }

func (c Call) ledger() history.Ledger { return history.Ledger{State: c.Env.StateDir()} }

// Ephemeral reports whether the conversations that the run starts are to be deleted. Of
// an interactive run, only a fork is known.
func (spec Spec) Ephemeral() bool {
	return spec.Settings.Ephemeral && (spec.takes(settings.SuperviseStep) || spec.fork.to != "")
}

// withThread returns spec with what -r, --fork and --ephemeral ask for.
func (spec Spec) withThread(notes *note.List) (Spec, error) {
	spec.Trace = spec.ledger().NewTrace(spec.home.Data, spec.Dir)
	var err error
	switch {
	case !spec.takes(settings.ResumeStep):
	case spec.Settings.Fork != "":
		spec, err = spec.withFork()
	default:
		spec, err = spec.withResumeWord(notes)
	}
	if err != nil || !spec.Ephemeral() {
		return spec, err
	}
	if spec.home.Data == "" {
		return spec, fmt.Errorf("%s needs agy's data folder; set HOME", spec.Settings.Named("ephemeral"))
	}
	if _, given := spec.args.Lookup("log-file"); !given && spec.Kind.Prints() {
		spec.args.Add("log-file", spec.Trace.LogPath())
		notes.Change("give agy a log of its own", "it names the conversation even after a kill, and goes with it")
	}
	unseenTurns := spec.Kind == agy.Interactive || (spec.Kind == agy.StreamInput && !spec.Fed)
	spec.Effects = append(spec.Effects, makeEphemeral{spec.Trace, unseenTurns})
	spec.cleansUp = "the conversation must go when agy ends"
	return spec, nil
}

// withResumeWord turns the word after -r or --resume into an id or a session name.
// Hosts use --conversation, whose value is never more than an id.
func (spec Spec) withResumeWord(notes *note.List) (Spec, error) {
	var last agy.Flag
	for _, f := range spec.args.Flags {
		if f.Name == "conversation" && !f.Open {
			last = f
		}
	}
	if last.Value == "" || strings.TrimLeft(last.Spelling(), "-") == "conversation" {
		return spec, nil
	}
	ref, err := history.Find(spec.store(), spec.home.Data, last.Value)
	switch {
	case errors.Is(err, history.ErrShortPrefix) && !spec.Settings.StrictResume:
		notes.Warnf("%s: %v", last.Spelling(), err) // It goes on like any unknown id.
		return spec, nil
	case err != nil:
		return spec, fmt.Errorf("%s: %w", last.Spelling(), err)
	case ref.Name == "":
	case slices.Contains([]string{"", ref.Name}, spec.Settings.Session):
		named := *spec.Settings
		named.Session = ref.Name
		spec.Settings = &named
		spec.args.Remove("conversation")
		return spec, nil
	default:
		ref.ID, err = spec.store().Lookup(ref.Name)
	}
	if ref.ID != last.Value {
		spec.args.Set("conversation", ref.ID)
		notes.Change("resume "+ref.ID, "it is what "+last.Spelling()+" names")
	}
	return spec, err
}

func (spec Spec) withFork() (Spec, error) {
	if spec.args.Get("conversation") != "" || spec.args.On("continue") {
		return spec, errors.New("--fork chooses the conversation; leave out --conversation, -r and -c")
	}
	ref, err := history.Find(spec.store(), spec.home.Data, spec.Settings.Fork)
	if err != nil {
		return spec, fmt.Errorf("--fork: %w", err)
	}
	// Whoever names a stored conversation means that very one, whatever has replaced it.
	from := session.Target{ID: ref.ID}
	if !catalog.Exists(spec.home.Data, ref.ID) {
		from, err = spec.store().Resolve(ref)
	}
	switch {
	case err != nil:
		return spec, fmt.Errorf("--fork: %w", err)
	case spec.home.Data == "" || !catalog.Exists(spec.home.Data, from.ID):
		return spec, fmt.Errorf("--fork: %s has no conversation %q that agy can resume; agy-wrap sessions list shows what there is", spec.home.Data, spec.Settings.Fork)
	}
	spec.fork = fork{from: from.ID, to: history.NewID(), name: ref.Name}
	setResumeFlag(spec.args, spec.fork.to)
	return spec, nil
}

// checkForkName refuses to take the session's name from named, its conversation, if that is stored.
func (spec Spec) checkForkName(named string, notes *note.List) error {
	name := spec.Settings.Session
	switch {
	case named == "":
		return nil
	case catalog.Exists(spec.home.Data, named):
		return fmt.Errorf("the session name %q belongs to conversation %s; give the fork another, or free it with agy-wrap sessions forget", name, named)
	}
	notes.Warnf("the session name %q moves to the fork from conversation %s, which is gone", name, named)
	return nil
}
