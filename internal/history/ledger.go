package history

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/history/ondisk"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// A Ledger lists, in the wrapper's folder State, the runs whose conversations must go:
// ephemeral ones, and those that are making a fork. Each has a file, and a lock for as
// long as it lives.
type Ledger struct{ State string }

const entryVersion = 1

// An entry is all that is needed to finish the work of a run that was killed.
type entry struct {
	Version int       `json:"version"`
	Root    string    `json:"root"`
	Dir     string    `json:"dir"`
	Began   time.Time `json:"began"`
	// Before is what -c meant in Dir, as [Ledger.threads] gives it.
	Before []string `json:"before"`
	// Older are the conversations that were there before the latest attempt, if Looked.
	Older  []string `json:"older"`
	Looked bool     `json:"looked"`
	// Started are those that the run has started, of which Copy is its fork.
	Started []string `json:"started"`
	Copy    string   `json:"copy,omitempty"`
	// Turns is the most prompts that the run has sent, unless it has UnseenTurns.
	Turns       int  `json:"turns"`
	UnseenTurns bool `json:"unseen_turns,omitempty"`
	// Picks says that agy got -c, and may have resumed what another run had just started.
	Picks bool `json:"picks,omitempty"`

	name string
}

func (l Ledger) dir() string { return filepath.Join(l.State, "ephemeral-v1") }

func (l Ledger) path(name string) string { return filepath.Join(l.dir(), name+".json") }

func (l Ledger) lock(key string, wait time.Duration) (release func(), err error) {
	if l.State == "" {
		return nil, errors.New("there is no state folder; set HOME or XDG_STATE_HOME")
	}
	return safefile.AcquireKey(l.dir()+".lock", key, wait)
}

// locked runs change while no other run notes or gives back the meaning of -c.
func (l Ledger) locked(change func() error) error {
	release, err := l.lock("-c", time.Minute)
	if err != nil {
		return err
	}
	defer release()
	return change()
}

func (t *Trace) listed() bool { return t.release != nil }

// list writes the run's entry.
func (t *Trace) list() (err error) {
	if !t.listed() {
		t.release, err = t.ledger.lock(t.name, time.Second)
		if err != nil {
			return err
		}
	}
	data, err := json.Marshal(t.entry)
	if err != nil {
		return err
	}
	return safefile.Write(t.ledger.path(t.name), data, 0o600)
}

func (t *Trace) unlist() error {
	err := os.Remove(t.ledger.path(t.name))
	safefile.SweepTemps(t.ledger.path(t.name), 0)
	ondisk.SyncFolder(t.ledger.dir()) // An entry that came back after a crash would cost a fork.
	t.release()
	t.release = nil
	return err
}

// read reports false for an entry that is gone, damaged or of a later release.
func (l Ledger) read(name string) (entry, bool) {
	const largest = 16 << 20
	e := entry{name: name}
	data, err := safefile.Read(l.path(name), largest)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	return e, err == nil && e.Version == entryVersion && filepath.IsAbs(e.Root) && (e.Copy == "" || catalog.ValidID(e.Copy))
}

func (l Ledger) entries() (entries []entry) {
	if l.State == "" {
		return nil
	}
	files, _ := os.ReadDir(l.dir())
	for _, f := range files {
		e, ok := l.read(strings.TrimSuffix(f.Name(), ".json"))
		if ok {
			entries = append(entries, e)
		}
	}
	return entries
}

// Doomed returns the conversations that are to be deleted.
func (l Ledger) Doomed() (ids []string) {
	for _, e := range l.entries() {
		ids = append(ids, e.started()...)
	}
	return ids
}

// threads returns the conversations that -c may mean where run is, the best first. There
// can be several, since the first may yet prove to be a parallel ephemeral run's.
func (l Ledger) threads(run entry) (ids []string) {
	candidates := []string{session.Latest(run.Root, run.Dir)}
	runs := append(l.entries(), run)
	slices.SortStableFunc(runs, func(a, b entry) int { return b.Began.Compare(a.Began) })
	for _, e := range runs {
		if e.Root == run.Root && safefile.Same(e.Dir, run.Dir) {
			candidates = append(candidates, e.Before...)
		}
	}
	doomed := l.Doomed()
	for _, id := range candidates {
		if !slices.Contains(ids, id) && !slices.Contains(doomed, id) && catalog.Exists(run.Root, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Latest is [session.Latest] as if there were no ephemeral runs.
func (l Ledger) Latest(root, dir string) string {
	for {
		id := session.Latest(root, dir)
		if slices.Contains(l.Doomed(), id) {
			return append(l.threads(entry{Root: root, Dir: dir}), "")[0]
		}
		// Otherwise it may have been that of a run which has left the ledger since.
		if id == "" || catalog.Exists(root, id) || id == session.Latest(root, dir) {
			return id
		}
	}
}

// Empty reports whether no run is listed.
func (l Ledger) Empty() bool { return len(l.entries()) == 0 }

// eachDead visits the trace of each run that was killed, under its lock.
func (l Ledger) eachDead(visit func(*Trace)) {
	for _, listed := range l.entries() {
		release, err := l.lock(listed.name, 0)
		if err != nil {
			continue
		}
		e, ok := l.read(listed.name) // It may have ended in order meanwhile.
		if ok {
			visit(&Trace{entry: e, ledger: l, release: release})
		}
		release()
	}
}

// Leftovers lists the conversations that [Ledger.Sweep] would delete.
func (l Ledger) Leftovers() (ids []string) {
	l.eachDead(func(t *Trace) { ids = append(ids, t.started()...) })
	return ids
}

// Sweep ends the runs that were killed. One whose agy lives on is left for later.
func (l Ledger) Sweep(warn func(error)) {
	l.eachDead(func(t *Trace) {
		err := t.end(t.Picks || (t.Looked && !t.UnseenTurns))
		if err != nil && !errors.Is(err, ondisk.ErrInUse) {
			warn(err)
		}
	})
}

// readStart returns the first bytes of a regular file, or "".
func readStart(path string, limit int64) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return string(data)
}
