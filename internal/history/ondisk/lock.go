package ondisk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
)

// ErrInUse reports that a running agy has the conversation open.
var ErrInUse = errors.New("is in use; end the agy that has it open and try again")

// Unfinished names a folder among the backups that is being filled or emptied. All
// that is in it is also in agy's folder, so it can always be deleted.
const Unfinished = ".unfinished"

// Lock keeps agy, and other resets, restores and deletions, away from a conversation in
// root. dir is the folder of backups.
func Lock(dir, root, id string) (release func(), err error) {
	if dir == "" {
		return nil, errors.New("there is no folder for backups")
	}
	ours, err := safefile.Acquire(filepath.Join(dir, "lock"), time.Minute)
	if err != nil {
		return nil, err
	}
	presence, err := keepAgyOut(root, id)
	if err != nil {
		ours.Release()
		return nil, err
	}
	_ = RemoveTree(filepath.Join(dir, Unfinished)) // Its next use reports a failure.
	return func() {
		presence.Release()
		ours.Release()
	}, nil
}

// CheckIdle returns why [Lock] would refuse now, or nil. It changes no file.
func CheckIdle(root, id string) error {
	presence, err := keepAgyOut(root, id)
	presence.Release()
	return err
}

// PresencePath returns the file that agy locks while it is attached to a conversation,
// and leaves behind afterwards.
func PresencePath(root, id string) string { return filepath.Join(root, "presence", id+".lock") }

// keepAgyOut takes agy's own lock. That is nil if there is no such file.
func keepAgyOut(root, id string) (presence *safefile.Lock, err error) {
	if !catalog.ValidID(id) {
		return nil, fmt.Errorf("%q is not a conversation id", id)
	}
	if _, statErr := os.Stat(PresencePath(root, id)); statErr == nil {
		presence, err = safefile.Acquire(PresencePath(root, id), 0)
	}
	// Older versions have no such file, but every one keeps its database open.
	if errors.Is(err, safefile.ErrBusy) || (err == nil && databaseInUse(filepath.Join(root, "conversations", id+".db"))) {
		presence.Release()
		return nil, fmt.Errorf("conversation %s %w", id, ErrInUse)
	}
	return presence, err
}
