//go:build unix

package catalog

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/test/agysim/store"
)

func TestAPipeIsNeverOpened(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("a"))
	writeFile(filepath.Join(f.Root, "brain", "c", "plan.md"), "plan")
	pipes := []string{"annotations/c.pbtxt", "cache/last_conversations.json", "history.jsonl", "brain/c/plan.md.metadata.json"}
	for _, name := range pipes {
		path := filepath.Join(f.Root, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(unix.Mkfifo(path, 0o600))
	}
	equal(t, f.ids(t, Filter{}), []string{"c"})
	equal(t, len(must(f.Artifacts("c"))), 1)
	equal(t, len(f.warnings), len(pipes))
}
