package thread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/google/uuid"

	"agy-wrap/catalog"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/session"
)

// A Strictness says which references that lead nowhere are refused. agy itself starts a
// new conversation for them.
type Strictness int

// Each refuses what those before it do.
const (
	Lenient Strictness = iota
	// StrictWords refuses a word of -r, unless it is a whole id, as hosts send.
	StrictWords
	// StrictIDs refuses any id or name whose conversation is gone.
	StrictIDs
	// StrictAll also refuses an empty id, and -c in a folder that has no conversation.
	StrictAll
)

// A Reference is the value of --conversation or -r.
type Reference struct {
	// Flag is as the caller spelt it, or "" if there is none.
	Flag, Value string
	// IsWord says that Value may be anything that [Store.Find] takes, and not only an id.
	IsWord bool
}

// A Request is what a run's flags say of its conversation.
type Request struct {
	// Resume wins over the session Name, and that over Latest, which is -c.
	Resume Reference
	Name   string
	Latest bool
	// Fork is the word of --fork.
	Fork      string
	Ephemeral bool
	Strict    Strictness
	Queue     Queue
	// Delegated says that the run works for another agent, so -c and "last" keep their meaning.
	Delegated bool

	// Dirs are the folders whose latest conversation -c may mean. The first is the caller's.
	Dirs []string
	// AgyDir is where agy starts, if that is not the caller's folder.
	AgyDir string
	// OwnFolderOnly keeps agy from taking a neighbouring folder's conversation for -c.
	OwnFolderOnly bool
	// Interactive says that agy's events are not seen, so no new conversation is known.
	Interactive bool
	// ReadsDatabase says that the caller takes the answer from the conversation that it names.
	ReadsDatabase bool
}

func (r Request) dir() string { return cmp.Or(r.Dirs[:min(len(r.Dirs), 1)]...) }

// A fork is a copy that the run makes of the conversation from, and resumes.
type fork struct {
	// from is "" once the copy is made.
	from, to string
	// name is the session name by which the caller knows from, or "".
	name string
}

// A Thread is the line of conversations that a run's turns go to.
type Thread struct {
	lease *Lease
	dir   string
	// ref is what the next turn continues. It is zero for a new conversation.
	ref session.Ref
	// name is the session name that leads to the thread, or is to. It may be "".
	name string
	fork fork
	// leftToAgy says that agy gets -c, and chooses.
	leftToAgy bool
	// strict refuses a conversation that is gone.
	strict                            bool
	ephemeral, delegated, interactive bool
	// uncapped keeps a conversation past the size cap, since its caller would not find another.
	uncapped bool
	// sized is the conversation that the turn before has measured, if any, and size its bytes.
	sized string
	size  int64
}

// Ephemeral reports whether the conversations that the run starts are deleted when it ends.
func (t Thread) Ephemeral() bool { return t.ephemeral }

// Forks reports whether the run goes on in a copy.
func (t Thread) Forks() bool { return t.fork.to != "" }

// Named reports whether a session name leads to the thread, or is to.
func (t Thread) Named() bool { return t.name != "" }

// LogPath returns the file that the agy of an ephemeral or delegated run should log to, or
// else "". The log names a conversation even if the run ends before agy's first event.
func (t Thread) LogPath() string {
	if !t.ephemeral && !t.delegated {
		return ""
	}
	return t.lease.scratch.logPath()
}

// Continuing returns the thread once its first turn's effects are applied, and agy has
// named the conversation id. size is that conversation's, or 0 if it is unknown.
func (t Thread) Continuing(id string, size int64) Thread {
	t.fork.from, t.sized, t.size = "", id, size
	// A name or an id leads on to each new conversation, but an ephemeral run stores no link.
	leadsOn := (t.ref.Name != "" || catalog.ValidID(t.ref.ID)) && !t.ephemeral
	if !leadsOn && t.lease.store.has(id) {
		t.ref, t.leftToAgy = session.Ref{ID: id}, false
	}
	return t
}

