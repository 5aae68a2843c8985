// Package ondisk lists, copies, locks and removes the files that make up a conversation.
package ondisk

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/safefile"
)

// A File is a file, folder or link that belongs to a conversation.
type File struct {
	Name  string // below the data folder
	Mode  fs.FileMode
	Size  int64
	Nanos int64
}

// OfDatabase reports whether f is the database or lies beside it.
func (f File) OfDatabase() bool { return filepath.Dir(f.Name) == datadir.Conversations("") }

// Inventory lists a conversation's files under root, folders before what they
// hold. The database is last: it is placed last and removed first, so that agy
// never finds it without its WAL.
func Inventory(root, id string) ([]File, error) { return listFiles(root, id, os.Remove) }

// ReadInventory is Inventory that leaves half-copied files where they are.
func ReadInventory(root, id string) ([]File, error) {
	return listFiles(root, id, func(string) error { return nil })
}

// A Lister is Inventory or ReadInventory.
type Lister func(root, id string) ([]File, error)

func listFiles(root, id string, onHalfCopied func(path string) error) (files []File, err error) {
	for _, top := range datadir.Files(root, id) {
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
			f := File{Name: name, Mode: info.Mode()}
			if !info.IsDir() {
				f.Size, f.Nanos = info.Size(), info.ModTime().UnixNano()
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

// Bytes returns the size of the regular files.
func Bytes(files []File) (sum int64) {
	for _, f := range files {
		if f.Mode.IsRegular() {
			sum += f.Size
		}
	}
	return sum
}

// halfCopied names a file until it is whole.
const halfCopied = ".agy-wrap-copy"

// Place copies or links files from one folder to another, but for those that are there
// already. Each appears whole or not at all, and all are on disk when it returns.
func Place(to, from string, files []File) error { return place(to, from, files, true) }

// Copy is [Place] for files that both sides go on using: it makes no hard links.
func Copy(to, from string, files []File) error { return place(to, from, files, false) }

func place(to, from string, files []File, mayLink bool) error {
	folders := map[string]bool{to: true}
	for _, f := range files {
		target := filepath.Join(to, f.Name)
		if _, err := os.Lstat(target); err == nil {
			continue
		}
		if dir := filepath.Dir(target); !folders[dir] {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return err
			}
			folders[dir] = true
		}
		if err := placeFile(target, filepath.Join(from, f.Name), f, mayLink); err != nil {
			return err
		}
	}
	for dir := range folders {
		safefile.SyncFolder(dir)
	}
	// Only now, because a folder may be read-only.
	for _, f := range files {
		if f.Mode.IsDir() {
			if err := os.Chmod(filepath.Join(to, f.Name), f.Mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func placeFile(target, source string, f File, mayLink bool) error {
	switch {
	case f.Mode.IsDir():
		return os.Mkdir(target, 0o700)
	case f.Mode&fs.ModeSymlink != 0:
		destination, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(destination, target)
	case mayLink && !f.OfDatabase() && os.Link(source, target) == nil:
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
	if err := errors.Join(err, dst.Chmod(f.Mode), dst.Sync(), dst.Close()); err != nil {
		return err
	}
	if err := os.Chtimes(temp, time.Time{}, time.Unix(0, f.Nanos)); err != nil {
		return err
	}
	return safefile.Rename(temp, target)
}

// Remove deletes exactly these files. A folder that has gained one stays.
func Remove(root string, files []File) error {
	for _, f := range files {
		if f.Mode.IsDir() && f.Mode&0o200 == 0 {
			_ = os.Chmod(filepath.Join(root, f.Name), f.Mode|0o700) // Or Remove says why not.
		}
	}
	for _, f := range slices.Backward(files) {
		if err := os.Remove(filepath.Join(root, f.Name)); err != nil && !f.Mode.IsDir() {
			return err
		}
	}
	return nil
}

// RemoveTree is [os.RemoveAll] for a tree that may have read-only folders.
func RemoveTree(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// Same reports whether two paths exist and hold the same.
func Same(a, b string) bool {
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
