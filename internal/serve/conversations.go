package serve

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/thread"
	"agy-wrap/session"
)

func (s *server) catalog(p *progress) catalog.Catalog {
	return catalog.Catalog{Root: s.Root, Warn: s.Warn, Progress: p.count}
}

// scope returns what the host may see of c.
func (s *server) scope(c catalog.Catalog) thread.Scope {
	store := thread.NewStore(s.Env, s.Root)
	store.Catalog = c
	empty := workspace.EmptyFolder(s.Dir, s.Env.StateDir(), s.Env.CacheDir())
	return thread.Scope{Store: store, Dir: s.Dir, EmptyDir: empty, Home: s.Env.Home(), AllFolders: s.AllFolders}
}

// resolve returns the id of the conversation that ref names, by default the last.
func (s *server) resolve(ctx context.Context, p *progress, ref string) (string, error) {
	if err := fits("conversation", ref, maxName); err != nil {
		return "", err
	}
	return s.scope(s.catalog(p)).Find(ctx, cmp.Or(ref, "last"))
}

// Gaps is the part of a result that says what it may lack.
type Gaps struct {
	Unreadable []string `json:"unreadable,omitempty" jsonschema:"up to 10 damaged files; if there are any, the result is incomplete"`
}

// noting returns c, which also notes in g what it cannot read.
func (g *Gaps) noting(c catalog.Catalog) catalog.Catalog {
	warn := c.Warn
	c.Warn = func(err error) {
		warn(err)
		if errors.Is(err, catalog.ErrIncomplete) {
			g.Unreadable = append(g.Unreadable, text.Head(err.Error(), maxFault))
		}
	}
	return c
}

// within returns the first gaps of a walk through all conversations, but none of a
// conversation that is known to lie outside the scope.
func (g Gaps) within(ctx context.Context, scope thread.Scope) Gaps {
	const most = 10
	if len(g.Unreadable) > 0 {
		outside := scope.Outside(ctx)
		g.Unreadable = slices.DeleteFunc(g.Unreadable, func(fault string) bool {
			return slices.ContainsFunc(outside, func(id string) bool { return strings.Contains(fault, id) })
		})
	}
	return Gaps{g.Unreadable[:min(most, len(g.Unreadable))]}
}

type filterInput struct {
	Workspace string `json:"workspace,omitempty" jsonschema:"only conversations held in this folder or below it"`
	Limit     int    `json:"limit,omitempty" jsonschema:"the most results; 20 by default, at most 100"`
}

func (in filterInput) filter(env environ.Env) (f catalog.Filter, limit int, err error) {
	limit, err = bounded("limit", in.Limit, 20, 100)
	if err := cmp.Or(err, fits("workspace", in.Workspace, maxName)); err != nil {
		return f, 0, err
	}
	if in.Workspace != "" {
		f.Workspace, err = filepath.Abs(env.ExpandHome(in.Workspace))
	}
	return f, limit, err
}

type listInput struct {
	filterInput
	Offset int `json:"offset,omitempty" jsonschema:"how many conversations to skip"`
}

type listOutput struct {
	Conversations []catalog.Summary `json:"conversations"`
	More          bool              `json:"more" jsonschema:"whether the limit left some out"`
	Gaps
}

func (s *server) list(ctx context.Context, p *progress, in listInput) (listOutput, error) {
	f, limit, err := in.filter(s.Env)
	offset, offsetErr := bounded("offset", in.Offset, 0, 1_000_000)
	if err := cmp.Or(err, offsetErr); err != nil {
		return listOutput{}, err
	}
	var gaps Gaps
	list, err := s.scope(gaps.noting(s.catalog(p))).List(ctx, f)
	list = list[min(offset, len(list)):]
	return listOutput{Conversations: list[:min(limit, len(list))], More: len(list) > limit, Gaps: gaps.within(ctx, s.scope(catalog.Catalog{Root: s.Root}))}, err
}

type searchInput struct {
	Query        string `json:"query" jsonschema:"the exact text to find, in any case; at most 2000 bytes"`
	Conversation string `json:"conversation,omitempty" jsonschema:"search only this one: an id, the start of one, a session name, or last"`
	filterInput
}

type searchOutput struct {
	Matches []catalog.Match `json:"matches"`
	More    bool            `json:"more" jsonschema:"whether the limit left some out"`
	Gaps
}

func (s *server) search(ctx context.Context, p *progress, in searchInput) (searchOutput, error) {
	f, limit, err := in.filter(s.Env)
	if err := cmp.Or(err, required("query", in.Query, maxQuery)); err != nil {
		return searchOutput{}, err
	}
	if in.Conversation != "" {
		f.Subagents = true
		f.ID, err = s.resolve(ctx, p, in.Conversation)
		if err != nil {
			return searchOutput{}, err
		}
	}
	quiet := catalog.Catalog{Root: s.Root} // The search reports what is damaged.
	visible, err := s.scope(quiet).List(ctx, f)
	if err != nil {
		return searchOutput{}, err
	}
	f.Workspace = "" // agy's own record of it may be missing.
	matches := []catalog.Match{}
	var gaps Gaps
	for match, err := range gaps.noting(s.catalog(p)).Search(ctx, catalog.Query{Text: in.Query, Filter: f}) {
		if err != nil {
			return searchOutput{}, err
		}
		if slices.ContainsFunc(visible, func(c catalog.Summary) bool { return c.ID == match.ID }) {
			matches = append(matches, match)
		}
		if len(matches) > limit {
			break
		}
	}
	return searchOutput{Matches: matches[:min(limit, len(matches))], More: len(matches) > limit, Gaps: gaps.within(ctx, s.scope(quiet))}, nil
}

