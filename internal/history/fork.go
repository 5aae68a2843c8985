package history

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/history/ondisk"
	"agy-wrap/internal/safefile"
)

// NewID returns a random UUID, as agy names its conversations.
func NewID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // It never fails.
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Fork copies the conversation from to the new id to. The ledger lists the copy until it
// is whole, or in an ephemeral run until that ends, so a kill leaves no half of one.
func (t *Trace) Fork(from, to string) error {
	ephemeral := t.listed()
	t.Copy, t.Began = to, cmp.Or(t.Began, time.Now())
	t.Started = append(t.Started, to)
	if err := t.list(); err != nil {
		return err
	}
	err := copyConversation(t.Root, from, to)
	switch {
	case ephemeral:
		return err
	case err != nil:
		return errors.Join(err, t.End())
	}
	t.Copy, t.Started = "", nil
	return t.unlist()
}

// draftPath returns where a copy is made: beside its place, so that it can be renamed.
func draftPath(root, id string) string { return filepath.Join(root, ".agy-wrap-fork-"+id) }

func copyConversation(root, from, to string) error {
	draft := draftPath(root, to)
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	defer func() { _ = ondisk.RemoveTree(draft) }() // Only empty folders, unless something failed.
	database := filepath.Join("conversations", from+".db")
	if err := copyDatabase(root, from, to, filepath.Join(draft, database)); err != nil {
		return err
	}
	files, err := ondisk.ReadInventory(root, from)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f ondisk.File) bool { return f.OfDatabase() && filepath.Ext(f.Name) != ".meta" })
	tops := []string{filepath.Join("brain", from), filepath.Join("annotations", from+".pbtxt"), filepath.Join("conversations", from+".meta")}
	if i := slices.IndexFunc(files, func(f ondisk.File) bool { return f.Mode&fs.ModeSymlink != 0 && slices.Contains(tops, f.Name) }); i >= 0 {
		return fmt.Errorf("%s is a link, through which the copy would change the original", filepath.Join(root, files[i].Name))
	}
	if err := ondisk.Copy(draft, root, files); err != nil {
		return err
	}
	// The database comes last, since it is what agy knows a conversation by.
	for _, name := range append(tops, database) {
		dir := filepath.Join(root, filepath.Dir(name))
		err := safefile.Rename(filepath.Join(draft, name), filepath.Join(dir, to+strings.TrimPrefix(filepath.Base(name), from)))
		if err != nil && (name == database || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		ondisk.SyncFolder(dir)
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
	if err := execute(path, "UPDATE trajectory_meta SET cascade_id = ?; PRAGMA journal_mode = WAL", to); err != nil {
		return err
	}
	return os.Chmod(path, 0o600)
}
