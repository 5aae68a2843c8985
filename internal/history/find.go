package history

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/session"
)

// ErrShortPrefix reports the start of an id that is too short for [Find].
var ErrShortPrefix = errors.New("give eight characters or more")

// Find returns what a person means by word: a conversation's id, a session name, "last",
// or the start of one id, tried in that order. Any other word comes back as an ID.
func Find(names session.Store, root, word string) (session.Ref, error) {
	const shortestPrefix, uuid = 8, 36
	asID := session.Ref{ID: word}
	if root == "" || catalog.Exists(root, word) {
		return asID, nil
	}
	named, err := names.Lookup(word)
	if err != nil || named != "" {
		return session.Ref{Name: word}, err
	}
	if word == "last" {
		return findLast(Ledger{names.Dir}, root)
	}
	if len(word) >= uuid {
		return asID, nil
	}
	id, err := catalog.Catalog{Root: root}.Resolve(context.Background(), word)
	switch {
	case errors.Is(err, fs.ErrNotExist) || id == word:
		return asID, nil
	case len(word) < shortestPrefix:
		return asID, fmt.Errorf("%q is no session name, and only the start of a conversation's id; %w", word, ErrShortPrefix)
	}
	return session.Ref{ID: id}, err
}

// findLast returns the newest conversation that has steps and is there to stay.
func findLast(ledger Ledger, root string) (session.Ref, error) {
	for _, limit := range []int{8, 0} { // Listing all is slow, and seldom needed.
		list, err := catalog.Catalog{Root: root}.List(context.Background(), catalog.Filter{Limit: limit})
		if err != nil {
			return session.Ref{}, err
		}
		doomed := ledger.Doomed()
		for _, s := range list {
			if s.Steps > 0 && !slices.Contains(doomed, s.ID) {
				return session.Ref{ID: s.ID}, nil
			}
		}
	}
	return session.Ref{}, fmt.Errorf("there are no conversations in %s", root)
}

// A Name is a session name with all that it stands for.
type Name struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	session.Traits
}

// ListNames returns the names in order. Those that cannot be read are left out, and
// reported in the error.
func ListNames(store session.Store) ([]Name, error) {
	ids, err := store.Names()
	names := []Name{}
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		traits, _ := store.Traits(session.Ref{Name: name}) // Names has just read it.
		names = append(names, Name{name, ids[name], traits})
	}
	return names, err
}