// target returns the conversation to which the thread's reference leads now.
func (t Thread) target() (session.Target, error) {
	// Someone at a terminal who names a conversation means that very one.
	if t.interactive && t.lease.store.has(t.ref.ID) {
		return session.Target{ID: t.ref.ID}, nil
	}
	return t.lease.store.names().Resolve(t.ref)
}

// toHold returns what the run must hold before its first turn is planned, in the order in
// which all runs take them.
func (t Thread) toHold() (refs []session.Ref) {
	if t.lease.queue == NoQueue || t.ephemeral {
		return nil
	}
	if t.name != "" {
		refs = append(refs, session.Ref{Name: t.name})
	}
	if t.Forks() || t.ref == (session.Ref{}) {
		return refs // The original is only read, and nobody knows the copy's id.
	}
	if t.ref.ID != "" {
		refs = append(refs, t.ref)
	}
	target, _ := t.target() // Choose reports a failure.
	if target.ID != "" && target.ID != t.ref.ID {
		refs = append(refs, session.Ref{ID: target.ID})
	}
	return refs
}

// resolve says what req means as things stand.
func (l *Lease) resolve(ctx context.Context, req Request, notes *note.List) (Thread, error) {
	s := l.store
	t := Thread{lease: l, dir: req.dir(), name: req.Name, strict: req.Strict >= StrictIDs, interactive: req.Interactive}
	var err error
	switch {
	case req.Fork != "" && (req.Resume.Value != "" || req.Latest):
		return t, errors.New("--fork chooses the conversation; leave out --conversation, -r and -c")
	case req.Fork != "":
		t.fork, err = s.forkOf(ctx, req.Fork)
	case req.Resume.Value != "":
		t, err = t.resuming(ctx, req, notes)
	case req.Resume.Flag != "" && (req.Strict == StrictAll || (req.Resume.IsWord && req.Strict > Lenient)):
		return t, fmt.Errorf("%s is empty; name a conversation, or leave it out to start a new one", req.Resume.Flag)
	case req.Name != "":
		t.ref.Name = req.Name
	case req.Latest:
		t, err = t.continuingLatest(req, notes)
	}
	if err == nil && req.Ephemeral {
		t, err = t.madeEphemeral(req, notes)
	}
	if err != nil {
		return t, err
	}
	l.scratch = nil
	if t.Forks() {
		t.ref, t.uncapped = session.Ref{ID: t.fork.to}, false
	}
	t.delegated = req.Delegated && !t.Forks() && !t.ephemeral
	if t.Forks() || t.ephemeral || t.delegated {
		l.scratch = s.newScratch(cmp.Or(req.AgyDir, t.dir), t.ephemeral, req.Interactive)
	}
	if t.delegated {
		l.scratch.DelegatedFrom = t.dir
	}
	return t, nil
}

func (s Store) forkOf(ctx context.Context, word string) (fork, error) {
	match, err := s.findToResume(ctx, word)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !s.has(match.ID)) {
		// Whoever names a stored conversation means that very one. Any other may have a successor.
		successor, _ := s.names().Resolve(session.Ref{ID: cmp.Or(match.ID, word)})
		if s.has(successor.ID) {
			match.ID, err = successor.ID, nil
		} else if err == nil {
			err = s.notResumable(match)
		}
	}
	if err != nil {
		return fork{}, fmt.Errorf("--fork: %w", err)
	}
	return fork{from: match.ID, to: uuid.NewString(), name: match.Name}, nil
}

var errShortPrefix = errors.New("give eight characters or more")

// findToResume is [Store.Find] for a run, which a slip would send to the wrong conversation.
func (s Store) findToResume(ctx context.Context, word string) (Match, error) {
	const shortestPrefix = 8
	match, err := s.Find(ctx, word)
	switch {
	case err != nil:
		return match, err
	case match.Prefix && len(word) < shortestPrefix:
		return Match{}, fmt.Errorf("%q is no session name, and only the start of a conversation's id; %w", word, errShortPrefix)
	}
	return match, s.ledger().checkNotEphemeral(match.ID)
}

