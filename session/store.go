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
	"os"
	"path/filepath"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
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

// read returns the record of ref, as readRecord does, and its path.
func (s Store) read(ref Ref) (r record, path string, err error) {
	path, err = s.path(ref)
	if err == nil {
		r, err = readRecord(path)
	}
	return r, path, err
}

// readRecord returns the zero record for a missing file.
func readRecord(path string) (r record, err error) {
	data, err := safefile.Read(path, maxRecordBytes)
	if agy.Absent(err) {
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
		r, _, err := s.read(ref)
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
	refs := []Ref{ref}
	if previous := (Ref{ID: target.Previous}); previous != ref && catalog.ValidID(previous.ID) {
		refs = append(refs, previous)
	}
	for _, ref := range refs {
		traits, _ := s.Traits(ref) // A damaged record is replaced.
		if err := s.Link(ref, target, traits); err != nil {
			return err
		}
	}
	return nil
}

// Link makes ref alone lead to target, with these traits.
func (s Store) Link(ref Ref, target Target, traits Traits) error {
	path, err := s.path(ref)
	switch {
	case !catalog.ValidID(target.ID):
		return fmt.Errorf("%q is no conversation id", target.ID)
	case err != nil || (ref.Name == "" && ref.ID == target.ID):
		return err
	}
	return writeRecord(path, record{formatVersion, ref.Name, target.ID, target.Previous, traits})
}

func writeRecord(path string, r record) error {
	defer safefile.SweepTemps(path, time.Minute)
	return datadir.WriteJSON(path, r)
}

// Traits returns those of a name or link, which are zero if it is not in use.
func (s Store) Traits(ref Ref) (Traits, error) {
	r, _, err := s.read(ref)
	return r.Traits, err
}

// SetTraits replaces those of a name or link. It does nothing to one that is not in use.
func (s Store) SetTraits(ref Ref, traits Traits) error {
	r, path, err := s.read(ref)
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
	return safefile.AcquireKey(filepath.Join(s.Dir, ClaimsFile), filepath.Base(path), wait)
}

// ClaimsFile is the name of the empty file in a store's folder whose bytes [Store.Claim] locks.
const ClaimsFile = "claims-v1"

// SweepTemps removes what a killed write left of ref's record. The caller must have claimed ref.
func (s Store) SweepTemps(ref Ref) {
	if path, err := s.path(ref); err == nil {
		safefile.SweepTemps(path, 0)
	}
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
		err = os.Remove(path)
	}
	if agy.Absent(err) {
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
	if agy.Absent(errs) {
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
