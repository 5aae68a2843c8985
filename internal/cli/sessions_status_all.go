package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/view"
)

// A placedStatus is an item of sessions status --all.
type placedStatus struct {
	catalog.Status
	// Root is the data folder that has the conversation.
	Root string `json:"root"`
}

func (c sessionsStatusCmd) showAll(b *browser, desktop string, s *settings.Settings) error {
	if c.Conversation != "" && c.Conversation != "last" {
		return exit.Usage.Errorf("--all shows every recent conversation; remove it, or %q", c.Conversation)
	}
	filter, err := filterFlags{}.filter(b, c.Limit, "")
	if err != nil {
		return err
	}
	b.catalog.ContextLimit = settings.ContextLimit.In(s)
	roots := []string{b.catalog.Root}
	if desktop != "" {
		roots = append(roots, desktop)
	}
	list, err := b.recentStatus(roots, filter)
	if err != nil {
		return err
	}
	columns, rows := b.statusTable(list, guardLevels(s))
	if err := b.report(list, "No conversations.", columns, rows); err != nil || b.out.json {
		return err
	}
	if note := limitNote(list); note != "" {
		_, err = fmt.Fprintf(b.out.stdout, "\n%s\n", strings.Join(b.screen.Wrap(note, 0), "\n"))
	}
	return err
}

// recentStatus measures the conversations that filter chooses among those of all roots.
func (b *browser) recentStatus(roots []string, filter catalog.Filter) ([]placedStatus, error) {
	in := b.catalog
	var recent []placedStatus
	for _, root := range roots {
		in.Root = root
		summaries, err := in.List(b.ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, summary := range summaries {
			recent = append(recent, placedStatus{catalog.Status{Summary: summary}, root})
		}
	}
	slices.SortStableFunc(recent, func(a, b placedStatus) int { return b.Updated.Compare(a.Updated) })
	if filter.Limit > 0 {
		recent = recent[:min(len(recent), filter.Limit)]
	}
	list := []placedStatus{}
	for i, item := range recent {
		b.progress.Update(i, len(recent))
		in.Root = item.Root
		status, err := in.Status(item.ID)
		switch {
		case err == nil:
			list = append(list, placedStatus{status, item.Root})
		case !errors.Is(err, fs.ErrNotExist): // agy deletes its oldest conversations.
			in.Warn(err)
		}
	}
	return list, nil
}

func (b *browser) statusTable(list []placedStatus, levels guard.Levels) ([]view.Column, [][]string) {
	const roomy = 140
	cells := 10
	if b.screen.Width >= roomy {
		cells = 20
	}
	rows, colors := make([][]string, len(list)), make([]view.Style, len(list))
	for i, s := range list {
		tokens, limit := s.ContextTokens, s.ContextLimit
		gauge := "unknown"
		switch {
		case tokens != nil && limit != nil:
			window := catalog.Window{Tokens: *tokens, Limit: *limit}
			gauge = fmt.Sprintf("%s %3d%%", view.Bar(window.Share(), cells), window.Percent())
			colors[i] = contextColor(window, levels)
		case tokens != nil:
			gauge = view.Count(*tokens) + " tokens"
		case justCompacted(s.Status):
			gauge = "just compacted"
		}
		var last string
		if n := len(s.Compactions); n > 0 {
			last = strings.TrimSpace(compactionKind(s.Compactions[n-1]) + " " + view.Ago(s.Compactions[n-1].Time, time.Now()))
		}
		title := labelled(s.Summary)
		if s.Root != b.catalog.Root {
			title = "[desktop] " + title
		}
		rows[i] = []string{
			b.shortID(s.ID), view.Ago(s.Updated, time.Now()), gauge, countOr(tokens, ""), countOr(limit, ""),
			strconv.Itoa(len(s.Compactions)), last, title,
		}
	}
	return []view.Column{
		{Title: "ID", Style: view.Cyan},
		{Title: "UPDATED", Drop: 2},
		{Title: "CONTEXT", Styles: colors},
		{Title: "TOKENS", Right: true, Drop: 3},
		{Title: "LIMIT", Right: true, Drop: 4},
		{Title: "COMPACTIONS", Right: true, Drop: 1},
		{Title: "LATEST", Style: view.Dim, Drop: 5},
		{Title: "TITLE", Min: 20},
	}, rows
}

// limitNote says where the limits in a table are not agy's own, or returns "".
func limitNote(list []placedStatus) string {
	for _, s := range list {
		switch {
		case s.ContextLimitGiven:
			return "The limit of " + view.Count(*s.ContextLimit) + " tokens is set by context-limit, not read from agy."
		case s.ContextTokens != nil && s.ContextLimit == nil:
			return "Where agy has stored no limit, context-limit can give one."
		}
	}
	return ""
}
