// Package session decides which of agy's conversations a run continues. It
// keeps the names that callers give to conversations and the links from
// replaced conversations to their successors, writes the recap that opens a
// successor, and moves conversations to a backup and back.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
)

const (
	formatVersion  = 1
	maxNameBytes   = 4096
	maxRecordBytes = 64 << 10
	maxLinks       = 10000
)

// A Store keeps session names and links in the folder Dir, one small file
// each, so that parallel runs never rewrite each other's.
type Store struct{ Dir string }

// A Ref points at a conversation, by a caller's Name for it or else by ID.
type Ref struct{ Name, ID string }

// A Target is where a [Ref] leads.
type Target struct {
	// ID is "" for a name that is not in use.
	ID string
	// Previous is the conversation that ID replaced, if any.
	Previous string
}

// Traits are what a name or link keeps beside its target. Each may be "".
type Traits struct {
	// Model and Effort are the values of agy's flags that a name was last given.
	Model  string `json:"model,omitempty"`
	Effort string `json:"effort,omitempty"`
	// Dir is the working directory of a name's first run.
	Dir string `json:"dir,omitempty"`
	// Root is the data folder that holds the conversation.
	Root string `json:"root,omitempty"`
}

type record struct {
	Version      int    `json:"version"`
	Name         string `json:"name,omitempty"`
	Conversation string `json:"conversation"`
	Previous     string `json:"previous,omitempty"`
	// The first release ignores these, so they need no new version.
	Traits
}

// path hashes a name, which makes any text safe on any file system.
func (s Store) path(ref Ref) (string, error) {
	switch {
	case s.Dir == "":
		return "", errors.New("there is no folder for session names; set HOME or XDG_STATE_HOME")
	case len(ref.Name) > maxNameBytes:
		return "", fmt.Errorf("the session name has %d bytes; use at most %d", len(ref.Name), maxNameBytes)
	case ref.Name != "":
		sum := sha256.Sum256([]byte(ref.Name))
		return filepath.Join(s.Dir, "names", hex.EncodeToString(sum[:])+".json"), nil
	case !catalog.ValidID(ref.ID):
		return "", fmt.Errorf("%q is no conversation id", ref.ID)
	}
	return filepath.Join(s.Dir, "links", ref.ID+".json"), nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// readRecord returns the zero record for a missing file.
func readRecord(path string) (r record, err error) {
	data, err := safefile.Read(path, maxRecordBytes)
	if absent(err) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	if r.Version > formatVersion {
		return record{}, fmt.Errorf("%s has format version %d; upgrade agy-wrap to read it", path, r.Version)
	}
	if err != nil || !catalog.ValidID(r.Conversation) {
		return record{}, fmt.Errorf("%s is damaged; delete it to start a new conversation", path)
	}
	return r, nil
}

// Resolve returns the conversation in which ref continues: that of a name, or
// an id itself, or whatever has replaced either since.
func (s Store) Resolve(ref Ref) (Target, error) {
	var target Target
	if ref.Name == "" {
		target.ID = ref.ID
		if s.Dir == "" || !catalog.ValidID(ref.ID) {
			return target, nil
		}
	}
	for range maxLinks {
		path, err := s.path(ref)
		if err != nil {
			return target, err
		}
		r, err := readRecord(path)
		if err != nil || r.Conversation == "" {
			return target, err
		}
		target, ref = Target{r.Conversation, r.Previous}, Ref{ID: r.Conversation}
	}
	return target, fmt.Errorf("the links in %s form a loop through %s; delete that link", s.Dir, target.ID)
}

// Lookup returns the id of the conversation with this name, or "".
func (s Store) Lookup(name string) (string, error) {
	if name == "" || s.Dir == "" {
		return "", nil
	}
	target, err := s.Resolve(Ref{Name: name})
	return target.ID, err
}

// Bind makes ref lead to target from now on, and target.Previous too.
func (s Store) Bind(ref Ref, target Target) error {
	if !catalog.ValidID(target.ID) {
		return fmt.Errorf("%q is no conversation id", target.ID)
	}
	refs := []Ref{ref}
	if previous := (Ref{ID: target.Previous}); previous != ref && catalog.ValidID(previous.ID) {
		refs = append(refs, previous)
	}
	for _, ref := range refs {
		if ref.Name == "" && ref.ID == target.ID {
			continue
		}
		path, err := s.path(ref)
		if err != nil {
			return err
		}
		old, _ := readRecord(path) // A damaged one is replaced.
		if err := writeRecord(path, record{formatVersion, ref.Name, target.ID, target.Previous, old.Traits}); err != nil {
			return err
		}
	}
	return nil
}

func writeRecord(path string, r record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	defer safefile.SweepTemps(path, time.Minute)
	return safefile.Write(path, append(data, '\n'), 0o600)
}

// Traits returns those of a name or link, which are zero if it is not in use.
func (s Store) Traits(ref Ref) (Traits, error) {
	path, err := s.path(ref)
	if err != nil {
		return Traits{}, err
	}
	r, err := readRecord(path)
	return r.Traits, err
}

// SetTraits replaces those of a name or link. It does nothing to one that is not in use.
func (s Store) SetTraits(ref Ref, traits Traits) error {
	path, err := s.path(ref)
	if err != nil {
		return err
	}
	r, err := readRecord(path)
	if err != nil || r.Conversation == "" || r.Traits == traits {
		return err
	}
	r.Traits = traits
	return writeRecord(path, r)
}

// Claim waits until nobody else has claimed ref, and keeps others waiting until
// release is called or this process ends. Resolve ref again afterwards: the holder
// before may have bound it.
func (s Store) Claim(ref Ref, wait time.Duration) (release func(), err error) {
	path, err := s.path(ref)
	if err != nil {
		return nil, err
	}
	release, err = safefile.AcquireKey(filepath.Join(s.Dir, "claims-v1"), filepath.Base(path), wait)
	if err == nil && ref.Name != "" {
		safefile.SweepTemps(path, 0) // The holder before may have been killed in a write.
	}
	return release, err
}

// Forget drops a name and reports whether it was in use. The conversation stays.
func (s Store) Forget(name string) (bool, error) {
	if name == "" {
		return false, nil
	}
	return s.remove(Ref{Name: name})
}

// Unlink makes id lead to its own conversation again.
func (s Store) Unlink(id string) error {
	_, err := s.remove(Ref{ID: id})
	return err
}

func (s Store) remove(ref Ref) (bool, error) {
	path, err := s.path(ref)
	if err == nil {
		// The first release kept a lock file beside each record.
		_ = os.Remove(strings.TrimSuffix(path, ".json") + ".lock")
		err = os.Remove(path)
	}
	if absent(err) {
		return false, nil
	}
	return err == nil, err
}

// Names maps every name in use to its conversation. Names that cannot be read
// are left out, and reported in the error.
func (s Store) Names() (map[string]string, error) {
	names := map[string]string{}
	if s.Dir == "" {
		return names, nil
	}
	dir := filepath.Join(s.Dir, "names")
	entries, errs := os.ReadDir(dir)
	if absent(errs) {
		return names, nil
	}
	for _, e := range entries {
		if filepath.Ext(e.Name()) != ".json" {
			continue
		}
		r, err := readRecord(filepath.Join(dir, e.Name()))
		if r.Conversation != "" {
			var target Target
			target, err = s.Resolve(Ref{ID: r.Conversation})
			names[r.Name] = target.ID
		}
		errs = errors.Join(errs, err)
	}
	return names, errs
}
