package confine

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
)

// A standIn is the file or folder that takes the place of a missing one, since only what
// exists can be made read-only. Removing it would detach the mount of every run that uses
// it, so each holds a shared lock on it, and the last one removes it.
type standIn struct {
	path   string
	folder bool
	// content is the file's. A folder with content has it in a .gitignore.
	content string
}

const (
	ignoreFile = ".gitignore"
	ignoreAll  = "# agy-wrap removes this folder when its confined run ends.\n*\n"
	// standInTime, as the time of the last change, tells a stand-in from what the user has
	// made or written since. It is an even second, which every file system can store.
	standInTime = 1_000_000_002
)

func mark(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(standInTime, 0)) }

func marked(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Equal(time.Unix(standInTime, 0))
}

// create fails with [fs.ErrExist] if something is there.
func (s standIn) create() error {
	if s.folder {
		if err := os.Mkdir(s.path, 0o755); err != nil {
			return err
		}
		if s.content == "" {
			return mark(s.path)
		}
		return standIn{path: filepath.Join(s.path, ignoreFile), content: s.content}.create()
	}
	f, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(s.content)
	if err = errors.Join(err, f.Close(), mark(s.path)); err != nil {
		_ = os.Remove(s.path)
	}
	return err
}

// hold creates s if it is missing, and keeps other runs from removing it until the file is
// closed. That is nil for what cannot be a stand-in.
func (s standIn) hold() (held *os.File, err error) {
	again := func(err error) bool { return errors.Is(err, safefile.ErrBusy) || errors.Is(err, fs.ErrNotExist) }
	err = safefile.Retry(2*time.Second, again, func() error {
		info, err := os.Lstat(s.path)
		switch {
		case err != nil:
			if err := s.create(); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		// Another run may be about to write or mark it.
		case !info.IsDir() && (!info.Mode().IsRegular() || (info.Size() > int64(len(s.content)) && !marked(s.path))):
			return nil
		}
		held, err = lockPath(s.path, false)
		if errors.Is(err, fs.ErrPermission) {
			return nil // Nor can another run lock it.
		}
		return err
	})
	return held, err
}

// lockUnused locks what is at path if it is a stand-in that no run uses, and else returns nil.
func lockUnused(path string) *os.File {
	if !marked(path) && !marked(filepath.Join(path, ignoreFile)) {
		return nil
	}
	alone, _ := lockPath(path, true)
	return alone
}

// removeStandIn removes what is at path if it is a stand-in that no run uses. What the user
// has put in a folder stays.
func removeStandIn(path string) {
	alone := lockUnused(path)
	if alone == nil {
		return
	}
	defer alone.Close()
	if ignore := filepath.Join(path, ignoreFile); marked(ignore) {
		_ = os.Remove(ignore)
	}
	_ = os.Remove(path)
}

// Ledger returns the folder, in the wrapper's state folder, that lists stand-ins, or "". Each
// run locks a file there, with its paths between NUL bytes.
func Ledger(stateDir string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(stateDir, "stand-ins-v1")
}

// holdStandIns returns the effect that keeps stand-ins until the run ends. It leaves making them
// to place, which a sandbox calls at a time when the wrapper would only wait.
func holdStandIns(standIns []standIn, ledger string) (_ effect.Effect, place func() error) {
	var paths, missing []string
	for _, s := range standIns {
		paths = append(paths, s.path)
		if !exists(s.path) {
			missing = append(missing, s.path)
		}
	}
	var what, why string
	if missing != nil {
		what, why = "put stand-ins at "+strings.Join(missing, ", ")+" until agy ends", "only what exists can be made read-only"
	}
	placeOnce := func() error { return nil }
	hold := effect.New(what, why, func(_ context.Context, run *effect.Run) error {
		var held []*os.File
		forget := func() {}
		run.OnEnd(func() {
			for _, f := range held {
				_ = f.Close()
			}
			for _, path := range paths {
				removeStandIn(path)
			}
			forget()
		})
		placeOnce = sync.OnceValue(func() (err error) {
			forget = record(ledger, paths)
			held, err = holdAll(standIns)
			return err
		})
		return nil
	})
	return hold, func() error { return placeOnce() }
}

// holdAll returns the files that it holds, also with an error.
func holdAll(standIns []standIn) (held []*os.File, err error) {
	for _, s := range standIns {
		f, err := s.hold()
		if err != nil {
			return held, exit.Failed.Errorf("cannot keep a confined agy from making %s: %w", s.path, err)
		}
		if f != nil {
			held = append(held, f)
		}
	}
	return held, nil
}

// record lists paths in the ledger. If that fails, the stand-ins that a kill leaves stay
// until the next confined run in the same place.
func record(ledger string, paths []string) (forget func()) {
	if ledger == "" {
		return func() {}
	}
	entry := filepath.Join(ledger, rand.Text())
	alive, err := safefile.Acquire(entry, time.Second)
	if err == nil {
		// Truncating, as os.WriteFile does, would make ext4 flush the file.
		if f, err := os.OpenFile(entry, os.O_WRONLY, 0); err == nil {
			_, _ = f.WriteString(strings.Join(paths, "\x00"))
			_ = f.Close()
		}
	}
	return func() {
		_ = os.Remove(entry)
		alive.Release()
	}
}

// A Sweep is the effect that removes the stand-ins of runs that were killed.
type Sweep struct{ Ledger string }

// Describe implements [effect.Effect].
func (e Sweep) Describe() note.Change {
	if len(leftover.Entries(e.Ledger, "")) == 0 {
		return note.Change{}
	}
	return note.Change{What: "remove the stand-ins of any confined runs that were killed", Why: e.Ledger + " lists some"}
}

// Apply implements [effect.Effect].
func (e Sweep) Apply(context.Context, *effect.Run) error {
	for entry, paths := range e.killedRuns() {
		for _, path := range paths {
			removeStandIn(path)
		}
		_ = os.Remove(entry)
	}
	return nil
}

// Leftovers lists the stand-ins that [Sweep.Apply] would remove.
func (e Sweep) Leftovers() (left []string) {
	for _, paths := range e.killedRuns() {
		for _, path := range paths {
			if alone := lockUnused(path); alone != nil {
				left = append(left, path)
				_ = alone.Close()
			}
		}
	}
	slices.Sort(left)
	return slices.Compact(left)
}

// killedRuns yields each killed run's file in the ledger, locked, and the paths that it lists.
func (e Sweep) killedRuns() iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		for _, name := range leftover.Entries(e.Ledger, "") {
			entry := filepath.Join(e.Ledger, name)
			dead, err := lockPath(entry, true)
			if err != nil {
				continue
			}
			list, _ := safefile.ReadAll(dead, entry, 64<<20)
			// An empty entry is one that its run is about to lock.
			more := len(list) == 0 || yield(entry, strings.Split(string(list), "\x00"))
			_ = dead.Close()
			if !more {
				return
			}
		}
	}
}
