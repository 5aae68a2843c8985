package openclaw

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/text"
)

const (
	maxPage      = 500
	maxItemBytes = 64 << 10
	maxPageBytes = 4 << 20
)

// A Query is what the plugin's sidebar and tools ask about conversations.
type Query struct {
	ID     string `json:"id"`
	Search string `json:"search"`
	Limit  int    `json:"limit"`
	// Cursor is the NextCursor of the page before, or "".
	Cursor string `json:"cursor"`
}

// span returns the position that the cursor names, or else start, and the size of a page.
func (q Query) span(start, usual int) (at, size int, err error) {
	if q.Limit < 0 {
		return 0, 0, fmt.Errorf("the limit %d is negative", q.Limit)
	}
	at, err = strconv.Atoi(cmp.Or(q.Cursor, strconv.Itoa(start)))
	if err != nil || at < 0 {
		return 0, 0, fmt.Errorf("%.40q is no cursor; give the nextCursor of a page", q.Cursor)
	}
	return at, min(cmp.Or(q.Limit, usual), maxPage), nil
}

// A SessionPage is part of the list of conversations, newest first.
type SessionPage struct {
	Sessions   []session `json:"sessions"`
	NextCursor string    `json:"nextCursor,omitempty"`
}

type session struct {
	ID          string `json:"threadId"`
	Name        string `json:"name,omitempty"`
	Dir         string `json:"cwd,omitempty"`
	Status      string `json:"status"`
	Created     int64  `json:"createdAt,omitempty"`
	Updated     int64  `json:"updatedAt,omitempty"`
	Archived    bool   `json:"archived"`
	CanContinue bool   `json:"canContinue"`
	CanArchive  bool   `json:"canArchive"`
}

// List returns the conversations whose title, id or workspace holds q.Search.
func (q Query) List(ctx context.Context, c catalog.Catalog) (SessionPage, error) {
	from, size, err := q.span(0, 20)
	if err != nil {
		return SessionPage{}, err
	}
	var filter catalog.Filter
	if q.Search == "" {
		filter.Limit = from + size + 1
	}
	all, err := c.List(ctx, filter)
	all = slices.DeleteFunc(all, func(s catalog.Summary) bool {
		return !strings.Contains(strings.ToLower(s.Title+"\n"+s.ID+"\n"+s.Workspace), strings.ToLower(q.Search))
	})
	all = all[min(from, len(all)):]
	page := SessionPage{Sessions: []session{}}
	if len(all) > size {
		all, page.NextCursor = all[:size], strconv.Itoa(from+size)
	}
	for _, s := range all {
		page.Sessions = append(page.Sessions, session{
			ID: s.ID, Name: s.Title, Dir: s.Workspace, Status: "stored", CanContinue: s.Source != catalog.SourceEncrypted,
			Created: max(s.Created.UnixMilli(), 0), Updated: max(s.Updated.UnixMilli(), 0),
		})
	}
	return page, err
}

// An ItemPage is part of a conversation, newest first.
type ItemPage struct {
	ID         string `json:"threadId"`
	Items      []item `json:"items"`
	NextCursor string `json:"nextCursor,omitempty"`
}

type item struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Text      string    `json:"text"`
	Time      time.Time `json:"timestamp,omitzero"`
	Truncated bool      `json:"truncated,omitempty"`
}

// Read returns the items of the conversation q.ID. A cursor counts from its start, so
// that pages do not shift when it grows.
func (q Query) Read(ctx context.Context, c catalog.Catalog) (ItemPage, error) {
	id, err := c.Resolve(ctx, q.ID)
	if err != nil {
		return ItemPage{}, err
	}
	t, err := c.Read(id)
	if err != nil {
		return ItemPage{}, err
	}
	all := items(t)
	left, size, err := q.span(len(all), 200)
	if err != nil {
		return ItemPage{}, err
	}
	page := ItemPage{ID: t.ID, Items: []item{}}
	left = min(left, len(all))
	for bytes := 0; left > 0 && len(page.Items) < size && bytes < maxPageBytes; left-- {
		page.Items = append(page.Items, all[left-1])
		bytes += len(all[left-1].Text)
	}
	if left > 0 {
		page.NextCursor = strconv.Itoa(left)
	}
	return page, nil
}

func items(t catalog.Transcript) (all []item) {
	types := map[catalog.Role]string{catalog.RoleUser: "userMessage", catalog.RoleAssistant: "agentMessage", catalog.RoleThinking: "reasoning"}
	for _, stored := range t.Items {
		add := func(kind, s string) {
			all = append(all, item{strconv.Itoa(len(all)), kind, text.Head(s, maxItemBytes), stored.Time.UTC(), len(s) > maxItemBytes})
		}
		if stored.Tool == nil {
			add(cmp.Or(types[stored.Role], "other"), stored.Text)
			continue
		}
		add("toolCall", stored.Tool.Name+" "+string(stored.Tool.Args))
		if stored.Tool.Output != "" {
			add("toolResult", stored.Tool.Output)
		}
	}
	return all
}

// An Opening is what a chat needs to go on from a conversation.
type Opening struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Model string `json:"model"`
}

// Open returns the opening for the conversation q.ID, with one of models.
func (q Query) Open(ctx context.Context, c catalog.Catalog, models ModelList) (Opening, error) {
	id, err := c.Resolve(ctx, q.ID)
	if err != nil {
		return Opening{}, err
	}
	t, err := c.ReadEnd(id, 1) // Only its summary is needed.
	if err != nil {
		return Opening{}, err
	}
	var model string
	if db, err := catalog.Open(c.Root, t.ID); err == nil {
		model, _ = db.Model() // Without it, the suggested model serves.
		_ = db.Close()
	}
	return Opening{ID: t.ID, Name: t.Title, Model: models.familyOf(model)}, nil
}
