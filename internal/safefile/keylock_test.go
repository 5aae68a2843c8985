package safefile

import (
	"errors"
	"path/filepath"
	"testing"
)

// serve runs several turns in one process.
func TestKeysKeepGoroutinesApart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	acquire := func(key string, want error) func() {
		t.Helper()
		release, err := AcquireKey(path, key, 0)
		if !errors.Is(err, want) {
			t.Fatalf("%s: %v, want %v", key, err, want)
		}
		return release
	}
	releaseA := acquire("a", nil)
	acquire("b", nil)()
	acquire("a", ErrBusy)
	releaseA()
	defer acquire("a", nil)()
	releaseA()
	acquire("a", ErrBusy)
}
