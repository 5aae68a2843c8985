package thread

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// A Pruner deletes the conversations that were last updated before a time.
type Pruner struct {
	Store  Store
	Before time.Time
	// UsualRoot is taken for the data folder of a name or link that does not say.
	UsualRoot string
	// Only is nil for all the conversations of the store.
	Only *Selection
}

// A Pruning is what a [Pruner] deletes.
type Pruning struct {
	Before time.Time `json:"before"`
	// Conversations are newest first, and their Bytes count all their files.
	Conversations []catalog.Summary `json:"conversations"`
	// Names and Links lead nowhere once those have gone.
	Names []string `json:"names"`
	Links []string `json:"links"`
	// Kept are old enough, but are not deleted.
	Kept []Kept `json:"kept"`
	// KnowsNames is false if no session name was found at all.
	KnowsNames bool `json:"-"`

	planned time.Time
}

// A Kept is a conversation with the reason for which it stays.
type Kept struct {
	ID  string `json:"id"`
	Why string `json:"why"`
}

// Plan returns what would go. It changes no file.
func (p Pruner) Plan(ctx context.Context) (Pruning, error) {
	plan := Pruning{Before: p.Before.UTC(), Conversations: []catalog.Summary{}, Kept: []Kept{}, planned: time.Now()}
	all, err := p.Store.Catalog.List(ctx, catalog.Filter{Subagents: true})
	if err != nil {
		return plan, err
	}
	states, selected, others := p.Store.states(), p.selected(all), map[string]bool{}
	for _, s := range all {
		others[s.ID] = !selected[s.ID]
	}
	found, err := p.readRefs(states, others)
	if err != nil {
		return plan, fmt.Errorf("cannot tell which conversations are named: %w", err)
	}
	plan.Names, plan.Links, plan.KnowsNames = found.staleNames, found.staleLinks, found.anyName
	stays := found.needed
	for _, s := range all {
		switch {
		case !selected[s.ID]:
			stays[s.ID] = unselected
		case !p.isOld(s):
			stays[s.ID] = recent
		case stays[s.ID] == "" && (ondisk.CheckIdle(p.Store.root(), s.ID) != nil || isHeld(states, s.ID)):
			stays[s.ID] = "in use"
		}
	}
	keepRelatives(all, stays, p.origins)
	for _, s := range all {
		switch stays[s.ID] {
		case recent, unselected:
		case "":
			files, err := ondisk.ReadInventory(p.Store.root(), s.ID)
			if err != nil {
				return plan, err
			}
			s.Bytes = ondisk.Bytes(files)
			plan.Conversations = append(plan.Conversations, s)
		default:
			plan.Kept = append(plan.Kept, Kept{s.ID, stays[s.ID]})
		}
	}
	if p.Only != nil {
		plan = p.Only.narrow(plan, stays)
	}
	return plan, nil
}

// isOld goes by the last step. Where that has no time, or one from a clock that was not
// set, it goes by the files, and where those have none either the conversation stays.
func (p Pruner) isOld(s catalog.Summary) bool {
	const earliestYear = 2000
	updated := s.Updated
	// A listing gives a conversation without a usable time that of its start.
	if !updated.After(s.Created) || updated.Year() < earliestYear {
		if written := lastWritten(p.Store.root(), s.ID); written.After(updated) {
			updated = written
		}
	}
	return updated.Year() >= earliestYear && updated.Before(p.Before)
}

// These stay without being reported.
const recent, unselected = "recent", "unselected"

