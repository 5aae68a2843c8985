package session

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/thread/ondisk"
)

// A resetCase is a conversation "c" with rows in its WAL and side files, beside another.
type resetCase struct {
	*testing.T
	root, dir string
	whole     map[string]string
}

func newResetCase(t *testing.T, dir string) *resetCase {
	c := &resetCase{T: t, root: t.TempDir(), dir: dir}
	_, err := store.Write(c.root, store.Options{ID: "c2"}, store.User("other"))
	c.ok(err)
	writer, err := store.Create(c.root, store.Options{ID: "c"}, store.User("first"))
	c.ok(err)
	c.ok(errors.Join(writer.Append(store.User("in the WAL")), writer.Abandon()))
	for _, name := range []string{"annotations/c.pbtxt", "conversations/c.pb", "brain/c/scratch/run.sh"} {
		c.ok(safefile.Write(filepath.Join(c.root, name), []byte(name), 0o750))
	}
	c.ok(os.Mkdir(filepath.Join(c.root, "brain", "c", "empty"), 0o755))
	_ = os.Symlink("../c2", filepath.Join(c.root, "brain", "c", "link")) // Windows may refuse.
	c.whole = c.tree()
	return c
}

func (c *resetCase) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *resetCase) tree() map[string]string {
	tree := map[string]string{}
	c.ok(filepath.Walk(c.root, func(path string, info fs.FileInfo, err error) error {
		tree[path] = info.Mode().String()
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			tree[path] += fmt.Sprint(info.ModTime(), string(data))
		}
		return err
	}))
	return tree
}

func (c *resetCase) reset() Backup {
	c.Helper()
	b, err := Reset(c.dir, c.root, "c")
	c.ok(err)
	if left, _ := ondisk.Inventory(c.root, "c"); len(left) > 0 || !catalog.Exists(c.root, "c2") {
		c.Fatalf("reset left %v, or took another conversation", left)
	}
	return b
}

// restoreNewest wants the conversation whole again, and no backup left.
func (c *resetCase) restoreNewest() {
	c.Helper()
	backups, err := Backups(c.dir)
	c.ok(err)
	c.ok(Restore(backups[0], c.root))
	if left, _ := os.ReadDir(c.dir); !maps.Equal(c.tree(), c.whole) || len(left) != 1 { // the lock
		c.Fatalf("the conversation is not as it was, or %v remain", left)
	}
}

func TestResetAndRestore(t *testing.T) {
	c := newResetCase(t, t.TempDir())
	c.reset()
	if _, err := Reset(c.dir, c.root, "c"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a second reset gave %v", err)
	}
	c.restoreNewest()
	if _, err := Reset(c.dir, c.root, ".."); err == nil {
		t.Error("a path passed for an id")
	}
}

func TestResetAcrossFileSystems(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no /dev/shm, though Wine shows that of its host")
	}
	dir, err := os.MkdirTemp("/dev/shm", "agywrap")
	if err != nil {
		t.Skip("there is no second file system at /dev/shm")
	}
	defer os.RemoveAll(dir)
	c := newResetCase(t, dir)
	c.reset()
	c.restoreNewest()
}

// A kill while reset deletes, and one while restore places, both leave a whole
// backup and the first few files in agy's folder.
func TestEveryHalfWayStateRecovers(t *testing.T) {
	c := newResetCase(t, t.TempDir())
	files, err := ondisk.Inventory(c.root, "c")
	c.ok(err)
	for n := 1; n <= len(files); n++ {
		for _, resetAgain := range []bool{false, true} {
			b := c.reset()
			c.ok(ondisk.Place(c.root, b.files(), files[:n]))
			c.ok(safefile.Write(filepath.Join(c.dir, ondisk.Unfinished, "files", "part"), nil, 0o600))
			c.ok(os.WriteFile(filepath.Join(c.root, "brain", "c", ".agy-wrap-copy"), nil, 0o600))
			if catalog.Exists(c.root, "c") != (n == len(files)) {
				t.Fatalf("with %d of %d files, agy would find a database that is not whole", n, len(files))
			}
			if resetAgain {
				c.reset()
			}
			c.restoreNewest()
		}
	}
}

func TestRestoreOverwritesNothing(t *testing.T) {
	c := newResetCase(t, t.TempDir())
	old := c.reset()
	_, err := store.Write(c.root, store.Options{ID: "c"}, store.User("a new one"))
	c.ok(err)
	before := c.tree()
	if err := Restore(old, c.root); !errors.Is(err, fs.ErrExist) || !maps.Equal(c.tree(), before) {
		t.Fatalf("restore gave %v, or changed files", err)
	}
	c.ok(os.RemoveAll(c.reset().Path))
	c.restoreNewest()
}

func TestResetRefusesAnAttachedConversation(t *testing.T) {
	c := newResetCase(t, t.TempDir())
	lock, err := safefile.Acquire(filepath.Join(c.root, "presence", "c.lock"), 0)
	c.ok(err)
	if _, err := Reset(c.dir, c.root, "c"); !errors.Is(err, ondisk.ErrInUse) || !catalog.Exists(c.root, "c") {
		t.Errorf("reset gave %v", err)
	}
	lock.Release()
	c.reset() // The file outlives agy, and then means nothing.
}

func TestANewerBackupFormatIsLeftAlone(t *testing.T) {
	c := newResetCase(t, t.TempDir())
	b := c.reset()
	c.ok(os.WriteFile(filepath.Join(b.Path, manifestName), []byte(`{"version":2,"id":"c"}`), 0o600))
	backups, err := Backups(c.dir)
	if len(backups) > 0 || !strings.Contains(fmt.Sprint(err), "format version 2") || Restore(b, c.root) == nil {
		t.Errorf("got %v, %v", backups, err)
	}
}

func ExampleReset() {
	root, _ := os.MkdirTemp("", "antigravity-cli")
	defer os.RemoveAll(root)
	id, _ := store.Write(root, store.Options{}, store.User("hello"))

	backup, err := Reset(filepath.Join(root, "backups"), root, id)
	fmt.Println(catalog.Exists(root, id), err)
	err = Restore(backup, root)
	fmt.Println(catalog.Exists(root, id), err)
	// Output:
	// false <nil>
	// true <nil>
}
