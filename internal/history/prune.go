package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/history/ondisk"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// A Pruner deletes the conversations that were last updated before a time.
type Pruner struct {
	Catalog catalog.Catalog
	Store   session.Store
	Before  time.Time
	// UsualRoot is taken for the data folder of a name or link that does not say.
	UsualRoot string
}

// A Pruning is what a [Pruner] deletes.
type Pruning struct {
	// Conversations are newest first, and their Bytes count all their files.
	Conversations []catalog.Summary `json:"conversations"`
	// Names and Links lead nowhere, and Locks are as [StrayLocks] lists them.
	Names []string `json:"names"`
	Links []string `json:"links"`
	Locks []string `json:"locks"`
	// Kept are old enough, but stay.
	Kept []Kept `json:"kept"`
}

// A Kept is a conversation with the reason for which it stays.
type Kept struct {
	ID  string `json:"id"`
	Why string `json:"why"`
}

// Plan returns what would go. It changes no file.
func (p Pruner) Plan(ctx context.Context) (Pruning, error) {
	plan := Pruning{Conversations: []catalog.Summary{}, Names: []string{}, Links: []string{}, Locks: StrayLocks(p.Store.Dir), Kept: []Kept{}}
	all, err := p.Catalog.List(ctx, catalog.Filter{Subagents: true})
	if err != nil {
		return plan, err
	}
	refs, err := p.refs()
	if err != nil {
		return plan, fmt.Errorf("cannot tell which conversations are named: %w", err)
	}
	stays := map[string]string{}
	for _, ref := range refs {
		needs, err := p.needs(ref)
		switch {
		case err != nil:
			return plan, fmt.Errorf("cannot tell which conversations are named: %w", err)
		case needs == nil && ref.Name != "":
			plan.Names = append(plan.Names, ref.Name)
		case needs == nil:
			plan.Links = append(plan.Links, ref.ID)
		}
		why := "linked"
		if ref.Name != "" {
			why = "named"
		}
		for _, id := range needs {
			stays[id] = cmp.Or(stays[id], why)
		}
	}
	for _, s := range all {
		switch {
		case !s.Updated.Before(p.Before):
			stays[s.ID] = recent
		case stays[s.ID] == "" && p.inUse(s.ID):
			stays[s.ID] = "in use"
		}
	}
	keepRelatives(all, stays, p.origins)
	for _, s := range all {
		switch stays[s.ID] {
		case recent:
		case "":
			files, err := ondisk.ReadInventory(p.Catalog.Root, s.ID)
			if err != nil {
				return plan, err
			}
			s.Bytes = ondisk.Bytes(files)
			plan.Conversations = append(plan.Conversations, s)
		default:
			plan.Kept = append(plan.Kept, Kept{s.ID, stays[s.ID]})
		}
	}
	return plan, nil
}

const recent = "recent"

