package stage

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestSweepTempSparesTheLiving(t *testing.T) {
	temp := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, temp)
	}
	live, remove, err := CopyFolder()
	if err != nil {
		t.Fatal(err)
	}
	const noProcess = 1<<30 - 4
	files := []struct {
		name      string
		old, dead bool
	}{
		{filepath.Base(live) + "/copy.db", true, false},
		{copyPrefix + "1/copy.db", false, true},
		{copyPrefix + "1/lock", false, true},
		{copyPrefix + "2/lock", false, false},    // It is about to be locked.
		{copyPrefix + "3/copy.db", false, false}, // The first release may be reading it.
		{copyPrefix + "4/copy.db", true, true},
		{copyPrefix + "notes/mine.txt", true, false},
		{fmt.Sprint(transcriptPrefix, os.Getpid(), ".a.json"), false, false},
		{fmt.Sprint(transcriptPrefix, noProcess, ".a.json"), false, true},
		{transcriptPrefix + "12345678-a.json", false, false},
		{transcriptPrefix + "12345678-b.json", true, true},
		{"other.json", true, false},
	}
	for _, f := range files {
		path := filepath.Join(temp, f.name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if f.old {
			yesterday := time.Now().AddDate(0, 0, -1)
			_ = os.Chtimes(path, yesterday, yesterday)
			_ = os.Chtimes(filepath.Dir(path), yesterday, yesterday)
		}
	}
	if got := TempLeftovers(temp, 0); len(got) != 4 || slices.Contains(got, live) {
		t.Errorf("leftovers: %q", got)
	}
	SweepTemp(temp, 0)
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(temp, f.name)); (err != nil) != f.dead {
			t.Errorf("%s: %v", f.name, err)
		}
	}
	if err := remove(); err != nil {
		t.Error(err)
	}
}
