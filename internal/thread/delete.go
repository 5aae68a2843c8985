package thread

import (
	"errors"
	"os"
	"slices"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// deleteFamily removes a conversation and its subagents for good, all or none. The parent
// comes first in ids. It refuses if an agy has one of them open, a run holds one, or check
// objects once they are locked. own are the references that the caller holds already.
// After a kill, another call finishes the work.
func (s Store) deleteFamily(ids []string, own map[session.Ref]func(), check func() error) error {
	toHold := slices.DeleteFunc(byID(ids...), func(ref session.Ref) bool { return own[ref] != nil })
	return whileHolding(s.states(), toHold, func() error {
		release, err := ondisk.Lock(backupDir(s.State), s.root(), ids...)
		if err != nil {
			return err
		}
		defer release()
		if err := check(); err != nil {
			return err
		}
		// A parent goes last: only through it can a sweep find what is left.
		for _, id := range slices.Backward(ids) {
			if err := removeFiles(s.root(), id); err != nil {
				return err
			}
		}
		release() // Windows deletes no open file.
		for _, id := range ids {
			os.Remove(datadir.Presence(s.root(), id))
			if s.ledger().marks.callerDir(id) != "" {
				os.Remove(s.ledger().marks.path(id))
			}
		}
		return nil
	})
}

func removeFiles(root, id string) error {
	files, err := ondisk.Inventory(root, id)
	if err != nil {
		return err
	}
	if err := ondisk.Remove(root, files); err != nil {
		return err
	}
	// The summaries are a cache, in which agy itself leaves the rows of what it deletes.
	_ = datadir.DropSummary(root, id)
	return nil
}

// whileInUse calls try for as long as it fails with [ondisk.ErrInUse], up to limit.
func whileInUse(limit time.Duration, try func() error) error {
	inUse := func(err error) bool { return errors.Is(err, ondisk.ErrInUse) }
	return safefile.Retry(limit, inUse, try)
}
