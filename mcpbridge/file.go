package mcpbridge

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
)

// A File is agy's global mcp_config.json. It may be missing, empty or a
// symbolic link. A file that cannot be parsed is never written.
type File struct {
	Path string
}

const (
	privateMode  fs.FileMode = 0o600
	editLockWait             = 10 * time.Second
)

var errEdited = errors.New("another program keeps changing it")

// A snapshot is the file at one moment; data is nil if there is none.
type snapshot struct {
	data []byte
	mode fs.FileMode
}

func (s snapshot) equal(t snapshot) bool {
	return bytes.Equal(s.data, t.data) && (s.data == nil) == (t.data == nil) && s.mode == t.mode
}

func (f File) read() (snapshot, error) {
	info, err := datadir.Regular(f.Path)
	var data []byte
	if err == nil {
		data, err = safefile.Read(f.Path, maxFileBytes)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot{mode: privateMode}, nil
	} else if err != nil {
		return snapshot{}, err
	}
	return snapshot{data, info.Mode().Perm()}, nil
}

// parse reads the file. An editor that saves in place leaves it empty or cut
// short for a moment, so such a state is believed only when it lasts.
func (f File) parse() (snapshot, *jsonc.Doc, error) {
	const (
		looks = 4
		pause = 10 * time.Millisecond
		// An empty file is valid, so to believe it too soon is to replace it and
		// leave the editor writing to a file that no longer has a name.
		slowestSave = 2 * time.Second
	)
	for look := 1; ; look++ {
		now, err := f.read()
		if err != nil {
			return now, nil, err
		}
		doc, err := jsonc.Parse(now.data)
		empty := now.data != nil && len(now.data) == 0
		switch {
		case look < looks && (err != nil || empty),
			look < int(slowestSave/pause) && empty && f.changedWithin(slowestSave):
			time.Sleep(pause)
		case err != nil:
			return now, nil, fmt.Errorf("%s: %w", f.Path, err)
		default:
			return now, doc, nil
		}
	}
}

func (f File) changedWithin(d time.Duration) bool {
	info, err := os.Stat(f.Path)
	return err != nil || time.Since(info.ModTime()) < d
}

// lock takes a lock beside the real file, so that all links to it share one.
func (f File) lock(kind string, wait time.Duration) (*safefile.Lock, error) {
	target, err := safefile.Resolve(f.Path)
	if err != nil {
		return nil, err
	}
	return safefile.Acquire(safefile.Sibling(target, kind), wait)
}

// edit applies change to the file and reports whether it wrote. People and agy
// edit the file without our lock, so change runs again if one of them did.
func (f File) edit(change func(doc *jsonc.Doc, mode *fs.FileMode) error) (bool, error) {
	lock, err := f.lock("lock", editLockWait)
	if err != nil {
		return false, err
	}
	defer lock.Release()
	safefile.SweepTemps(f.Path, 0)

	for deadline := time.Now().Add(editLockWait / 2); time.Now().Before(deadline); {
		before, doc, err := f.parse()
		if err != nil {
			return false, err
		}
		after := before
		if err := change(doc, &after.mode); err != nil {
			return false, fmt.Errorf("%s: %w", f.Path, err)
		}
		after.data = doc.Data
		if after.equal(before) {
			return false, nil
		}
		if err := f.replace(before, after); !errors.Is(err, errEdited) {
			return err == nil, err
		}
	}
	return false, fmt.Errorf("%s: %w", f.Path, errEdited)
}

func (f File) replace(before, after snapshot) error {
	unchanged := func(path string) error {
		now, err := File{path}.read()
		if err == nil && !now.equal(before) {
			return errEdited
		}
		return err
	}
	if len(after.data) > maxFileBytes {
		return fmt.Errorf("%s would grow past the limit of %d bytes", f.Path, maxFileBytes)
	}
	if after.data != nil {
		return safefile.WriteIf(f.Path, after.data, after.mode, unchanged)
	}
	target, err := safefile.Resolve(f.Path)
	if err != nil {
		return err
	}
	if before.data == nil {
		return unchanged(target)
	}
	return safefile.RemoveIf(target, unchanged)
}
