package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"github.com/alecthomas/kong"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type sessionsStatusCmd struct {
	conversationArg
	All   bool `help:"Show the recent conversations, a line each."`
	Limit int  `short:"n" default:"10" help:"How many to show under --all; 0 is all."`
}

func (c sessionsStatusCmd) Run(ctx *kong.Context, sessions *sessionsCmd, home agy.Home, read partialSettings, b *browser) error {
	if read.err != nil { // What agy stored can be shown without them.
		b.out.warnOf(read.err)
	}
	// The desktop app's conversations count too, unless --root has chosen a folder.
	desktop := home.Desktop()
	if sessions.Root != "" || !isFolder(desktop) || safefile.Same(desktop, home.Data) {
		desktop = ""
	}
	if c.All {
		return c.showAll(b, desktop, read.settings)
	}
	err := c.showOne(ctx, b, read)
	if desktop == "" || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inDesktop, desktopErr := newBrowser(b.out, b.env, home, desktop, b.progress)
	if desktopErr == nil {
		desktopErr = c.showOne(ctx, inDesktop, read)
	}
	if errors.Is(desktopErr, fs.ErrNotExist) {
		return err
	}
	return desktopErr
}

func (c sessionsStatusCmd) showOne(ctx *kong.Context, b *browser, read partialSettings) error {
	id, err := c.ProvideID(ctx, b, read)
	if err != nil {
		return err
	}
	b.catalog.ContextLimit = settings.ContextLimit.In(read.settings)
	status, err := b.catalog.Status(string(id))
	if err != nil {
		return err
	} else if b.out.json {
		return b.out.printJSON(status)
	}
	out := bufio.NewWriter(b.out.stdout)
	b.heading(out, status.Summary)
	writeMeasures(out, b.screen, status, guardLevels(read.settings))
	if err := out.Flush(); err != nil || len(status.Compactions) == 0 {
		return err
	}
	return printCompactions(b.screen, status.Compactions)
}

// contextColor goes by the context guard's levels.
func contextColor(w catalog.Window, levels guard.Levels) view.Style {
	warn, urgent := levels.Reached(w)
	switch {
	case urgent:
		return view.Red
	case warn:
		return view.Yellow
	}
	return view.Green
}

// justCompacted reports whether the context is unknown only until the next reply.
func justCompacted(s catalog.Status) bool {
	return s.ContextTokens == nil && len(s.Compactions) > 0 && len(s.Growth) > 0
}

func writeMeasures(w io.Writer, screen view.Screen, s catalog.Status, levels guard.Levels) {
	const margin = 13
	// line writes a label, a drawing and words, which take a line of their own
	// where they do not fit beside it.
	line := func(label, drawing string, style view.Style, words string) {
		if drawing != "" {
			used := margin + view.Width(drawing) + 1
			fmt.Fprintf(w, "%-*s%s", margin, label, screen.Paint(style, drawing))
			if screen.Fit(words, used) == words {
				fmt.Fprintln(w, " "+words)
				return
			}
			fmt.Fprintln(w)
			label = ""
		}
		for _, part := range screen.Wrap(text.Line(words), margin) {
			fmt.Fprintf(w, "%-*s%s\n", margin, label, part)
			label = ""
		}
	}
	// The gauge shrinks to keep its figures beside it, as long as it stays legible.
	const figures, fewestCells, mostCells = len(" 100%, 256,000 of 256,000 tokens"), 15, 30
	room := cmp.Or(screen.Width, 80) - margin
	cells := min(max(room, 1), mostCells)
	if room-figures >= fewestCells {
		cells = min(room-figures, mostCells)
	}

	fmt.Fprintln(w)
	line("Size", "", "", view.Bytes(s.Bytes)+", "+view.Counted(s.Steps, "step"))
	line("Updated", "", "", s.Updated.Local().Format(time.DateTime))
	if s.Model != "" {
		line("Model", "", "", s.Model)
	}
	tokens, limit := s.ContextTokens, s.ContextLimit
	switch {
	case tokens != nil && limit != nil:
		window := catalog.Window{Tokens: *tokens, Limit: *limit}
		line("Context", view.Bar(window.Share(), cells), contextColor(window, levels),
			fmt.Sprintf("%d%%, %s of %s tokens", window.Percent(), view.Count(*tokens), view.Count(*limit)))
		if s.ContextLimitGiven {
			line("Limit", "", "", "set by context-limit, not read from agy")
		}
		line("Headroom", "", "", view.Count(*s.Headroom)+" tokens")
	case tokens != nil:
		line("Context", "", "", view.Count(*tokens)+" tokens; no limit is stored, and context-limit gives none")
	case justCompacted(s):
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

// countOr writes a figure, or unknown if agy did not store it.
func countOr(n *int64, unknown string) string {
	if n == nil {
		return unknown
	}
	return view.Count(*n)
}

func compactionKind(c catalog.Compaction) string {
	if c.Manual {
		return "manual"
	}
	return "automatic"
}

func printCompactions(screen view.Screen, list []catalog.Compaction) error {
	rows := make([][]string, len(list))
	for i, c := range list {
		rows[i] = []string{
			strconv.Itoa(c.Index), c.Time.Local().Format(time.DateTime), compactionKind(c), countOr(c.Before, "unknown"), countOr(c.After, "unknown"),
		}
	}
	fmt.Fprintln(screen)
	return screen.Table([]view.Column{
		{Title: "STEP", Right: true}, {Title: "TIME", Drop: 1}, {Title: "KIND"}, {Title: "BEFORE", Right: true}, {Title: "AFTER", Right: true},
	}, rows)
}
