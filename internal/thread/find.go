package thread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/text"
)

// A Match is what a person means by a word.
type Match struct {
	ID string
	// Name is set if the word is a session name. Its conversation may be gone.
	Name string
	// Prefix says that the word is only the start of the id.
	Prefix bool
}

// Find returns what word stands for: a conversation's id, a session name, "last", or the
// start of one id, tried in that order. For none of these the error matches [fs.ErrNotExist].
func (s Store) Find(ctx context.Context, word string) (Match, error) {
	switch match, err := s.whole(word); {
	case err != nil || match.ID != "":
		return match, err
	case s.root() == "":
		return Match{}, datadir.NotFoundError("there is no home folder to find agy's conversations in")
	case word == "last":
		return s.findLast(ctx)
	}
	id, err := s.Catalog.Resolve(ctx, word)
	if errors.Is(err, fs.ErrNotExist) {
		return Match{}, s.unknown(word)
	}
	return Match{ID: id, Prefix: id != word}, err
}

// whole returns the stored conversation whose id is word, or else that of the first session
// name in use among prefer and word. The ID is "" if there is none.
func (s Store) whole(word string, prefer ...string) (Match, error) {
	if s.has(word) {
		return Match{ID: word}, nil
	}
	for _, name := range append(prefer, word) {
		if id, err := s.Named(name); id != "" || err != nil {
			return Match{ID: id, Name: name}, err
		}
	}
	return Match{}, nil
}

// FindReadable is [Store.Find], but refuses a name whose conversation is gone.
func (s Store) FindReadable(ctx context.Context, word string) (Match, error) {
	match, err := s.Find(ctx, word)
	if err != nil || match.Name == "" {
		return match, err
	}
	if _, err := s.Catalog.Resolve(ctx, match.ID); errors.Is(err, fs.ErrNotExist) {
		return Match{}, s.gone(match.Name, match.ID)
	}
	return match, nil
}

// Exact returns the id that a whole id or a session name stands for. The conversation need
// not be whole, or there at all.
func (s Store) Exact(word string) (string, error) {
	match, err := s.whole(word)
	id := cmp.Or(match.ID, word)
	if err == nil && !catalog.ValidID(id) {
		err = s.unknown(word)
	}
	return id, err
}

func (s Store) unknown(word string) error {
	var known []string
	names, _ := s.Names() // Those that can be read will do for a hint.
	for _, n := range names {
		known = append(known, n.Name)
	}
	hint := "agy-wrap sessions list shows what there is"
	if near := text.Nearest(word, known); near != "" {
		hint = fmt.Sprintf("did you mean the session %q?", near)
	}
	return datadir.NotFoundError(fmt.Sprintf("no conversation %q in %s; %s", word, s.root(), hint))
}

func (s Store) gone(name, id string) error {
	return datadir.NotFoundError(fmt.Sprintf("conversation %s of the session %q is gone from %s; agy-wrap sessions restore lists the backups, "+
		"and agy-wrap sessions forget frees the name", id, name, s.root()))
}

// findLast returns the newest conversation that has steps and is neither ephemeral nor a delegation's.
func (s Store) findLast(ctx context.Context) (Match, error) {
	for _, limit := range []int{8, 0} { // Listing all is slow, and seldom needed.
		list, err := s.Catalog.List(ctx, catalog.Filter{Limit: limit})
		if err != nil {
			return Match{}, err
		}
		for _, c := range list {
			// One that is no longer listed was an ephemeral run's, which has ended since.
			if c.Steps > 0 && !s.ledger().isListed(c.ID) && s.ledger().marks.isUsers(c.ID) && (c.Source != catalog.SourceDatabase || s.has(c.ID)) {
				return Match{ID: c.ID}, nil
			}
		}
	}
	return Match{}, datadir.NotFoundError("there are no conversations in " + s.root())
}
