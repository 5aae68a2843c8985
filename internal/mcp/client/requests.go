package client

import (
	"context"
	"encoding/json"
	"fmt"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

const (
	maxEntries = 10000
	maxPages   = 10000
)

// Request returns the result as the server wrote it, after passing each report of
// its progress on. A request that the server may have seen is not sent again.
// When ctx ends first, the server is told to stop.
func (c *Client) Request(ctx context.Context, method string, params rawjson.Object, progress func(rawjson.Object)) (result json.RawMessage, err error) {
	if token := wire.ProgressToken(params); token != nil {
		stop := c.watchProgress(token, func(report rawjson.Object) { progress(report.With("progressToken", token)) })
		defer stop()
	}
	err = c.withLink(ctx, false, func(l *link) error {
		if l.used.CompareAndSwap(false, true) {
			c.noteChange() // A server that has restarted may have other tools.
		}
		result, err = l.send(ctx, method, params)
		return err
	})
	return result, err
}

// List returns the entries on all pages of a list, the first of each key. For a
// server without tools, the list of them is empty.
func (c *Client) List(ctx context.Context, kind Listing) (entries []rawjson.Object, err error) {
	err = c.withLink(ctx, true, func(l *link) (err error) {
		if kind != Tools || c.hello.Load().Capabilities.Tools != nil {
			entries, err = l.listPages(ctx, kind)
		}
		if kind == Tools && err == nil {
			l.used.Store(true)
			c.marked.Store(new(findMarkedSchemas(entries)))
		}
		return err
	})
	return entries, err
}

// listPages keeps to one link, since a cursor is good only in its session.
func (l *link) listPages(ctx context.Context, kind Listing) ([]rawjson.Object, error) {
	var entries []rawjson.Object
	var params rawjson.Object
	seen := make(map[string]bool)
	size := 0
	for range maxPages {
		result, err := l.send(ctx, kind.Method, params)
		if err != nil {
			return nil, err
		}
		page, cursor, err := kind.parsePage(result)
		if err != nil {
			return nil, err
		}
		before := len(entries)
		for _, raw := range page {
			entry := rawjson.ParseObject(raw)
			key := entry.Text(kind.Key)
			if key != "" && !seen[key] {
				seen[key] = true
				entries = append(entries, entry)
			}
		}
		size += len(result)
		if len(entries) > maxEntries || size > wire.MaxMessage {
			return nil, fmt.Errorf("its list is longer than the limit of %d %s or %d bytes", maxEntries, kind.Member, wire.MaxMessage)
		}
		// Older servers write an empty cursor for none.
		last := cursor == nil || (*cursor == "" && l.protocol != stateless)
		// A cursor is opaque and may repeat, but not for a page with nothing new.
		if last || (params != nil && *cursor == params.Text("cursor") && len(entries) == before) {
			return entries, nil
		}
		params = params.With("cursor", *cursor)
	}
	return nil, fmt.Errorf("its list is longer than the limit of %d pages", maxPages)
}

// parsePage returns the entries in a result, and the next page's cursor or nil.
func (kind Listing) parsePage(result json.RawMessage) (entries []json.RawMessage, cursor *string, err error) {
	if err := rawjson.CheckItems(result); err != nil {
		return nil, nil, err
	}
	page := rawjson.ParseObject(result)
	if err := json.Unmarshal(page.Get(kind.Member), &entries); err != nil {
		return nil, nil, fmt.Errorf("its answer holds no list of %s", kind.Member)
	}
	if json.Unmarshal(page.Get("nextCursor"), &cursor) != nil {
		cursor = nil
	}
	return entries, cursor, nil
}