// keepRelatives adds to stays what those in it need: a parent and its subagents belong
// together, and a fork may refer to the files of its origins.
func keepRelatives(all []catalog.Summary, stays map[string]string, origins func(catalog.Summary) []string) {
	summaries, children := map[string]catalog.Summary{}, childrenOf(all)
	for _, s := range all {
		summaries[s.ID] = s
	}
	queue := slices.Sorted(maps.Keys(stays))
	keep := func(why string, ids ...string) {
		for _, id := range ids {
			if id != "" && stays[id] == "" {
				stays[id], queue = why, append(queue, id)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		s, listed := summaries[queue[0]]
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
	db, err := catalog.Open(p.Store.root(), s.ID)
	if err != nil {
		return []string{s.ForkOf}
	}
	defer db.Close()
	ids, _ := db.Origins() // Damage leaves the one that is known.
	return append(ids, s.ForkOf)
}

// Apply deletes what plan lists, and returns the part of it that has gone. It spares what
// has come into use since, and stops when ctx ends. progress counts conversations.
func (p Pruner) Apply(ctx context.Context, plan Pruning, progress func(done, total int)) (Pruning, error) {
	var errs error
	stays := func(what string, remove func() error) bool {
		if ctx.Err() != nil {
			return true
		}
		err := remove()
		if err != nil {
			errs = errors.Join(errs, fmt.Errorf("%s stays: %w", what, err))
		}
		return err != nil
	}
	gone, done := map[string]bool{}, 0
	for _, family := range familiesIn(plan.Conversations) {
		stayed := stays(family[0], func() error {
			return p.Store.deleteFamily(family, nil, func() error { return p.checkStillOld(context.WithoutCancel(ctx), family, plan.planned) })
		})
		for _, id := range family {
			gone[id] = !stayed
		}
		done += len(family)
		progress(done, len(plan.Conversations))
	}
	backedUp := backedUpIn(p.Store.states())
	stale := func(what string, ref session.Ref) bool {
		if p.Only.hasName(ref.Name) {
			return stays(what, func() error { return p.Store.dropWith(ref.Name, gone) })
		}
		return stays(what, func() error { return p.dropIfStale(ref, backedUp) })
	}
	plan.Conversations = slices.DeleteFunc(slices.Clone(plan.Conversations), func(s catalog.Summary) bool { return !gone[s.ID] })
	plan.Names = slices.DeleteFunc(slices.Clone(plan.Names), func(name string) bool { return stale(fmt.Sprintf("the name %q", name), session.Ref{Name: name}) })
	plan.Links = slices.DeleteFunc(slices.Clone(plan.Links), func(id string) bool { return stale("the link from "+id, session.Ref{ID: id}) })
	return plan, errors.Join(errs, datadir.EditLatest(p.Store.root(), func(latest map[string]string) {
		maps.DeleteFunc(latest, func(_, id string) bool { return gone[id] })
	}))
}

// familiesIn groups conversations with their subagents, each parent first.
func familiesIn(all []catalog.Summary) (families [][]string) {
	children, listed, grouped := childrenOf(all), map[string]bool{}, map[string]bool{}
	for _, s := range all {
		listed[s.ID] = true
	}
	// The second pass is for parents that damage has made each other's subagents.
	for _, rootsOnly := range []bool{true, false} {
		for _, s := range all {
			if grouped[s.ID] || (rootsOnly && listed[s.Parent]) {
				continue
			}
			family := slices.DeleteFunc(familyOf(s.ID, children), func(id string) bool { return grouped[id] })
			for _, id := range family {
				grouped[id] = true
			}
			families = append(families, family)
		}
	}
	return families
}

var errUsedSince = errors.New("a run has just used it")

// checkStillOld reads again those of ids whose files may have changed since planned.
func (p Pruner) checkStillOld(ctx context.Context, ids []string, planned time.Time) error {
	const coarsestClock = 2 * time.Second // FAT's
	for _, id := range ids {
		if lastWritten(p.Store.root(), id).Add(coarsestClock).Before(planned) {
			continue
		}
		now, err := catalog.Catalog{Root: p.Store.root()}.List(ctx, catalog.Filter{ID: id, Subagents: true})
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		case len(now) > 0 && !p.isOld(now[0]):
			return errUsedSince
		}
	}
	return nil
}
