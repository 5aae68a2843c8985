// Package catalog reads the conversations that agy has stored, while agy goes
// on writing them. It never changes agy's files and adds none beside them.
//
// A root is agy's data folder, normally ~/.gemini/antigravity-cli. [Open] is
// the cheap way to the end of one conversation. A [Catalog] lists, searches and
// measures all of them, and joins each database with its transcripts, since
// neither is complete.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"agy-wrap/internal/datadir"
)

// A Catalog is the conversations under one root. It keeps nothing between
// calls, so every call sees the files as they are then.
type Catalog struct {
	Root string
	// Warn, if set, hears of each damaged file that a call had to do without.
	// The error matches [ErrIncomplete] if steps may be missing for it.
	Warn func(error)
	// Progress, if set, follows calls that go through many conversations. Like
	// Warn, it is called on the caller's goroutine.
	Progress func(done, total int)
	// RawPrompts makes [Catalog.Read] and [Catalog.Follow] give each prompt as agy
	// stored it, with the blocks of the wrapper and the host.
	RawPrompts bool
	// ContextLimit, unless it is 0, replaces the stored limit in [Catalog.Status]
	// and [Catalog.Window].
	ContextLimit int64
}

// ErrIncomplete matches a warning of a conversation that could not be read whole.
var ErrIncomplete = errors.New("a conversation could not be read whole")

type incomplete struct{ error }

func (e incomplete) Unwrap() error      { return e.error }
func (incomplete) Is(target error) bool { return target == ErrIncomplete }

func (c Catalog) warn(errs ...error) {
	for _, err := range errs {
		if err != nil && c.Warn != nil {
			c.Warn(err)
		}
	}
}

// ValidID reports whether id is safe as one file name on every system. agy's
// ids are UUIDs; letters, digits, '-', '_' and inner dots are accepted.
func ValidID(id string) bool {
	const longest = 128
	if id == "" || len(id) > longest || id[0] == '.' || id[0] == '-' || id[len(id)-1] == '.' {
		return false
	}
	for _, c := range []byte(id) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (c < '0' || c > '9') && c != '-' && c != '_' && c != '.' {
			return false
		}
	}
	return filepath.IsLocal(id) // Not so for NUL and its like on Windows.
}

// Exists reports whether the conversation has a database, which agy needs to
// resume it.
func Exists(root, id string) bool {
	if !ValidID(id) {
		return false
	}
	_, err := datadir.Regular(datadir.Database(root, id))
	return err == nil
}

// Resolve returns the id that ref stands for: a whole id, a prefix of exactly
// one, or "last" for the newest conversation that has steps and is no subagent.
// If there is none, the error matches [fs.ErrNotExist].
func (c Catalog) Resolve(ctx context.Context, ref string) (string, error) {
	if _, err := c.entry(ref); err == nil {
		return ref, nil
	}
	if ref == "last" {
		newest, err := c.list(ctx, Filter{Limit: 1}, func(s Summary) bool { return s.Steps > 0 })
		if err != nil {
			return "", err
		} else if len(newest) == 0 {
			return "", datadir.NotFoundError("there are no conversations in " + c.Root)
		}
		return newest[0].ID, nil
	}
	entries, err := c.entries()
	if err != nil {
		return "", err
	}
	var ids []string
	for _, e := range entries {
		if ref != "" && strings.HasPrefix(strings.ToLower(e.id), strings.ToLower(ref)) {
			ids = append(ids, e.id)
		}
	}
	switch len(ids) {
	case 0:
		return "", c.notFound(ref)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%q starts %d conversation ids, such as %s and %s; give more of it", ref, len(ids), ids[0], ids[1])
}

func (c Catalog) notFound(ref string) error {
	return datadir.NotFoundError(fmt.Sprintf("no conversation %q in %s", ref, c.Root))
}
