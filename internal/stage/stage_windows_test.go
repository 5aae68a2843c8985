package stage

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAFolderWithAnOpenFileIsSweptLater(t *testing.T) {
	ledger := Ledger(t.TempDir())
	folder := &Folder{Path: filepath.Join(t.TempDir(), prefix+"open")}
	path := folder.Add("file", nil)
	remove, err := folder.Create(ledger)
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	remove()
	_ = file.Close()
	if left := Leftovers(ledger); !slices.Equal(left, []string{folder.Path}) {
		t.Errorf("the leftovers are %q", left)
	}
	Sweep(ledger)
	if _, err := os.Stat(folder.Path); err == nil {
		t.Error("the folder is still there")
	}
}
