package policy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/safefile"
)

// The file of consent holds this line, and the identity of the last binary that was checked.
const consent = "agy-wrap renewal 1\n"

func consentFile(stateDir string) string { return filepath.Join(stateDir, "proofs", "renewal") }

// AllowRenewal records that the live check may be run unasked on the binaries that follow p's.
func AllowRenewal(stateDir string, p probe.Prober) error {
	return safefile.Write(consentFile(stateDir), []byte(consent+p.Key()), 0o600)
}

// ForbidRenewal undoes [AllowRenewal].
func ForbidRenewal(stateDir string) error {
	if stateDir == "" {
		return nil
	}
	if err := os.Remove(consentFile(stateDir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Renewal reports whether renewal is allowed, and whether p's binary has yet to have its one try.
func Renewal(stateDir string, p probe.Prober) (allowed, untried bool) {
	if stateDir == "" {
		return false, false
	}
	data, _ := safefile.Read(consentFile(stateDir), 1<<16) // What cannot be read is no consent.
	last, allowed := strings.CutPrefix(string(data), consent)
	record, _ := safefile.Read(recordFile(stateDir, p.Path), 1<<16)
	key := p.Key()
	return allowed, allowed && key != "" && last != key && string(record) != failed+key
}

// ProvenOrRenewable reports whether a capped turn of OpenClaw's can be expected to run.
func ProvenOrRenewable(stateDir string, p probe.Prober) bool {
	_, untried := Renewal(stateDir, p)
	return untried || Proven(stateDir, p)
}

// Renew calls check, which must record its result, if the pass has lapsed and renewal is
// allowed. Runs that come meanwhile wait for it.
func Renew(stateDir string, p probe.Prober, check func() error) error {
	if allowed, _ := Renewal(stateDir, p); !allowed || Proven(stateDir, p) {
		return nil
	}
	lock, err := safefile.Acquire(consentFile(stateDir)+".lock", 10*time.Minute)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, untried := Renewal(stateDir, p); !untried {
		return nil
	}
	// The try is noted first, so that a check that gets killed is not paid for again and again.
	if err := AllowRenewal(stateDir, p); err != nil {
		return err
	}
	return check()
}