// keepRelatives adds to stays what those in it need: a parent and its subagents belong
// together, and a fork may refer to the files of its origins.
func keepRelatives(all []catalog.Summary, stays map[string]string, origins func(catalog.Summary) []string) {
	byID, children := map[string]catalog.Summary{}, map[string][]string{}
	for _, s := range all {
		byID[s.ID], children[s.Parent] = s, append(children[s.Parent], s.ID)
	}
	delete(children, "")
	queue := slices.Sorted(maps.Keys(stays))
	keep := func(why string, ids ...string) {
		for _, id := range ids {
			if id != "" && stays[id] == "" {
				stays[id], queue = why, append(queue, id)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		s, listed := byID[queue[0]]
		keep("subagent", children[queue[0]]...)
		if listed {
			keep("parent", s.Parent)
			keep("forked", origins(s)...)
		}
	}
}

func (p Pruner) origins(s catalog.Summary) []string {
	if s.ForkOf == "" {
		return nil
	}
	db, err := catalog.Open(p.Catalog.Root, s.ID)
	if err != nil {
		return []string{s.ForkOf}
	}
	defer db.Close()
	ids, _ := db.Origins() // Damage leaves the one that is known.
	return append(ids, s.ForkOf)
}

// refs returns the names, and then the links.
func (p Pruner) refs() (refs []session.Ref, err error) {
	names, err := ListNames(p.Store)
	if err != nil {
		return nil, err
	}
	for _, n := range names {
		refs = append(refs, session.Ref{Name: n.Name})
	}
	links, err := os.ReadDir(filepath.Join(p.Store.Dir, "links"))
	if errors.Is(err, fs.ErrNotExist) {
		return refs, nil
	}
	for _, link := range links {
		id, isRecord := strings.CutSuffix(link.Name(), ".json")
		if isRecord && catalog.ValidID(id) {
			refs = append(refs, session.Ref{ID: id})
		}
	}
	return refs, err
}

// needs returns the conversations that a name or link needs, or nil if it is stale: its
// conversation is gone, with no backup and no predecessor to recap.
func (p Pruner) needs(ref session.Ref) ([]string, error) {
	target, err := p.Store.Resolve(ref)
	if err != nil {
		return nil, err
	}
	root := p.Catalog.Root
	if hasPrompt(root, target.ID) {
		return []string{target.ID}, nil
	}
	traits, err := p.Store.Traits(ref)
	if err != nil {
		return nil, err
	}
	backups, err := session.Backups(backupsIn(p.Store.Dir))
	needs := []string{target.ID, target.Previous}
	isThere := func(id string) bool {
		return catalog.Exists(root, id) || slices.ContainsFunc(backups, func(b session.Backup) bool { return b.ID == id })
	}
	files, _ := ondisk.ReadInventory(root, target.ID)
	if len(files) > 0 || slices.ContainsFunc(needs, isThere) || !safefile.Same(cmp.Or(traits.Root, p.UsualRoot), root) {
		return needs, nil
	}
	return nil, err
}

func hasPrompt(root, id string) bool {
	db, err := catalog.Open(root, id)
	if err != nil {
		return false
	}
	defer db.Close()
	for _, err := range db.Recent() {
		return err == nil
	}
	return false
}

// inUse reports whether an agy has a conversation open, or a run is about to resume it.
func (p Pruner) inUse(id string) bool {
	if ondisk.CheckIdle(p.Catalog.Root, id) != nil {
		return true
	}
	if _, err := os.Stat(filepath.Join(p.Store.Dir, "claims-v1")); err != nil {
		return false // Claim would create the file.
	}
	return errors.Is(p.claimed(session.Ref{ID: id}, func() error { return nil }), safefile.ErrBusy)
}

// claimed runs change unless a run has ref.
func (p Pruner) claimed(ref session.Ref, change func() error) error {
	release, err := p.Store.Claim(ref, 0)
	if err != nil {
		return err
	}
	defer release()
	return change()
}

// Apply deletes what plan lists, and returns the part of it that has gone. It spares
// what has come into use since.
func (p Pruner) Apply(ctx context.Context, plan Pruning) (Pruning, error) {
	var errs error
	stays := func(what string, err error) bool {
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s stays: %w", what, err))
		}
		return err != nil
	}
	gone := map[string]bool{}
	plan.Conversations = slices.DeleteFunc(slices.Clone(plan.Conversations), func(s catalog.Summary) bool {
		err := p.claimed(session.Ref{ID: s.ID}, func() error { return p.deleteIfOld(ctx, s.ID) })
		gone[s.ID] = err == nil
		return stays(s.ID, err)
	})
	plan.Names = slices.DeleteFunc(slices.Clone(plan.Names), func(name string) bool {
		return stays(fmt.Sprintf("the name %q", name), p.dropIfStale(session.Ref{Name: name}))
	})
	plan.Links = slices.DeleteFunc(slices.Clone(plan.Links), func(id string) bool {
		return stays("the link from "+id, p.dropIfStale(session.Ref{ID: id}))
	})
	plan.Locks = slices.DeleteFunc(slices.Clone(plan.Locks), func(path string) bool { return stays(path, os.Remove(path)) })
	err := editLatest(p.Catalog.Root, func(latest map[string]string) {
		maps.DeleteFunc(latest, func(_, id string) bool { return gone[id] })
	})
	return plan, errors.Join(errs, err)
}

var errUsedSince = errors.New("a run has just used it")

func (p Pruner) deleteIfOld(ctx context.Context, id string) error {
	newer, err := catalog.Catalog{Root: p.Catalog.Root}.List(ctx, catalog.Filter{ID: id, Since: p.Before, Subagents: true})
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(newer) > 0:
		return errUsedSince
	}
	return deleteConversation(p.Store.Dir, p.Catalog.Root, id)
}

func (p Pruner) dropIfStale(ref session.Ref) error {
	return p.claimed(ref, func() error {
		needs, err := p.needs(ref)
		switch {
		case err != nil:
			return err
		case needs != nil:
			return errUsedSince
		case ref.Name == "":
			return p.Store.Unlink(ref.ID)
		}
		_, err = p.Store.Forget(ref.Name)
		return err
	})
}

// StrayLocks lists the lock files, one for each name and link, that the first release
// kept when it removed their records.
func StrayLocks(state string) []string {
	paths := []string{}
	if state == "" {
		return paths
	}
	for _, folder := range []string{"names", "links"} {
		locks, _ := fs.Glob(os.DirFS(state), folder+"/*.lock")
		for _, lock := range locks {
			path := filepath.Join(state, lock)
			if _, err := os.Stat(strings.TrimSuffix(path, ".lock") + ".json"); errors.Is(err, fs.ErrNotExist) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
