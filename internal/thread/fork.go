package thread

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
)

// draftPath returns where a copy is made: beside its place, so that it can be renamed.
func draftPath(root, id string) string { return filepath.Join(root, ".agy-wrap-fork-"+id) }

func copyFiles(root, from, to string) error {
	draft := draftPath(root, to)
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	defer func() { _ = ondisk.RemoveTree(draft) }() // Only empty folders, unless something failed.
	database := datadir.Database("", from)
	if err := copyDatabase(root, from, to, filepath.Join(draft, database)); err != nil {
		return err
	}
	files, err := ondisk.ReadInventory(root, from)
	if err != nil {
		return err
	}
	tops := datadir.SideFiles("", from)
	files = slices.DeleteFunc(files, func(f ondisk.File) bool { return f.OfDatabase() && !slices.Contains(tops, f.Name) })
	if i := slices.IndexFunc(files, func(f ondisk.File) bool { return f.Mode&fs.ModeSymlink != 0 && slices.Contains(tops, f.Name) }); i >= 0 {
		return fmt.Errorf("%s is a link, through which the copy would change the original", filepath.Join(root, files[i].Name))
	}
	if err := ondisk.Copy(draft, root, files); err != nil {
		return err
	}
	// A deletion takes the database first, so while that is there the other files were whole.
	if !catalog.Exists(root, from) {
		return errors.New("it was deleted during the copy")
	}
	// The database comes last, since it is what agy knows a conversation by.
	for _, name := range append(tops, database) {
		dir := filepath.Join(root, filepath.Dir(name))
		err := safefile.Rename(filepath.Join(draft, name), filepath.Join(dir, to+strings.TrimPrefix(filepath.Base(name), from)))
		if err != nil && (name == database || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		safefile.SyncFolder(dir)
	}
	return nil
}

func copyDatabase(root, from, to, path string) error {
	db, err := catalog.Open(root, from)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := os.Mkdir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := db.CopyTo(path); err != nil {
		return err
	}
	if err := datadir.SetID(path, to); err != nil {
		return err
	}
	return os.Chmod(path, 0o600)
}
