// Package thread owns agy's conversations on the wrapper's side. It alone says what a
// reference means, holds a conversation for a run, and moves or deletes one.
//
// A run opens a [Lease], which resolves its [Request] to a [Thread]. Each turn asks the
// thread for its [Conversation]. Nothing here moves or deletes a conversation that a lease
// holds, or that an agy has open.
package thread

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// A Store is one data folder of agy's, with what the wrapper keeps about it.
type Store struct {
	Catalog catalog.Catalog
	// State is the wrapper's folder, or "". usualState is where that is without XDG_STATE_HOME.
	State, usualState string
}

// NewStore returns the store of the data folder root. It touches no file.
func NewStore(env environ.Env, root string) Store {
	return Store{Catalog: catalog.Catalog{Root: root}, State: env.StateDir(), usualState: env.Without("XDG_STATE_HOME").StateDir()}
}

func (s Store) root() string { return s.Catalog.Root }

func (s Store) names() session.Store { return session.Store{Dir: s.State} }

// has reports whether agy can resume the conversation.
func (s Store) has(id string) bool { return s.root() != "" && catalog.Exists(s.root(), id) }

// List is [catalog.Catalog.List] without the conversations of ephemeral runs.
func (s Store) List(ctx context.Context, f catalog.Filter) ([]catalog.Summary, error) {
	limit := f.Limit
	if limit > 0 {
		f.Limit += 2 * len(s.ledger().entries()) // A run may have its own and a replacement.
	}
	list, err := s.Catalog.List(ctx, f)
	ephemeralIDs := s.ledger().ephemeralIDs()
	list = slices.DeleteFunc(list, func(c catalog.Summary) bool {
		return slices.Contains(ephemeralIDs, c.ID) || slices.Contains(ephemeralIDs, c.Parent)
	})
	if limit > 0 {
		list = list[:min(limit, len(list))]
	}
	return list, err
}

// A Name is a session name with all that it stands for.
type Name struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	session.Traits
}

// Names returns the session names in order. Those that cannot be read are left out, and
// reported in the error.
func (s Store) Names() ([]Name, error) {
	ids, err := s.names().Names()
	names := []Name{}
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		traits, _ := s.names().Traits(session.Ref{Name: name}) // Names has just read it.
		names = append(names, Name{name, ids[name], traits})
	}
	return names, err
}

// Named returns the id that a session name leads to, or "".
func (s Store) Named(name string) (string, error) { return s.names().Lookup(name) }

// Forget drops a session name, and reports whether it was in use.
func (s Store) Forget(name string) (bool, error) { return s.names().Forget(name) }

// statesDir, in a data folder, holds a file for each state folder, other than the usual one,
// that has names or links for it. A job with another environment finds them through it.
const statesDir = ".agy-wrap-states-v1"

// listState adds the store's state folder to [statesDir], if it belongs there.
func (s Store) listState() {
	if s.State == s.usualState || s.root() == "" {
		return
	}
	sum := sha256.Sum256([]byte(s.State))
	path := filepath.Join(s.root(), statesDir, hex.EncodeToString(sum[:8]))
	if _, err := os.Stat(path); err != nil {
		_ = safefile.Write(path, []byte(s.State), 0o600) // A data folder that takes no file cannot be pruned either.
	}
}

// states returns the store's state folder, and then the others that exist for its data folder.
func (s Store) states() []string {
	const longestPath = 64 << 10
	others := []string{s.usualState}
	files, _ := os.ReadDir(filepath.Join(s.root(), statesDir))
	for _, f := range files {
		path, _ := safefile.Read(filepath.Join(s.root(), statesDir, f.Name()), longestPath)
		others = append(others, string(path))
	}
	states := []string{s.State}
	for _, other := range others {
		info, err := os.Stat(other)
		known := slices.ContainsFunc(states, func(state string) bool { return safefile.Same(state, other) })
		if err == nil && info.IsDir() && filepath.IsAbs(other) && !known {
			states = append(states, other)
		}
	}
	return states
}
