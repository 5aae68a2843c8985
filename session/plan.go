package session

import (
	"path/filepath"

	"agy-wrap/internal/history/ondisk"
)

// PlanReset returns the backup that [Reset] would make now, or why it would refuse.
// It only reads.
func PlanReset(dir, root, id string) (Backup, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Backup{}, err
	}
	if err := ondisk.CheckIdle(root, id); err != nil {
		return Backup{}, err
	}
	files, err := filesToReset(root, id, ondisk.ReadInventory)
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
	if err := ondisk.CheckIdle(root, b.ID); err != nil {
		return err
	}
	_, err := filesToRestore(b, root, ondisk.ReadInventory)
	return err
}
