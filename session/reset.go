package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
)

// errInUse reports that a running agy has the conversation open.
var errInUse = errors.New("is in use; end the agy that has it open and try again")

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
	// unfinished marks a folder that is being filled or emptied. All that is in
	// it is also in agy's folder, so it can always be deleted.
	unfinished = ".unfinished"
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
	release, err := lockConversation(dir, root, id)
	if err != nil {
		return Backup{}, err
	}
	defer release()
	files, err := filesToReset(root, id, inventory)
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
	if err := removeFiles(root, files); err != nil {
		return b, fmt.Errorf("the backup in %s is whole, but: %w", b.Path, err)
	}
	return b, nil
}

func filesToReset(root, id string, list lister) ([]storedFile, error) {
	files, err := list(root, id)
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("conversation %s in %s: %w", id, root, fs.ErrNotExist)
	}
	return files, err
}

// lockConversation keeps other resets and restores, and agy, away from a conversation.
func lockConversation(dir, root, id string) (release func(), err error) {
	if !catalog.ValidID(id) {
		return nil, fmt.Errorf("%q is not a conversation id", id)
	} else if dir == "" {
		return nil, errors.New("there is no folder for backups")
	}
	ours, err := safefile.Acquire(filepath.Join(dir, "lock"), time.Minute)
	if err != nil {
		return nil, err
	}
	// agy holds this file while it is attached, and leaves it behind afterwards.
	var presence *safefile.Lock
	path := filepath.Join(root, "presence", id+".lock")
	if _, statErr := os.Stat(path); statErr == nil {
		presence, err = safefile.Acquire(path, 0)
	}
	// Older versions have no such file, but every one keeps its database open.
	if errors.Is(err, safefile.ErrBusy) || (err == nil && databaseInUse(filepath.Join(root, "conversations", id+".db"))) {
		err = fmt.Errorf("conversation %s %w", id, errInUse)
	}
	release = func() {
		presence.Release()
		ours.Release()
	}
	if err != nil {
		release()
		return nil, err
	}
	_ = removeTree(filepath.Join(dir, unfinished)) // Its next use reports a failure.
	return release, nil
}

// interrupted finds the backup that already has all these files. A second one,
// of what a killed run left behind, would be newer and only a part.
func interrupted(dir, root, id string, files []storedFile) (Backup, bool) {
	backups, _ := Backups(dir) // One that cannot be read is of no use here.
	for _, b := range backups {
		lacks := func(f storedFile) bool {
			return !sameFile(filepath.Join(root, f.name), filepath.Join(b.files(), f.name))
		}
		if b.ID == id && b.Root == root && !slices.ContainsFunc(files, lacks) {
			// With its database in place the conversation is whole as it stands,
			// and a backup with more files is some other state of it.
			kept, err := inventory(b.files(), id)
			return b, err == nil && (!catalog.Exists(root, id) || len(kept) == len(files))
		}
	}
	return Backup{}, false
}

func newBackup(dir, root, id string, files []storedFile) Backup {
	now := time.Now().UTC()
	b := Backup{ID: id, Root: root, Time: now, Path: filepath.Join(dir, id+"_"+now.Format("20060102T150405.000000Z"))}
	for _, f := range files {
		if f.mode.IsRegular() {
			b.Bytes += f.size
		}
	}
	return b
}

func backUp(dir, root, id string, files []storedFile) (Backup, error) {
	b := newBackup(dir, root, id, files)
	draft := Backup{Path: filepath.Join(dir, unfinished)}
	defer func() { _ = removeTree(draft.Path) }() // Gone already unless something failed.
	if err := placeFiles(draft.files(), root, files); err != nil {
		return b, err
	}
	if after, err := inventory(root, id); err != nil {
		return b, err
	} else if !slices.Equal(files, after) {
		return b, fmt.Errorf("conversation %s changed while it was copied, so it %w", id, errInUse)
	}
	manifest, err := json.MarshalIndent(backupManifest{backupVersion, b}, "", "  ")
	if err != nil {
		return b, err
	}
	if err := safefile.Write(filepath.Join(draft.Path, manifestName), append(manifest, '\n'), 0o600); err != nil {
		return b, err
	}
	if err := os.Rename(draft.Path, b.Path); err != nil {
		return b, err
	}
	syncFolder(dir)
	return b, nil
}
