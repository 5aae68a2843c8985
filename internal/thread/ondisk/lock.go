package ondisk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/safefile"
)

// ErrInUse reports that a run or an agy has the conversation.
var ErrInUse = errors.New("is in use; end the run or the agy that has it, and try again")

// Unfinished names a folder among the backups that is being filled or emptied. All
// that is in it is also in agy's folder, so it can always be deleted.
const Unfinished = ".unfinished"

// Lock keeps agy, and other resets, restores and deletions, away from conversations in
// root. dir is the folder of backups.
func Lock(dir, root string, ids ...string) (release func(), err error) {
	if dir == "" {
		return nil, errors.New("there is no folder for backups")
	}
	ours, err := safefile.Acquire(filepath.Join(dir, "lock"), time.Minute)
	if err != nil {
		return nil, err
	}
	locks := []*safefile.Lock{ours}
	release = func() {
		for _, lock := range slices.Backward(locks) {
			lock.Release()
		}
	}
	for _, id := range ids {
		presence, err := keepAgyOut(root, id)
		if err != nil {
			release()
			return nil, err
		}
		locks = append(locks, presence)
	}
	_ = RemoveTree(filepath.Join(dir, Unfinished)) // Its next use reports a failure.
	return release, nil
}

// CheckIdle returns why [Lock] would refuse now, or nil. It changes no file.
func CheckIdle(root, id string) error {
	presence, err := keepAgyOut(root, id)
	presence.Release()
	return err
}

// keepAgyOut takes agy's own lock. That is nil if there is no such file.
func keepAgyOut(root, id string) (presence *safefile.Lock, err error) {
	if !catalog.ValidID(id) {
		return nil, fmt.Errorf("%q is not a conversation id", id)
	}
	if _, statErr := os.Stat(datadir.Presence(root, id)); statErr == nil {
		presence, err = safefile.Acquire(datadir.Presence(root, id), 0)
	}
	// Older versions have no such file, but every one keeps its database open.
	if errors.Is(err, safefile.ErrBusy) || (err == nil && databaseInUse(datadir.Database(root, id))) {
		presence.Release()
		return nil, fmt.Errorf("conversation %s %w", id, ErrInUse)
	}
	return presence, err
}
