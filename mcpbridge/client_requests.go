package mcpbridge

import (
	"context"
	"encoding/json"
	"fmt"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

const (
	methodListTools     = "tools/list"
	methodCall          = "tools/call"
	methodListResources = "resources/list"
	methodListTemplates = "resources/templates/list"
	methodRead          = "resources/read"
	methodProgress      = "notifications/progress"

	maxEntries = 10000
	maxPages   = 10000
)

// A listing is one of a server's lists: the method that asks for it, the member of
// the result that holds it, and the member that tells its entries apart.
type listing struct{ method, member, key string }

var (
	toolList     = listing{methodListTools, "tools", "name"}
	resourceList = listing{methodListResources, "resources", "uri"}
	templateList = listing{methodListTemplates, "resourceTemplates", "uriTemplate"}
)

// result returns entries as a list of one page.
func (kind listing) result(entries []json.RawMessage) *rawResult {
	return &rawResult{RawMessage: rawjson.Object{}.With(kind.member, rawjson.Array(entries)).JSON()}
}

// request returns the server's result, or its error as a [serverError]. A request
// that the server may have seen is not sent again. When ctx ends first, the server
// is told to stop.
func (c *client) request(ctx context.Context, method string, params rawjson.Object) (result json.RawMessage, err error) {
	err = c.withLink(ctx, false, func(l *link) error {
		if l.used.CompareAndSwap(false, true) {
			c.noteChange() // A server that has restarted may have other tools.
		}
		result, err = l.send(ctx, method, params)
		return err
	})
	return result, err
}

// listTools connects even to a server that has only resources.
func (c *client) listTools(ctx context.Context) (tools []rawjson.Object, err error) {
	err = c.withLink(ctx, true, func(l *link) (err error) {
		if c.offers().Tools != nil {
			tools, err = l.listPages(ctx, toolList)
		}
		l.used.CompareAndSwap(false, err == nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.marked.Store(new(findMarkedSchemas(tools)))
	return tools, nil
}

func (c *client) list(ctx context.Context, kind listing) (entries []rawjson.Object, err error) {
	err = c.withLink(ctx, true, func(l *link) error {
		entries, err = l.listPages(ctx, kind)
		return err
	})
	return entries, err
}

// listPages returns the entries on all pages, the first of each key. It keeps to
// one link, since a cursor is good only in its session.
func (l *link) listPages(ctx context.Context, kind listing) ([]rawjson.Object, error) {
	var entries []rawjson.Object
	var params rawjson.Object
	seen := make(map[string]bool)
	size := 0
	for range maxPages {
		result, err := l.send(ctx, kind.method, params)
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
			key := entry.Text(kind.key)
			if key != "" && !seen[key] {
				seen[key] = true
				entries = append(entries, entry)
			}
		}
		size += len(result)
		if len(entries) > maxEntries || size > wire.MaxMessage {
			return nil, fmt.Errorf("its list is longer than the limit of %d %s or %d bytes", maxEntries, kind.member, wire.MaxMessage)
		}
		// A cursor is opaque and may repeat, but not for a page with nothing new.
		if cursor == "" || (cursor == params.Text("cursor") && len(entries) == before) {
			return entries, nil
		}
		params = params.With("cursor", cursor)
	}
	return nil, fmt.Errorf("its list is longer than the limit of %d pages", maxPages)
}

// parsePage returns the entries in a result, and the next page's cursor.
func (kind listing) parsePage(result json.RawMessage) (entries []json.RawMessage, cursor string, err error) {
	if err := rawjson.CheckItems(result); err != nil {
		return nil, "", err
	}
	page := rawjson.ParseObject(result)
	if err := json.Unmarshal(page.Get(kind.member), &entries); err != nil {
		return nil, "", fmt.Errorf("its answer holds no list of %s", kind.member)
	}
	return entries, page.Text("nextCursor"), nil
}
