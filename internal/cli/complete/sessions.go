package complete

import (
	"context"
	"maps"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/history"
)

// offerConversations offers the latest ids, or as many as a Tab can wait for.
func (l commandLine) offerConversations() offer {
	const latest, patience = 50, 2 * time.Second
	o := offerOf()
	root := agy.FindHome(l.Env, l.args).Data
	if root == "" {
		return o
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	list, _ := catalog.Catalog{Root: root}.List(ctx, catalog.Filter{Limit: latest})
	for _, c := range list {
		o.add(c.ID, c.Title)
	}
	return o
}

func (l commandLine) offerSessionNames() offer {
	names, _ := history.Names(l.Env).Names()
	o := offerOf()
	for _, name := range slices.Sorted(maps.Keys(names)) {
		o.add(name, "session")
	}
	return o
}