func (s Store) notResumable(match Match) error {
	if match.Name != "" {
		return s.gone(match.Name, match.ID)
	}
	return fmt.Errorf("%w: %s has no %q that agy can resume; agy-wrap sessions list shows those it has", session.ErrNotFound, s.root(), match.ID)
}

// resuming returns t for the value of --conversation or -r.
func (t Thread) resuming(ctx context.Context, req Request, notes *note.List) (Thread, error) {
	s, given := t.lease.store, req.Resume
	match := Match{ID: given.Value}
	var err error
	if given.IsWord {
		match, err = s.findToResume(ctx, given.Value)
		isWholeID := len(given.Value) == len(uuid.Nil.String()) && uuid.Validate(given.Value) == nil && match.Name == ""
		t.strict = t.strict || (req.Strict == StrictWords && !isWholeID)
	} else {
		err = s.ledger().checkNotEphemeral(match.ID)
	}
	isLinked := func() bool {
		target, _ := s.names().Resolve(session.Ref{ID: given.Value})
		return target.ID != given.Value
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && given.Value != "last" && (!t.strict || isLinked()):
		match = Match{ID: given.Value}
	case errors.Is(err, errShortPrefix) && !t.strict:
		notes.Warnf("%s: %v", given.Flag, err) // It goes on like any unknown id.
		match = Match{ID: given.Value}
	case err != nil:
		return t, fmt.Errorf("%s: %w", given.Flag, err)
	case match.Name != "" && (t.name == "" || t.name == match.Name):
		t.ref.Name, t.name = match.Name, match.Name
		return t, nil
	case match.ID != given.Value:
		notes.Change("resume "+match.ID, "it is what "+given.Flag+" names")
	}
	t.ref.ID, t.uncapped = match.ID, req.ReadsDatabase
	named, err := s.Named(t.name)
	if named == "" {
		return t, exit.Failed.Wrap(err)
	}
	if target, _ := t.target(); named != target.ID {
		notes.Warnf("resuming %q as asked, not session %q", match.ID, t.name)
		t.name = ""
	}
	return t, nil
}

// continuingLatest returns t for -c.
func (t Thread) continuingLatest(req Request, notes *note.List) (Thread, error) {
	s := t.lease.store
	// agy's own choice could be the conversation of an ephemeral run, and would not be forked.
	mustChoose := req.OwnFolderOnly || req.Ephemeral || len(s.ledger().entries()) > 0
	if req.Interactive && !mustChoose {
		t.leftToAgy = true
		return t, nil
	}
	t.ref.ID = s.ledger().newestOf(req.Dirs)
	switch {
	case t.ref.ID != "" && req.OwnFolderOnly:
		notes.Change("resume "+t.ref.ID, "it is this folder's latest")
	case t.ref.ID != "":
	case req.Strict == StrictAll:
		return t, errors.New("-c: this folder has no conversation to continue; leave out -c to start one, or use -r last for the newest of any folder")
	case req.OwnFolderOnly:
		notes.Warnf("-c starts a new conversation: this folder has none, and a restricted run takes no other folder's; name one with --conversation")
	case mustChoose:
		t.ref.ID = s.ledger().newestOf(s.ledger().neighbours(req.dir()))
	default:
		t.leftToAgy = true
	}
	return t, nil
}

// madeEphemeral returns t for a run that must leave nothing. It forks what it would resume.
func (t Thread) madeEphemeral(req Request, notes *note.List) (Thread, error) {
	s := t.lease.store
	target, _ := t.target() // Choose reports a failure.
	switch {
	case t.Forks():
	case s.has(target.ID):
		t.fork = fork{from: target.ID, to: uuid.NewString(), name: t.ref.Name}
	case req.Interactive:
		return t, nil // Nothing tells which conversation agy starts.
	case s.root() == "":
		return t, errors.New("an ephemeral run needs agy's data folder; set HOME")
	}
	if t.name != "" && t.name != t.fork.name && target.ID == "" {
		notes.Warnf("session %q is not stored: an ephemeral conversation gets no name", t.name)
	}
	t.ephemeral, t.name = true, ""
	return t, nil
}
