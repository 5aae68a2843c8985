package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
)

// Backups returns the backups under dir, newest first. An error names those
// that cannot be read; the others are returned with it.
func Backups(dir string) ([]Backup, error) {
	backups := []Backup{}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return backups, nil
	}
	for _, e := range entries {
		if !e.IsDir() || e.Name() == ondisk.Unfinished {
			continue
		}
		if b, readErr := readBackup(filepath.Join(dir, e.Name())); readErr != nil {
			err = errors.Join(err, readErr)
		} else {
			backups = append(backups, b)
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return b.Time.Compare(a.Time) })
	return backups, err
}

func readBackup(dir string) (Backup, error) {
	path := filepath.Join(dir, manifestName)
	data, err := safefile.Read(path, 1<<20)
	if err != nil {
		return Backup{}, err
	}
	var m backupManifest
	err = json.Unmarshal(data, &m)
	switch {
	case m.Version > backupVersion:
		return Backup{}, fmt.Errorf("%s has format version %d; use a newer agy-wrap", path, m.Version)
	case err != nil || m.Version < 1 || !catalog.ValidID(m.ID):
		return Backup{}, fmt.Errorf("%s is damaged; the conversation's files are beside it", path)
	}
	m.Path = dir // The state folder may have moved.
	return m.Backup, nil
}

// Restore brings a backup back into root, agy's data folder, and then deletes
// it. It overwrites nothing: if root has another version of any of its files,
// the error matches [fs.ErrExist]. After a kill, Restore again finishes the move.
func Restore(b Backup, root string) error {
	dir := filepath.Dir(b.Path)
	release, err := ondisk.Lock(dir, root, b.ID)
	if err != nil {
		return err
	}
	defer release()
	if _, err := readBackup(b.Path); err != nil { // Another process may have been first.
		return err
	}
	files, err := filesToRestore(b, root, ondisk.Inventory)
	if err != nil {
		return err
	}
	if err := ondisk.Place(root, b.files(), files); err != nil {
		return err
	}
	spent := filepath.Join(dir, ondisk.Unfinished)
	if err := safefile.Rename(b.Path, spent); err != nil {
		return err
	}
	safefile.SyncFolder(dir)
	return ondisk.RemoveTree(spent)
}

// CheckRestore returns why [Restore] would refuse now, or nil. It only reads.
func CheckRestore(b Backup, root string) error {
	if err := ondisk.CheckIdle(root, b.ID); err != nil {
		return err
	}
	_, err := filesToRestore(b, root, ondisk.ReadInventory)
	return err
}

// filesToRestore returns the files of b, unless root has another version of one.
func filesToRestore(b Backup, root string, list ondisk.Lister) ([]ondisk.File, error) {
	files, err := list(b.files(), b.ID)
	if err != nil {
		return nil, err
	} else if len(files) == 0 {
		return nil, fmt.Errorf("the backup in %s has no files", b.Path)
	}
	present, err := list(root, b.ID)
	if err != nil {
		return nil, err
	}
	for _, f := range present {
		path, kept := filepath.Join(root, f.Name), filepath.Join(b.files(), f.Name)
		// A WAL that the backup lacks conflicts too: SQLite would apply it to the database.
		if _, err := os.Lstat(kept); (err == nil || f.OfDatabase()) && !ondisk.Same(path, kept) {
			return nil, fmt.Errorf("%s: %w and is not the backup's; reset that conversation first", path, fs.ErrExist)
		}
	}
	return files, nil
}
