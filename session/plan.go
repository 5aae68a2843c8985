package session

import (
	"fmt"
	"path/filepath"

	"agy-wrap/catalog"
)

// PlanReset returns the backup that [Reset] would make now, or why it would refuse.
// It only reads.
func PlanReset(dir, root, id string) (Backup, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Backup{}, err
	}
	if err := checkIdle(root, id); err != nil {
		return Backup{}, err
	}
	files, err := filesToReset(root, id, readInventory)
	if err != nil {
		return Backup{}, err
	}
	if b, ok := interrupted(dir, root, id, files); ok {
		return b, nil
	}
	return newBackup(dir, root, id, files), nil
}

// CheckRestore returns why [Restore] would refuse now, or nil. It only reads.
func CheckRestore(b Backup, root string) error {
	if err := checkIdle(root, b.ID); err != nil {
		return err
	}
	_, err := filesToRestore(b, root, readInventory)
	return err
}

// checkIdle makes the checks of lockConversation that need no lock.
func checkIdle(root, id string) error {
	if !catalog.ValidID(id) {
		return fmt.Errorf("%q is not a conversation id", id)
	}
	if databaseInUse(filepath.Join(root, "conversations", id+".db")) {
		return fmt.Errorf("conversation %s %w", id, errInUse)
	}
	return nil
}
