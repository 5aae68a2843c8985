package session

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
)

// A Backup is a conversation that [Reset] took out of agy's folder.
type Backup struct {
	ID string `json:"id"`
	// Root is the data folder that it came from.
	Root  string    `json:"root"`
	Time  time.Time `json:"time"`
	Bytes int64     `json:"bytes"`
	// Path is its folder, which holds the files under files/ as they lay in Root.
	Path string `json:"path"`
}

const (
	backupVersion = 1
	manifestName  = "backup.json"
)

type backupManifest struct {
	Version int `json:"version"`
	Backup
}

func (b Backup) files() string { return filepath.Join(b.Path, "files") }

// Reset moves a conversation with its side files from root, agy's data folder,
// to a new backup under dir, so that agy no longer knows it. The backup is whole
// before anything is deleted; after a kill, Reset again finishes the move and
// [Restore] undoes it.
func Reset(dir, root, id string) (Backup, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return Backup{}, err
	}
	release, err := ondisk.Lock(dir, root, id)
	if err != nil {
		return Backup{}, err
	}
	defer release()
	files, err := filesToReset(root, id, ondisk.Inventory)
	if err != nil {
		return Backup{}, err
	}
	b, ok := interrupted(dir, root, id, files)
	if !ok {
		b, err = backUp(dir, root, id, files)
		if err != nil {
			return Backup{}, err
		}
	}
	if err := ondisk.Remove(root, files); err != nil {
		return b, fmt.Errorf("the backup in %s is whole, but: %w", b.Path, err)
	}
	return b, nil
}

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

func filesToReset(root, id string, list ondisk.Lister) ([]ondisk.File, error) {
	files, err := list(root, id)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("conversation %s in %s: %w", id, root, fs.ErrNotExist)
	}
	return files, err
}

// interrupted finds the backup that already has all these files. A second one,
// of what a killed run left behind, would be newer and only a part.
func interrupted(dir, root, id string, files []ondisk.File) (Backup, bool) {
	backups, _ := Backups(dir) // One that cannot be read is of no use here.
	for _, b := range backups {
		lacks := func(f ondisk.File) bool {
			return !ondisk.Same(filepath.Join(root, f.Name), filepath.Join(b.files(), f.Name))
		}
		if b.ID == id && b.Root == root && !slices.ContainsFunc(files, lacks) {
			// With its database in place the conversation is whole as it stands,
			// and a backup with more files is some other state of it.
			kept, err := ondisk.Inventory(b.files(), id)
			return b, err == nil && (!catalog.Exists(root, id) || len(kept) == len(files))
		}
	}
	return Backup{}, false
}

func newBackup(dir, root, id string, files []ondisk.File) Backup {
	now := time.Now().UTC()
	return Backup{ID: id, Root: root, Time: now, Bytes: ondisk.Bytes(files), Path: filepath.Join(dir, id+"_"+now.Format("20060102T150405.000000Z"))}
}

func backUp(dir, root, id string, files []ondisk.File) (Backup, error) {
	b := newBackup(dir, root, id, files)
	draft := Backup{Path: filepath.Join(dir, ondisk.Unfinished)}
	defer func() { _ = ondisk.RemoveTree(draft.Path) }() // Gone already unless something failed.
	if err := ondisk.Place(draft.files(), root, files); err != nil {
		return b, err
	}
	if after, err := ondisk.Inventory(root, id); err != nil {
		return b, err
	} else if !slices.Equal(files, after) {
		return b, fmt.Errorf("conversation %s changed while it was copied, so it %w", id, ondisk.ErrInUse)
	}
	manifest, err := json.MarshalIndent(backupManifest{backupVersion, b}, "", "  ")
	if err != nil {
		return b, err
	}
	if err := safefile.Write(filepath.Join(draft.Path, manifestName), append(manifest, '\n'), 0o600); err != nil {
		return b, err
	}
	if err := safefile.Rename(draft.Path, b.Path); err != nil {
		return b, err
	}
	safefile.SyncFolder(dir)
	return b, nil
}
