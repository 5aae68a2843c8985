// Package safefile reads files within a limit, replaces them atomically and
// locks them, so that a crash or a second process never leaves half a file.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// TooLargeError reports input that is longer than its limit.
type TooLargeError struct {
	Name  string
	Limit int64
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("%s is larger than the limit of %d bytes", e.Name, e.Limit)
}

// Read returns the contents of the file at path, which may also be a pipe,
// or a [TooLargeError] without having read more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	var f *os.File
	err := whileHeld(sharingRefused, func() (err error) {
		f, err = os.Open(path)
		return err
	})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var size int64
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	if size > limit {
		return nil, &TooLargeError{path, limit}
	}
	return readAll(f, path, size, limit)
}

// ReadAll is [Read] for a stream; name stands for it in errors.
func ReadAll(r io.Reader, name string, limit int64) ([]byte, error) {
	return readAll(r, name, 0, limit)
}

func readAll(r io.Reader, name string, size, limit int64) ([]byte, error) {
	buf := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := buf.ReadFrom(io.LimitReader(r, limit+1)); err != nil {
		return nil, err
	}
	if int64(buf.Len()) > limit {
		return nil, &TooLargeError{name, limit}
	}
	return buf.Bytes(), nil
}

// Same reports whether two paths lead to one existing file.
func Same(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// SameOpen is [Same] for open files, which may be pipes.
func SameOpen(a, b *os.File) bool {
	x, errA := a.Stat()
	y, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(x, y) && (x.Mode()&fs.ModeNamedPipe == 0 || samePipe(a, b))
}

// Resolve follows symbolic links to the file that a write to path must
// replace. Unlike [filepath.EvalSymlinks], it accepts a missing target.
func Resolve(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		dir, err := filepath.EvalSymlinks(filepath.Dir(path))
		if errors.Is(err, fs.ErrNotExist) {
			return path, nil
		} else if err != nil {
			return "", err
		}
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // Missing or no link: this is the file.
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return "", fmt.Errorf("%s: too many levels of symbolic links", path)
}

// Write replaces the file at path, or the target of a link there, with data
// and gives it the mode perm. Readers see the old bytes or the new, never a
// mixture. Missing folders are created with mode 0700.
func Write(path string, data []byte, perm fs.FileMode) error {
	return WriteIf(path, data, perm, nil)
}

// WriteIf is [Write] for files that others edit without taking our lock. check
// is given the path of the file that is being replaced, and an error from it
// leaves that file in place.
func WriteIf(path string, data []byte, perm fs.FileMode, check func(old string) error) error {
	path, err := Resolve(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	tmp, err := os.CreateTemp(dir, tempPrefix(path)+"*")
	if err != nil {
		return err
	}
	defer os.Remove(tmp.Name())
	keepOwner(tmp, path)
	_, err = tmp.Write(data)
	err = errors.Join(err, tmp.Chmod(perm), tmp.Sync(), tmp.Close())
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if check == nil {
		err = Rename(tmp.Name(), path)
	} else {
		err = renameIf(tmp.Name(), path, check)
	}
	if err == nil {
		SyncFolder(dir)
	}
	return err
}

// renameIf cannot keep a save from falling between its check and its rename. So
// where the system can swap two files, it checks again on what it took away.
func renameIf(tmp, path string, check func(old string) error) error {
	ours, err := os.Lstat(tmp)
	if err == nil {
		err = check(path)
	}
	if err != nil {
		return err
	}
	if swap(tmp, path) != nil {
		// Unlike a rename, a link fails if the file has come into being meanwhile.
		if os.Link(tmp, path) == nil {
			return nil
		}
		return whileHeld(mayBeOpen, func() error {
			if err := check(path); err != nil {
				return err
			}
			return os.Rename(tmp, path)
		})
	}
	err = check(tmp)
	if err == nil {
		return nil
	}
	if undoErr := swap(tmp, path); undoErr != nil {
		return errors.Join(err, undoErr)
	}
	// Whatever was saved over our version in that moment is the newest of all.
	if back, _ := os.Lstat(tmp); !os.SameFile(back, ours) || back.Size() != ours.Size() || !back.ModTime().Equal(ours.ModTime()) {
		return errors.Join(err, os.Rename(tmp, path))
	}
	return err
}

// SweepTemps removes what killed writers left beside path and is older than
// age. A caller that holds the writers' lock passes 0.
func SweepTemps(path string, age time.Duration) {
	path, err := Resolve(path)
	if err != nil {
		return
	}
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), tempPrefix(path)) {
			continue
		}
		if info, err := e.Info(); err == nil && (age == 0 || time.Since(info.ModTime()) > age) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

// Sibling returns the path of one of the wrapper's own files beside the file at path.
func Sibling(path, kind string) string {
	const longest = 220 // It leaves room in a name's 255 bytes.
	base := filepath.Base(path)
	if len(base) > longest {
		base = strings.ToValidUTF8(base[:longest], "")
	}
	return filepath.Join(filepath.Dir(path), "."+base+".agy-wrap-"+kind)
}

func tempPrefix(path string) string { return filepath.Base(Sibling(path, "tmp")) }

// SyncFolder makes the new names in dir durable. Not every file system can, and
// they are there either way.
func SyncFolder(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}
