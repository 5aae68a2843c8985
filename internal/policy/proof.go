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

// A Standing says whether an agy binary is known to obey hooks.
type Standing int

// The outcomes of the live check.
const (
	Untried Standing = iota
	Passed
	Failed
)

// FailedLiveCheck is why an agy that has [Failed] gets no hook.
func FailedLiveCheck() error {
	return errors.New("this agy has failed the live check of its hooks; run `agy-wrap doctor --live` to see why, or to try again")
}

// A record is one of these lines and the binary's identity, which changes when
// agy updates itself.
const (
	passed = "agy-wrap proof 1\npassed\n"
	failed = "agy-wrap proof 1\nfailed\n"
)

// StandingOf returns what is recorded of p's binary.
func StandingOf(stateDir string, p probe.Prober) Standing {
	key := p.Key()
	data, _ := safefile.Read(recordFile(stateDir, p.Path), 1<<16)
	switch {
	case key == "":
	case string(data) == passed+key:
		return Passed
	case string(data) == failed+key:
		return Failed
	}
	return Untried
}

// Record notes how the live check went for the binary at path, whose identity
// was key when the check began.
func Record(stateDir, path, key string, ok bool) error {
	file := recordFile(stateDir, path)
	if file == "" {
		return errors.New("agy or the state folder is gone")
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

// An attempt at the check that decided nothing is noted beside the record, in the same form.
const (
	undecidedSuffix = ".undecided"
	undecided       = "agy-wrap proof 1\nundecided\n"
)

// RecordUndecided notes that a turn tried the live check on the binary at path, whose
// identity was key, and could not finish it. The binary stays [Untried].
func RecordUndecided(stateDir, path, key string) error {
	file := recordFile(stateDir, path)
	if file == "" {
		return errors.New("agy or the state folder is gone")
	}
	return safefile.Write(file+undecidedSuffix, []byte(undecided+key), 0o600)
}

// WantsProof reports whether the run should try the live check, and be planned again. That
// is so for a sender without a shell, whom the watch alone may stop too late, once for each binary.
func (g Grant) WantsProof(stateDir string, p probe.Prober) bool {
	if !g.lacksProof || g.sender == nil || StandingOf(stateDir, p) != Untried {
		return false
	}
	file := recordFile(stateDir, p.Path)
	if file == "" {
		return false
	}
	data, _ := safefile.Read(file+undecidedSuffix, 1<<16)
	return string(data) != undecided+p.Key()
}

// ProofDir returns the folder of the records.
func ProofDir(stateDir string) string { return filepath.Join(stateDir, "proofs") }

func recordFile(stateDir, path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if stateDir == "" || err != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(resolved))
	return filepath.Join(ProofDir(stateDir), hex.EncodeToString(sum[:12]))
}
