package history

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/history/ondisk"
	"agy-wrap/internal/safefile"
)

// A Trace knows which conversations one run has started, and deletes them: those of
// failed attempts, and in an ephemeral run all. It is not safe for concurrent use.
type Trace struct {
	entry
	ledger Ledger
	// release is set while the ledger lists the run.
	release func()
	// patience is how long a deletion waits for a reader, such as another run that lists
	// the conversations. A sweep has none: there it may be an agy that lives on.
	patience time.Duration
}

// NewTrace returns the trace of a run in the folder dir, on the data folder root. It
// touches no file.
func (l Ledger) NewTrace(root, dir string) *Trace {
	e := entry{Version: entryVersion, Root: root, Dir: dir, name: strings.ToLower(rand.Text()[:12])}
	return &Trace{ledger: l, entry: e, patience: 5 * time.Second}
}

// LogPath returns the file that an ephemeral run should have agy log to. The log names a
// conversation even if the run ends before agy's first event.
func (e entry) LogPath() string { return filepath.Join(e.Root, "log", "agy-wrap-"+e.name+".log") }

// MakeEphemeral puts the run in the ledger until [Trace.End]. unseenTurns says that
// not every turn will follow a call of [Trace.Mark].
func (t *Trace) MakeEphemeral(unseenTurns bool) error {
	t.UnseenTurns = unseenTurns
	if err := os.MkdirAll(filepath.Dir(t.LogPath()), 0o700); err != nil {
		return err
	}
	return t.ledger.locked(func() error {
		if err := t.lookAround(); err != nil {
			return err
		}
		return t.list()
	})
}

// Mark notes how things stand before an attempt at a turn. resume is the conversation
// that agy is asked for, and picks says that it gets -c instead.
func (t *Trace) Mark(resume string, picks bool) error {
	t.Turns++
	t.Picks = t.Picks || picks
	mark := func() error {
		err := t.lookAround()
		t.Older = append(t.Older, resume)
		if err != nil || !t.listed() {
			return err
		}
		return t.list()
	}
	if t.listed() {
		return t.ledger.locked(mark)
	}
	return mark()
}

// lookAround notes the conversations that there are, and what -c means.
func (t *Trace) lookAround() error {
	t.Began = cmp.Or(t.Began, time.Now())
	t.Before = t.ledger.threads(t.entry)
	files, err := os.ReadDir(filepath.Join(t.Root, "conversations"))
	t.Older, t.Looked = nil, err == nil || errors.Is(err, fs.ErrNotExist)
	if !t.Looked {
		return err
	}
	for _, f := range files {
		t.Older = append(t.Older, strings.TrimSuffix(f.Name(), filepath.Ext(f.Name())))
	}
	t.Older = slices.Compact(t.Older)
	return nil
}

// isNew reports whether a conversation that the run's agy has named was not there before it.
func (e entry) isNew(id string) bool {
	return e.Looked && catalog.ValidID(id) && !slices.Contains(e.Older, id)
}

// Meet tells an ephemeral run of a conversation that its agy has named. If the run
// started that, -c is given back at once.
func (t *Trace) Meet(id string) error {
	switch {
	case !t.listed():
		return nil
	case t.isNew(id) && !slices.Contains(t.Started, id):
		t.Started = append(t.Started, id)
		if err := t.list(); err != nil {
			return err
		}
	case !slices.Contains(t.Started, id):
		return nil
	}
	return t.giveBack(t.Started)
}

// Discard deletes the conversation of the attempt since the last [Trace.Mark], if that
// attempt started it.
func (t *Trace) Discard(id string) error {
	if !t.isNew(id) || (t.Picks && t.prompts(id) > 1) {
		return nil
	}
	return t.delete([]string{id})
}

// End deletes all that an ephemeral run has started. What cannot be deleted stays in
// the ledger, for a later run.
func (t *Trace) End() error { return t.end(t.Picks) }

// end spares, if wary, a conversation with more prompts than the run has sent: someone
// else has had it too.
func (t *Trace) end(wary bool) (err error) {
	defer t.release()
	var ids []string
	for _, id := range t.started() {
		if wary && t.prompts(id) > t.Turns {
			err = errors.Join(err, fmt.Errorf("conversation %s stays, since another run may have added to it", id))
		} else {
			ids = append(ids, id)
		}
	}
	if t.Copy != "" {
		err = errors.Join(err, ondisk.RemoveTree(draftPath(t.Root, t.Copy)))
	}
	if failure := t.delete(ids); failure != nil {
		return errors.Join(err, failure)
	}
	os.Remove(t.LogPath())
	return errors.Join(err, t.unlist())
}

// started returns the conversations that the run has met, and those that only its log names.
func (e entry) started() []string {
	const logStart, mark = 1 << 20, "Created conversation "
	ids := slices.Clone(e.Started)
	for line := range strings.Lines(readStart(e.LogPath(), logStart)) {
		_, id, _ := strings.Cut(strings.TrimSpace(line), mark)
		if e.isNew(id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// prompts counts those of a conversation, less what a fork has inherited.
func (e entry) prompts(id string) (count int) {
	stored, _ := catalog.Catalog{Root: e.Root}.Read(id) // Nobody can have resumed a damaged one.
	for _, item := range stored.Items {
		if item.Role == catalog.RoleUser && (id != e.Copy || item.Time.After(e.Began)) {
			count++
		}
	}
	return count
}

// delete removes conversations with their subagents, and takes them out of -c.
func (t *Trace) delete(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	// Steps may be stamped to the second.
	recent, err := catalog.Catalog{Root: t.Root}.List(context.Background(), catalog.Filter{Since: t.Began.Truncate(time.Second), Subagents: true})
	if err != nil {
		return err
	}
	for i := 0; i < len(ids); i++ {
		for _, s := range recent {
			if s.Parent == ids[i] && !slices.Contains(ids, s.ID) {
				ids = append(ids, s.ID)
			}
		}
	}
	err = t.giveBack(ids)
	// A parent goes last: only through it can a sweep find what is left.
	for _, id := range slices.Backward(ids) {
		failure := whileInUse(t.patience, func() error { return deleteConversation(t.ledger.State, t.Root, id) })
		if failure != nil {
			return errors.Join(err, failure)
		}
	}
	return err
}

// giveBack makes -c mean the user's own thread wherever it means one of ids.
func (t *Trace) giveBack(ids []string) error {
	return t.ledger.locked(func() error {
		own := slices.DeleteFunc(t.ledger.threads(t.entry), func(id string) bool { return slices.Contains(ids, id) })
		return editLatest(t.Root, func(latest map[string]string) {
			for dir, id := range maps.Clone(latest) {
				switch {
				case !slices.Contains(ids, id):
				case len(own) > 0 && safefile.Same(dir, t.Dir):
					latest[dir] = own[0]
				default:
					delete(latest, dir)
				}
			}
		})
	})
}
