package session

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A storedFile is a file, folder or link that belongs to a conversation.
type storedFile struct {
	name  string // below the data folder
	mode  fs.FileMode
	size  int64
	nanos int64
}

func (f storedFile) ofDatabase() bool { return filepath.Dir(f.name) == "conversations" }

// inventory lists a conversation's files under root, folders before what they
// hold. The database is last: it is placed last and removed first, so that agy
// never finds it without its WAL.
func inventory(root, id string) ([]storedFile, error) { return listFiles(root, id, os.Remove) }

// readInventory is inventory that leaves half-copied files where they are.
func readInventory(root, id string) ([]storedFile, error) {
	return listFiles(root, id, func(string) error { return nil })
}

// A lister is inventory or readInventory.
type lister func(root, id string) ([]storedFile, error)

func listFiles(root, id string, onHalfCopied func(path string) error) (files []storedFile, err error) {
	for _, pattern := range [...]string{
		"brain/*", "annotations/*.pbtxt", "conversations/*.meta", "conversations/*.pb",
		"conversations/*.db-journal", "conversations/*.db-shm", "conversations/*.db-wal", "conversations/*.db",
	} {
		top := filepath.Join(root, strings.Replace(pattern, "*", id, 1))
		err := filepath.WalkDir(top, func(path string, d fs.DirEntry, err error) error {
			if path == top && errors.Is(err, fs.ErrNotExist) {
				return nil
			} else if err != nil {
				return err
			}
			info, err := d.Info()
			if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 { // Sockets and pipes hold nothing.
				return err
			}
			if d.Name() == halfCopied { // The original is still in the backup.
				return onHalfCopied(path)
			}
			name, err := filepath.Rel(root, path)
			f := storedFile{name: name, mode: info.Mode()}
			if !info.IsDir() {
				f.size, f.nanos = info.Size(), info.ModTime().UnixNano()
			}
			files = append(files, f)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// halfCopied names a file until it is whole.
const halfCopied = ".agy-wrap-copy"

// placeFiles gives the folder to the files of the folder from that it lacks,
// each appearing whole or not at all, and returns when they are on disk.
func placeFiles(to, from string, files []storedFile) error {
	folders := map[string]bool{to: true}
	for _, f := range files {
		target := filepath.Join(to, f.name)
		if _, err := os.Lstat(target); err == nil {
			continue
		}
		if dir := filepath.Dir(target); !folders[dir] {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
			folders[dir] = true
		}
		if err := placeFile(target, filepath.Join(from, f.name), f); err != nil {
			return err
		}
	}
	for dir := range folders {
		syncFolder(dir)
	}
	// Only now, because a folder may be read-only.
	for _, f := range files {
		if f.mode.IsDir() {
			if err := os.Chmod(filepath.Join(to, f.name), f.mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func placeFile(target, source string, f storedFile) error {
	switch {
	case f.mode.IsDir():
		return os.Mkdir(target, 0o700)
	case f.mode&fs.ModeSymlink != 0:
		destination, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(destination, target)
	case !f.ofDatabase() && os.Link(source, target) == nil:
		// A link saves copying a large history. A database is always copied:
		// linked, it could move on after a kill and leave its WAL behind.
		return nil
	}
	src, err := os.Open(source)
	if err != nil {
		return err
	}
	defer src.Close()
	temp := filepath.Join(filepath.Dir(target), halfCopied)
	_ = os.Remove(temp) // left by a kill
	dst, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	_, err = io.Copy(dst, src)
	if err := errors.Join(err, dst.Chmod(f.mode), dst.Sync(), dst.Close()); err != nil {
		return err
	}
	if err := os.Chtimes(temp, time.Time{}, time.Unix(0, f.nanos)); err != nil {
		return err
	}
	return os.Rename(temp, target)
}

// removeFiles deletes exactly these files. A folder that has gained one stays.
func removeFiles(root string, files []storedFile) error {
	for _, f := range files {
		if f.mode.IsDir() && f.mode&0o200 == 0 {
			_ = os.Chmod(filepath.Join(root, f.name), f.mode|0o700) // Or Remove says why not.
		}
	}
	for _, f := range slices.Backward(files) {
		if err := os.Remove(filepath.Join(root, f.name)); err != nil && !f.mode.IsDir() {
			return err
		}
	}
	return nil
}

// removeTree is [os.RemoveAll] for a tree that may have read-only folders.
func removeTree(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// sameFile reports whether two paths exist and hold the same.
func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	switch {
	case errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type():
		return false
	case infoA.IsDir() || os.SameFile(infoA, infoB):
		return true
	case infoA.Mode()&fs.ModeSymlink != 0:
		toA, errA := os.Readlink(a)
		toB, errB := os.Readlink(b)
		return errA == nil && errB == nil && toA == toB
	case infoA.Size() != infoB.Size():
		return false
	}
	sumA, errA := fileSum(a)
	sumB, errB := fileSum(b)
	return errA == nil && errB == nil && bytes.Equal(sumA, sumB)
}

func fileSum(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return sum.Sum(nil), err
}

// syncFolder makes new names durable, where the file system can.
func syncFolder(dir string) {
	if d, err := os.Open(dir); err == nil {
		_ = d.Sync()
		_ = d.Close()
	}
}
