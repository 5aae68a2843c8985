package thread

import (
	"cmp"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/session"
)

// A Selection narrows a [Pruner] to some conversations, with their subagents. The names
// and links of others are then left alone, even if they are stale.
type Selection struct {
	// Workspace, an absolute path, selects those held in this folder or below it.
	Workspace string
	// Matches are selected one by one. A name among them does not keep its conversation,
	// and is dropped with it.
	Matches []Match
}

// hasName reports whether a conversation was selected by this session name. sel may be nil.
func (sel *Selection) hasName(name string) bool {
	return sel != nil && name != "" && slices.ContainsFunc(sel.Matches, func(m Match) bool { return m.Name == name })
}

// selected returns the ids of those in all that the pruner may take.
func (p Pruner) selected(all []catalog.Summary) map[string]bool {
	only := cmp.Or(p.Only, new(Selection))
	resolved, _ := filepath.EvalSymlinks(only.Workspace) // The folder may be gone.
	ids, children, marks := map[string]bool{}, childrenOf(all), p.Store.ledger().marks
	add := func(parent string) {
		for _, id := range familyOf(parent, children) {
			ids[id] = true
		}
	}
	for _, m := range only.Matches {
		add(m.ID)
	}
	for _, s := range all {
		switch {
		case p.Only == nil:
			ids[s.ID] = true
		case only.Workspace != "":
			held := cmp.Or(marks.callerDir(s.ID), s.Workspace)
			if datadir.Within(held, only.Workspace) || datadir.Within(held, resolved) {
				add(s.ID)
			}
		}
	}
	return ids
}

// narrow returns plan as it is for a selection: with the names that go with their
// conversations in place of the stale ones, and with a reason for each match that stays.
func (sel *Selection) narrow(plan Pruning, stays map[string]string) Pruning {
	plan.Names, plan.Links = []string{}, []string{}
	for _, m := range sel.Matches {
		goes := slices.ContainsFunc(plan.Conversations, func(s catalog.Summary) bool { return s.ID == m.ID })
		switch {
		case goes && m.Name != "" && !slices.Contains(plan.Names, m.Name):
			plan.Names = append(plan.Names, m.Name)
		case !goes && !slices.ContainsFunc(plan.Kept, func(k Kept) bool { return k.ID == m.ID }):
			plan.Kept = append(plan.Kept, Kept{m.ID, cmp.Or(stays[m.ID], "unreadable")})
		}
	}
	return plan
}

// dropWith forgets a name if it leads to a conversation that has gone.
func (s Store) dropWith(name string, gone map[string]bool) error {
	return whileHolding([]string{s.State}, []session.Ref{{Name: name}}, func() error {
		id, err := s.Named(name)
		switch {
		case err != nil:
			return err
		case !gone[id]:
			return errUsedSince
		}
		_, err = s.Forget(name)
		return err
	})
}