type conversationInput struct {
	Conversation string `json:"conversation,omitempty" jsonschema:"an id, the start of one, a session name, or last (the default)"`
}

type readInput struct {
	conversationInput
	FromIndex    int  `json:"from_index,omitempty" jsonschema:"the first step to return: a next_index, or the index of a search match"`
	Limit        int  `json:"limit,omitempty" jsonschema:"the most steps; 200 by default, at most 500"`
	MaxItemBytes int  `json:"max_item_bytes,omitempty" jsonschema:"where each text is cut; 4000 by default, at most 100000"`
	Thinking     bool `json:"thinking,omitempty" jsonschema:"include the model's thinking"`
}

type readOutput struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Items     []item `json:"items"`
	NextIndex int    `json:"next_index,omitempty" jsonschema:"the from_index of the next page; absent on the last"`
	Gaps
}

type item struct {
	Index     int          `json:"index"`
	Role      catalog.Role `json:"role"`
	Text      string       `json:"text"`
	Time      time.Time    `json:"time,omitzero"`
	Tool      *toolCall    `json:"tool,omitempty"`
	Truncated bool         `json:"truncated,omitempty"`
}

type toolCall struct {
	Name   string `json:"name"`
	Args   string `json:"args" jsonschema:"JSON, as text because it may be cut"`
	Output string `json:"output"`
	Failed bool   `json:"failed,omitempty"`
}

// clipped returns an item with each text cut to most bytes, and their size.
func clipped(from catalog.Item, most int) (to item, size int) {
	to = item{Index: from.Index, Role: from.Role, Time: from.Time}
	clip := func(whole string) string {
		part := text.Head(whole, most)
		to.Truncated = to.Truncated || len(part) < len(whole)
		size += len(part)
		return part
	}
	to.Text = clip(from.Text)
	tool := from.Tool
	if tool != nil {
		to.Tool = &toolCall{Name: tool.Name, Args: clip(string(tool.Args)), Output: clip(tool.Output), Failed: tool.Failed}
	}
	return to, size
}

func (s *server) read(ctx context.Context, p *progress, in readInput) (readOutput, error) {
	steps, limitErr := bounded("limit", in.Limit, 200, 500)
	most, sizeErr := bounded("max_item_bytes", in.MaxItemBytes, 4000, maxText)
	from, fromErr := bounded("from_index", in.FromIndex, 0, math.MaxInt32)
	if err := cmp.Or(limitErr, sizeErr, fromErr); err != nil {
		return readOutput{}, err
	}
	id, err := s.resolve(ctx, p, in.Conversation)
	if err != nil {
		return readOutput{}, err
	}
	var gaps Gaps
	transcript, err := gaps.noting(s.catalog(p)).ReadFrom(id, from, steps+1) // The one more gives next_index.
	if err != nil {
		return readOutput{}, err
	}
	items := slices.DeleteFunc(transcript.Items, func(it catalog.Item) bool {
		return it.Index < from || (it.Role == catalog.RoleThinking && !in.Thinking)
	})
	page, next := firstPage(items, steps, most)
	return readOutput{ID: id, Title: transcript.Title, Items: page, NextIndex: next, Gaps: gaps}, nil
}

// firstPage returns the items of up to maxSteps steps, with each text cut to
// maxBytes, and the index of the next step or 0. A page holds whole steps, and at
// least one, so that paging loses nothing.
func firstPage(items []catalog.Item, maxSteps, maxBytes int) (page []item, next int) {
	page = []item{}
	size := 0
	for steps := 0; len(items) > 0; steps++ {
		var step []item
		index := items[0].Index
		for len(items) > 0 && items[0].Index == index {
			it, n := clipped(items[0], maxBytes)
			step = append(step, it)
			size += n
			items = items[1:]
		}
		if steps > 0 && (steps == maxSteps || size > maxText) {
			return page, index
		}
		page = append(page, step...)
	}
	return page, 0
}

type statusOutput struct {
	catalog.Status
	Gaps
}

func (s *server) status(ctx context.Context, p *progress, in conversationInput) (statusOutput, error) {
	const latest = 100
	id, err := s.resolve(ctx, p, in.Conversation)
	if err != nil {
		return statusOutput{}, err
	}
	var gaps Gaps
	all := gaps.noting(s.catalog(p))
	all.ContextLimit = settings.ContextLimit.In(s.Settings)
	status, err := all.Status(id)
	status.Growth = status.Growth[max(len(status.Growth)-latest, 0):]
	status.Compactions = status.Compactions[max(len(status.Compactions)-latest, 0):]
	return statusOutput{status, gaps}, err
}

type quotaInput struct {
	Group   string `json:"group,omitempty" jsonschema:"only the groups with this word in their name, or else their description, such as gemini"`
	Refresh bool   `json:"refresh,omitempty" jsonschema:"ask agy even if the figures are under a minute old"`
}

func (s *server) quota(ctx context.Context, p *progress, in quotaInput) (quota.Report, error) {
	prober, err := s.Prober()
	if err := cmp.Or(fits("group", in.Group, maxName), err); err != nil {
		return quota.Report{}, err
	}
	p.say("getting the quota")
	report, err := quota.Get(ctx, prober, in.Refresh)
	if err != nil {
		return report, err
	}
	return report.Only(in.Group)
}

type resetInput struct {
	Conversation string `json:"conversation" jsonschema:"a whole id or a session name"`
}

func (s *server) reset(ctx context.Context, p *progress, in resetInput) (session.Backup, error) {
	if err := required("conversation", in.Conversation, maxName); err != nil {
		return session.Backup{}, err
	}
	return s.scope(s.catalog(p)).Reset(ctx, in.Conversation)
}
