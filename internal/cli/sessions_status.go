package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/text"
)

type sessionsStatusCmd struct{ conversationArg }

func (c sessionsStatusCmd) Run(a *app, sessions *sessionsCmd) error {
	return sessions.browseOne(a, c.Conversation, func(b *browser, id string) error {
		status, err := b.catalog.Status(id)
		if err != nil {
			return err
		} else if b.json {
			return b.printJSON(status)
		}
		s, err := a.settings()
		if err != nil { // They only colour the gauge.
			a.warnf("%v", err)
		}
		out := bufio.NewWriter(b.stdout)
		b.heading(out, status.Summary)
		b.measures(out, status, guard.Levels{Warn: s.ContextWarn, Urgent: s.ContextUrgent})
		if err := out.Flush(); err != nil || len(status.Compactions) == 0 {
			return err
		}
		return b.compactions(status.Compactions)
	})
}

func (b *browser) measures(w io.Writer, s catalog.Status, levels guard.Levels) {
	const margin = 13
	// line writes a label, a drawing and words, which take a line of their own
	// where they do not fit beside it.
	line := func(label, drawing string, style view.Style, words string) {
		if drawing != "" {
			used := margin + view.Width(drawing) + 1
			fmt.Fprintf(w, "%-*s%s", margin, label, b.screen.Paint(style, drawing))
			if b.screen.Fit(words, used) == words {
				fmt.Fprintln(w, " "+words)
				return
			}
			fmt.Fprintln(w)
			label = ""
		}
		for _, part := range b.screen.Wrap(text.Line(words), margin) {
			fmt.Fprintf(w, "%-*s%s\n", margin, label, part)
			label = ""
		}
	}
	cells := min(max(cmp.Or(b.screen.Width, 80)-margin, 1), 30)

	fmt.Fprintln(w)
	line("Size", "", "", view.Bytes(s.Bytes)+", "+view.Counted(s.Steps, "step"))
	line("Updated", "", "", s.Updated.Local().Format(time.DateTime))
	if s.Model != "" {
		line("Model", "", "", s.Model)
	}
	tokens, limit := s.ContextTokens, s.ContextLimit
	switch {
	case tokens != nil && limit != nil:
		style := view.Green
		if warn, urgent := levels.Reached(*tokens, *limit); urgent {
			style = view.Red
		} else if warn {
			style = view.Yellow
		}
		line("Context", view.Bar(float64(*tokens)/float64(*limit), cells), style,
			fmt.Sprintf("%d%%, %s of %s tokens", *tokens*100 / *limit, view.Count(*tokens), view.Count(*limit)))
		line("Headroom", "", "", view.Count(*s.Headroom)+" tokens")
	case tokens != nil:
		line("Context", "", "", view.Count(*tokens)+" tokens; no limit is stored")
	case len(s.Compactions) > 0 && len(s.Growth) > 0:
		line("Context", "", "", "compacted; unknown until the next reply")
	default:
		line("Context", "", "", "unknown")
	}
	if len(s.Growth) > 0 {
		line("Growth", view.Sparkline(s.Growth, cells), view.Cyan, view.Counted(len(s.Growth), "request")+", peak "+view.Count(slices.Max(s.Growth)))
	}
	if u := s.Usage; u != nil {
		line("Input", "", "", fmt.Sprintf("%s, and %s from the cache", view.Count(u.Input), view.Count(u.CacheRead)))
		output := view.Count(u.Output)
		if u.Thinking > 0 {
			output += ", of which " + view.Count(u.Thinking) + " thinking"
		}
		line("Output", "", "", output)
	}
	if s.CacheHitRate != nil {
		line("Cache hits", "", "", fmt.Sprintf("%.0f%%", *s.CacheHitRate*100))
	}
	line("Compactions", "", "", strconv.Itoa(len(s.Compactions)))
}

func (b *browser) compactions(list []catalog.Compaction) error {
	size := func(tokens *int64) string {
		if tokens == nil {
			return "unknown"
		}
		return view.Count(*tokens)
	}
	rows := make([][]string, len(list))
	for i, c := range list {
		kind := "automatic"
		if c.Manual {
			kind = "manual"
		}
		rows[i] = []string{strconv.Itoa(c.Index), c.Time.Local().Format(time.DateTime), kind, size(c.Before), size(c.After)}
	}
	fmt.Fprintln(b.stdout)
	return b.screen.Table([]view.Column{
		{Title: "STEP", Right: true}, {Title: "TIME", Drop: 1}, {Title: "KIND"}, {Title: "BEFORE", Right: true}, {Title: "AFTER", Right: true},
	}, rows)
}
