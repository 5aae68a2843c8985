package stdin

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func want(t *testing.T, what string, got, want State) {
	t.Helper()
	if got != want {
		t.Errorf("%s is in state %d, want %d", what, got, want)
	}
}

func TestAwaitOnAPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	want(t, "an open pipe", Await(r, 0), Silent)
	go func() {
		_, _ = w.WriteString("late")
		w.Close()
	}()
	want(t, "a pipe that is written to", Await(r, time.Hour), HasData)
	if data, _ := io.ReadAll(r); string(data) != "late" {
		t.Errorf("%q is left to read", data)
	}
	want(t, "a closed pipe", Await(r, time.Hour), Ended)
}

func TestAwaitOnFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte("x"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, states := range map[string][2]State{path: {HasData, Ended}, os.DevNull: {Unknown, Unknown}} {
		f, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		want(t, name, Await(f, time.Hour), states[0])
		_, _ = io.ReadAll(f)
		want(t, name+" at its end", Await(f, time.Hour), states[1])
		f.Close()
	}
}
