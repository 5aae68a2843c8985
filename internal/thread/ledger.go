package thread

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// A ledger lists the runs whose conversations must be deleted: ephemeral ones, and those
// that are making a fork. It also lists delegated runs, which only restore what -c means.
// Each has a file, and a lock for as long as it lives.
type ledger struct {
	// state is the wrapper's folder, and root the data folder that is asked about.
	state, root string
	marks       marks
}

func (s Store) ledger() ledger { return ledger{s.State, s.root(), marks{s.State}} }

const entryVersion = 1

// An entry is all that is needed to finish the work of a run that was killed.
type entry struct {
	Version int       `json:"version"`
	Root    string    `json:"root"`
	Dir     string    `json:"dir"`
	Began   time.Time `json:"began"`
	// Before is what -c meant in Dir, as [ledger.candidates] gives it.
	Before []string `json:"before"`
	// Started are the conversations that the run has started, of which Copy is its fork.
	Started []string `json:"started"`
	Copy    string   `json:"copy,omitempty"`
	// Starting says that agy may have started one more, and has yet to name it.
	Starting bool `json:"starting,omitempty"`
	// Turns is the most prompts that the run has sent, unless it has UnseenTurns.
	Turns       int  `json:"turns"`
	UnseenTurns bool `json:"unseen_turns,omitempty"`
	// Picks is only read. It says that agy got -c, and may have resumed another run's.
	Picks bool `json:"picks,omitempty"`
	// DelegatedFrom is the caller's folder if the run's conversations stay. Those are then in
	// Kept, since every release deletes what Started lists.
	DelegatedFrom string   `json:"delegated_from,omitempty"`
	Kept          []string `json:"kept,omitempty"`

	name string
}

func (l ledger) dir() string { return filepath.Join(l.state, "ephemeral-v1") }

func (l ledger) entryPath(name string) string { return filepath.Join(l.dir(), name+".json") }

func (l ledger) lock(key string, wait time.Duration) (release func(), err error) {
	if l.state == "" {
		return nil, errors.New("there is no state folder; set HOME or XDG_STATE_HOME")
	}
	return safefile.AcquireKey(l.dir()+".lock", key, wait)
}

// withLatestLocked runs change while no other run records or restores what -c means.
func (l ledger) withLatestLocked(change func() error) error {
	release, err := l.lock("-c", time.Minute)
	if err != nil {
		return err
	}
	defer release()
	return change()
}

// readEntry reports false for an entry that is gone, damaged or of a later release.
func (l ledger) readEntry(name string) (entry, bool) {
	const largest = 16 << 20
	e := entry{name: name}
	err := datadir.ReadJSON(l.entryPath(name), largest, &e)
	return e, err == nil && e.Version == entryVersion && filepath.IsAbs(e.Root) && (e.Copy == "" || catalog.ValidID(e.Copy))
}

func (l ledger) entryNames() []string {
	if l.state == "" {
		return nil
	}
	return leftover.Entries(l.dir(), ".json")
}

func (l ledger) entries() (entries []entry) {
	for _, name := range l.entryNames() {
		e, ok := l.readEntry(name)
		if ok {
			entries = append(entries, e)
		}
	}
	return entries
}

func (e entry) isDelegated() bool { return e.DelegatedFrom != "" }

func (e entry) logPath() string {
	prefix := "agy-wrap-"
	if e.isDelegated() {
		prefix += "kept-" // Every release deletes what the other log names.
	}
	return filepath.Join(e.Root, "log", prefix+e.name+".log")
}

// toDelete returns the conversations to delete when the run ends.
func (e entry) toDelete() []string {
	if e.isDelegated() {
		return nil
	}
	return e.conversations()
}

// conversations returns those in the entry, and those that only the run's log names.
func (e entry) conversations() []string {
	const logStart, mark = 1 << 20, "Created conversation "
	ids := slices.Concat(e.Started, e.Kept)
	log, _, _ := agy.ReadStart(e.logPath(), logStart)
	for line := range strings.Lines(string(log)) {
		_, id, _ := strings.Cut(strings.TrimSpace(line), mark)
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !catalog.ValidID(id) })
}

// ephemeralIDs returns the conversations that are known to be deleted with a listed run.
func (l ledger) ephemeralIDs() (ids []string) {
	for _, e := range l.entries() {
		ids = append(ids, e.toDelete()...)
	}
	return ids
}

// checkNotEphemeral refuses a conversation that is deleted with a listed run.
func (l ledger) checkNotEphemeral(id string) error {
	if l.belongsToRun(id, false) {
		return fmt.Errorf("conversation %s belongs to an ephemeral run, and is deleted when that has ended", id)
	}
	return nil
}

// isListed reports whether a conversation belongs to a listed run, delegated or not.
func (l ledger) isListed(id string) bool { return l.belongsToRun(id, true) }

// belongsToRun reports whether a conversation belongs to a listed run. agy stores a new one,
// and tells its cache for -c, before it names it to that run. So this waits for the runs
// that are in that state and began before the conversation did.
func (l ledger) belongsToRun(id string, delegatedToo bool) bool {
	const idleWait, busyWait = 2 * time.Second, time.Minute
	var created time.Time
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		undecided := false
		for _, e := range l.entries() {
			if e.isDelegated() && !delegatedToo {
				continue
			}
			if slices.Contains(e.conversations(), id) {
				return true
			}
			if !e.Starting || e.Root != l.root || e.Began.After(began) || !l.isAlive(e) {
				continue
			}
			if created.IsZero() {
				created = l.createdAt(id)
			}
			undecided = undecided || e.Began.Truncate(time.Second).Compare(created) <= 0 // Steps may be stamped to the second.
		}
		waited := time.Since(began)
		switch {
		case !undecided || (waited > idleWait && ondisk.CheckIdle(l.root, id) == nil):
			return false
		case waited > busyWait:
			return true
		}
	}
}

// createdAt returns the present for a conversation that cannot be read yet.
func (l ledger) createdAt(id string) time.Time {
	list, _ := catalog.Catalog{Root: l.root}.List(context.Background(), catalog.Filter{ID: id, Subagents: true})
	if len(list) == 0 {
		return time.Now()
	}
	return list[0].Created
}

func (l ledger) isAlive(e entry) bool {
	release, err := l.lock(e.name, 0)
	if err == nil {
		release()
	}
	return errors.Is(err, safefile.ErrBusy)
}

// candidates returns the conversations that -c may mean where run is, the best first. There
// can be several, since the first may yet prove to be a parallel run's.
func (l ledger) candidates(run entry) (ids []string) {
	all := []string{session.Latest(run.Root, run.Dir)}
	runs := append(l.entries(), run)
	slices.SortStableFunc(runs, func(a, b entry) int { return b.Began.Compare(a.Began) })
	for _, e := range runs {
		if e.Root == run.Root && safefile.Same(e.Dir, run.Dir) {
			all = append(all, e.Before...)
		}
	}
	ephemeralIDs := l.ephemeralIDs()
	for _, id := range all {
		if !slices.Contains(ids, id) && !slices.Contains(ephemeralIDs, id) && l.marks.isUsers(id) && catalog.Exists(run.Root, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
