package cli

import (
	"cmp"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/view"
)

type sessionsNamesCmd struct{}

func (sessionsNamesCmd) Run(b *browser) error {
	return reportList(b, b.names(), "No session names.", []view.Column{
		{Title: "NAME", Min: 16},
		{Title: "ID", Style: view.Cyan},
		{Title: "UPDATED", Drop: 1},
		{Title: "MODEL", Min: 20, Drop: 2},
		{Title: "FOLDER", Style: view.Dim, Min: 12, KeepEnd: true, Drop: 3},
	}, func(n thread.Name) []string {
		return []string{n.Name, b.shortID(n.ID), b.lastUse(n), strings.TrimSpace(n.Model + " " + n.Effort), b.shortPath(n.Dir)}
	})
}

// names returns the session names that can be read, and warns of the others.
func (b *browser) names() []thread.Name {
	names, err := b.threads.Names()
	if err != nil {
		b.catalog.Warn(err)
	}
	return names
}

// lastUse says when a name's conversation was updated, or why that is unknown.
func (b *browser) lastUse(n thread.Name) string {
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
