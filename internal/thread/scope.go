package thread

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// MaxScopedName limits a session name in a [Scope], leaving room for what that adds.
const MaxScopedName = 4000

// A Scope is the part of a store that the MCP server in the folder Dir shows to its host.
// A conversation outside it gets the same error as one that does not exist.
type Scope struct {
	Store Store
	// EmptyDir is where agy starts in place of Dir, to avoid that folder's hooks.
	Dir, EmptyDir, Home string
	// AllFolders takes in the conversations of other folders too.
	AllFolders bool
}

// SessionName returns the name under which a host's session is stored. It is neither one
// of the user's, nor that of a server in another folder.
func (s Scope) SessionName(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("serve/%.8x/%s", sha256.Sum256([]byte(s.Dir)), name)
}

// reaches reports whether a server in dir may show a conversation that was held in the
// folder held, which is "" if unknown. Some hosts start their servers in the home folder
// or above it, where the folders below are not one project.
func reaches(dir, home, held string) bool {
	return safefile.Same(held, dir) || (safefile.Within(held, dir) && !safefile.Within(home, dir))
}

// List returns the conversations in the scope that f chooses, whatever f's limit.
func (s Scope) List(ctx context.Context, f catalog.Filter) ([]catalog.Summary, error) {
	all, err := s.Store.List(ctx, catalog.Filter{ID: f.ID, Subagents: f.Subagents})
	list, marks := []catalog.Summary{}, s.Store.ledger().marks
	for _, one := range all {
		if safefile.Same(one.Workspace, s.EmptyDir) {
			one.Workspace = s.Dir
		}
		one.Workspace = cmp.Or(marks.callerDir(one.ID), marks.callerDir(one.Parent), one.Workspace)
		asked := f.Workspace == "" || safefile.Within(one.Workspace, f.Workspace)
		if asked && (s.AllFolders || reaches(s.Dir, s.Home, one.Workspace)) {
			list = append(list, one)
		}
	}
	return list, err
}

// Outside returns the ids of the conversations that are known to be another folder's.
func (s Scope) Outside(ctx context.Context) (ids []string) {
	whole := s
	whole.AllFolders = true
	all, _ := whole.List(ctx, catalog.Filter{Subagents: true}) // What cannot be read is not known.
	for _, one := range all {
		if !s.AllFolders && one.Workspace != "" && !reaches(s.Dir, s.Home, one.Workspace) {
			ids = append(ids, one.ID)
		}
	}
	return ids
}

// exact returns what a whole id or a session name stands for, if anything. The server's
// own sessions come before the user's.
func (s Scope) exact(word string) (Match, error) {
	if len(word) > MaxScopedName {
		return s.Store.whole(word)
	}
	return s.Store.whole(word, s.SessionName(word))
}

// Find is [Store.Find] within the scope, where "last" may be a delegation.
func (s Scope) Find(ctx context.Context, word string) (string, error) {
	match, err := s.exact(word)
	if err != nil {
		return "", err
	}
	isLast := match.ID == "" && word == "last"
	list, err := s.List(ctx, catalog.Filter{ID: match.ID, Subagents: !isLast})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	list = slices.DeleteFunc(list, func(c catalog.Summary) bool {
		if isLast {
			return c.Steps == 0
		}
		return !strings.HasPrefix(c.ID, cmp.Or(match.ID, word))
	})
	switch {
	case len(list) == 0:
		return "", fmt.Errorf("no conversation %q%s; list_conversations shows what there is", word, s.where())
	case len(list) > 1 && !isLast:
		return "", fmt.Errorf("the ids of %d conversations start with %q; give more of one", len(list), word)
	}
	return list[0].ID, nil
}

// Reset moves the conversation with a whole id or a session name to a backup. It takes no
// prefix and no "last", which could mean another conversation by the time a call arrives.
func (s Scope) Reset(ctx context.Context, word string) (session.Backup, error) {
	unknown := fmt.Errorf("no conversation%s has the id or session name %q; give a whole id from list_conversations", s.where(), word)
	match, err := s.exact(word)
	id := cmp.Or(match.ID, word)
	if err != nil || !catalog.ValidID(id) {
		return session.Backup{}, cmp.Or(err, unknown)
	}
	if !s.AllFolders {
		shown, _ := s.List(ctx, catalog.Filter{ID: id, Subagents: true}) // What cannot be read is not shown.
		if !slices.ContainsFunc(shown, func(c catalog.Summary) bool { return c.ID == id }) {
			return session.Backup{}, unknown
		}
	}
	backup, err := Backups{s.Store}.Reset(id)
	if errors.Is(err, fs.ErrNotExist) {
		err = unknown
	}
	return backup, err
}

// where words the scope for an error.
func (s Scope) where() string {
	if s.AllFolders {
		return ""
	}
	return " in the server's folder"
}
