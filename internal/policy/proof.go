package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/safefile"
)

// A Proof is one thing that the live check tried to show.
type Proof struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// A record is one of these lines and the binary's identity, which changes when
// agy updates itself.
const (
	passed = "agy-wrap proof 1\npassed\n"
	failed = "agy-wrap proof 1\nfailed\n"
)

// Proven reports whether agy is known to obey hooks: it passed the live check,
// or [agy.Version.CapWasChecked] and it has not failed the check.
func Proven(stateDir string, p probe.Prober) bool {
	key := p.Key()
	if key == "" {
		return false
	}
	data, _ := safefile.Read(recordFile(stateDir, p.Path), 1<<16)
	switch string(data) {
	case passed + key:
		return true
	case failed + key:
		return false
	}
	return p.Version().CapWasChecked()
}

// Record notes how the live check went for the binary at path, whose identity
// was key when the check began.
func Record(stateDir, path, key string, ok bool) error {
	file := recordFile(stateDir, path)
	if file == "" {
		return errors.New("there is no folder to record the check in; set HOME or XDG_STATE_HOME")
	}
	if ok {
		return safefile.Write(file, []byte(passed+key), 0o600)
	}
	// Removing needs no space, so a full disk cannot keep a pass alive.
	if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return safefile.Write(file, []byte(failed+key), 0o600)
}

func recordFile(stateDir, path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if stateDir == "" || err != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(resolved))
	return filepath.Join(stateDir, "proofs", hex.EncodeToString(sum[:12]))
}
