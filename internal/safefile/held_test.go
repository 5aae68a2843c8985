package safefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// openUntil makes a file, and returns a check that keeps it open until its nth call.
func openUntil(t *testing.T, n int, then error) (path string, check func(string) error) {
	if runtime.GOOS != "windows" {
		t.Skip("only on Windows is an open file in the way")
	}
	path = filepath.Join(t.TempDir(), "file")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, func(string) error {
		if n--; n > 0 {
			return nil
		}
		_ = file.Close()
		return then
	}
}

func TestWriteWaitsForAnOpenFile(t *testing.T) {
	edited := errors.New("edited meanwhile")
	for want, wantErr := range map[string]error{"new": nil, "": edited} {
		path, check := openUntil(t, 4, wantErr)
		err := WriteIf(path, []byte("new"), 0o600, check)
		if got, _ := os.ReadFile(path); !errors.Is(err, wantErr) || string(got) != want {
			t.Errorf("got %q (%v), want %q (%v)", got, err, want, wantErr)
		}
	}
}

func TestRemoveWaitsForAnOpenFile(t *testing.T) {
	path, check := openUntil(t, 3, nil)
	err := RemoveIf(path, check)
	if _, statErr := os.Stat(path); err != nil || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("got %v, and then %v", err, statErr)
	}
}

func TestSameOpenTellsPipesApart(t *testing.T) {
	var ends []*os.File
	for range 2 {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = errors.Join(r.Close(), w.Close()) })
		ends = append(ends, w)
	}
	if same, other := SameOpen(ends[0], ends[0]), SameOpen(ends[0], ends[1]); !same || other {
		t.Errorf("one pipe: %t; two: %t", same, other)
	}
}
