package cli

import (
	"cmp"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/history"
	"agy-wrap/internal/safefile"
)

type sessionsNamesCmd struct{}

func (sessionsNamesCmd) Run(a *app, sessions *sessionsCmd) error {
	return sessions.browse(a, func(b *browser) error {
		names := b.names()
		var rows [][]string
		if !b.json {
			for _, n := range names {
				rows = append(rows, []string{n.Name, b.shortID(n.ID), b.lastUse(n), strings.TrimSpace(n.Model + " " + n.Effort), b.shortPath(n.Dir)})
			}
		}
		return b.report(names, "No session names.", []view.Column{
			{Title: "NAME", Min: 16},
			{Title: "ID", Style: view.Cyan},
			{Title: "UPDATED", Drop: 1},
			{Title: "MODEL", Min: 20, Drop: 2},
			{Title: "FOLDER", Style: view.Dim, Min: 12, KeepEnd: true, Drop: 3},
		}, rows)
	})
}

// names returns the session names that can be read, and warns of the others.
func (b *browser) names() []history.Name {
	names, err := history.ListNames(history.Names(b.env))
	if err != nil {
		b.catalog.Warn(err)
	}
	return names
}

// lastUse says when a name's conversation was updated, or why that is unknown.
func (b *browser) lastUse(n history.Name) string {
	found, _ := catalog.Catalog{Root: b.catalog.Root}.List(b.ctx, catalog.Filter{ID: n.ID, Subagents: true})
	root := cmp.Or(n.Root, b.catalog.Root)
	switch {
	case len(found) > 0:
		return view.Ago(found[0].Updated, time.Now())
	case root != b.catalog.Root && !safefile.Same(root, b.catalog.Root):
		return "elsewhere"
	}
	return "gone"
}
