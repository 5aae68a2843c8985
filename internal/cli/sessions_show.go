package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/export"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type sessionsShowCmd struct {
	conversationArg
	Thinking bool `help:"Include the model's thinking."`
	Full     bool `help:"Print the whole of long tool calls and results. JSON always has it."`
	Raw      bool `help:"Print each prompt as agy stored it, with what the wrapper or a host put around it."`
	Tail     int  `placeholder:"N" help:"Only the last N items."`
	Follow   bool `short:"f" help:"Go on printing as agy writes. With --json, one item a line."`
}

func (c sessionsShowCmd) Run(b *browser, id conversationID) error {
	if c.Tail < 0 {
		return exit.Usage.Errorf("--tail: %d is negative", c.Tail)
	}
	b.catalog.RawPrompts = c.Raw
	t, err := b.transcript(string(id), c.Thinking, c.Tail)
	if err != nil {
		return err
	}
	from := 0
	if c.Tail > 0 && c.Tail <= len(t.Items) {
		t.Items = t.Items[len(t.Items)-c.Tail:]
		from = t.Items[0].Index
	}
	if c.Follow {
		return c.follow(b, t.Summary, from)
	} else if b.out.json {
		return b.out.printJSON(t)
	}
	out := bufio.NewWriter(b.out.stdout)
	b.heading(out, t.Summary)
	for _, item := range t.Items {
		c.item(out, b.screen, item)
	}
	return out.Flush()
}

// transcript reads at least the last tail items of a conversation, or with 0 all.
func (b *browser) transcript(id string, thinking bool, tail int) (t catalog.Transcript, err error) {
	if tail > 0 {
		t, err = b.catalog.ReadEnd(id, tail)
	} else {
		t, err = b.catalog.Read(id)
	}
	if t.Source == catalog.SourceEncrypted {
		b.out.warnf("conversation %s is in agy's old encrypted format and has no transcript, so its steps cannot be read", id)
	}
	if !thinking {
		t.Items = slices.DeleteFunc(t.Items, func(item catalog.Item) bool { return item.Role == catalog.RoleThinking })
	}
	return t, err
}

// follow prints from the step from on, and whatever is newer than s.
func (c sessionsShowCmd) follow(b *browser, s catalog.Summary, from int) error {
	out := bufio.NewWriter(b.out.stdout)
	lines := rawjson.NewEncoder(out)
	if !b.out.json {
		b.heading(b.out.stdout, s)
	}
	for item, err := range b.catalog.Follow(b.ctx, s.ID) {
		switch {
		case err != nil:
		case item.Role == catalog.RoleThinking && !c.Thinking, item.Index < from && !item.Time.After(s.Updated):
		case b.out.json:
			err = lines.Encode(item)
		default:
			c.item(out, b.screen, item)
		}
		err = cmp.Or(err, out.Flush())
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *browser) heading(w io.Writer, s catalog.Summary) {
	fmt.Fprintln(w, b.screen.Paint(view.Bold, b.screen.Fit(text.Line(labelled(s)), 0)))
	where := strings.TrimSpace(s.ID + "  " + text.Line(b.shortPath(s.Workspace)))
	fmt.Fprintln(w, b.screen.Paint(view.Dim, b.screen.Fit(where, 0)))
}

func roleStyle(role catalog.Role) view.Style {
	switch role {
	case catalog.RoleUser:
		return view.Green
	case catalog.RoleAssistant:
		return view.Blue
	case catalog.RoleTool:
		return view.Yellow
	case catalog.RoleError:
		return view.Red
	case catalog.RoleCompaction:
		return view.Magenta
	}
	return view.Dim
}

func (c sessionsShowCmd) item(w io.Writer, screen view.Screen, item catalog.Item) {
	label, style, note := string(item.Role), roleStyle(item.Role), fmt.Sprintf("#%d", item.Index)
	if item.Tool != nil {
		label += " " + text.Line(item.Tool.Name)
		if item.Tool.Failed {
			label, style = label+" (failed)", view.Red
		} else if item.Tool.Unanswered {
			label += " (no result)"
		}
	}
	if item.Running {
		label += " (running)"
	}
	if !item.Time.IsZero() {
		note = item.Time.Local().Format(time.DateTime) + "  " + note
	}
	fmt.Fprintf(w, "\n%s  %s\n", screen.Paint(style, label), screen.Paint(view.Dim, note))
	// Stored text is indented, so that it cannot pass for a heading.
	body := func(margin, s string, style view.Style) {
		for line := range strings.Lines(text.Harmless(strings.Trim(text.Unix(s), "\n"))) {
			fmt.Fprintln(w, strings.TrimRight(margin+screen.Paint(style, strings.TrimSuffix(line, "\n")), " "))
		}
	}
	switch {
	case item.Tool != nil:
		body("  ", c.shortened(toolArguments(item.Tool.Args)), view.Dim)
		body("  │ ", c.shortened(dedent(item.Tool.Output)), "")
	case item.Role == catalog.RoleUser && c.Raw:
		for line := range strings.Lines(text.Harmless(item.Text)) {
			fmt.Fprintln(w, "  "+strings.TrimSuffix(line, "\n"))
		}
	case item.Role == catalog.RoleThinking:
		body("  ", item.Text, view.Dim)
	default:
		body("  ", item.Text, "")
	}
	if item.Cleared {
		body("  ", export.Lost, view.Dim)
	}
}

// toolArguments lists a call's arguments one a line, without the labels that the
// model adds for agy's own display.
func toolArguments(object json.RawMessage) string {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(object, &args) // The catalog gives only objects.
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(args)) {
		value := string(args[name])
		_ = json.Unmarshal(args[name], &value) // Anything but a string stays JSON.
		if name != "toolAction" && name != "toolSummary" {
			fmt.Fprintf(&lines, "%s: %s\n", name, value)
		}
	}
	return lines.String()
}

// dedent removes the tabs with which early versions of agy indent their report
// of a command.
func dedent(output string) string {
	if !strings.HasPrefix(output, "\t\t\t\tThe command ") {
		return output
	}
	return strings.NewReplacer("\n\t\t\t\t", "\n", "\n\t\t\t", "\n").Replace("\n" + output)
}

// shortened keeps a tool's text from burying the conversation.
func (c sessionsShowCmd) shortened(s string) string {
	const mostLines, mostBytes = 20, 2000
	lines := strings.SplitAfterN(text.Head(s, mostBytes), "\n", mostLines+1)
	head := strings.Join(lines[:min(len(lines), mostLines)], "")
	if c.Full || strings.TrimSpace(s[len(head):]) == "" {
		return s
	}
	return fmt.Sprintf("%s\n… %s more; --full prints it", strings.TrimRight(head, "\r\n"), view.Bytes(int64(len(s)-len(head))))
}

type sessionsExportCmd struct {
	conversationArg
	Format   string `enum:"markdown,md,json,openai" default:"markdown" help:"markdown, json, or openai for chat messages that --messages and other models take."`
	Thinking bool   `help:"Include the model's thinking in Markdown. JSON always has it."`
}

func (c sessionsExportCmd) Run(b *browser, id conversationID) error {
	asJSON := b.out.json || c.Format == "json"
	t, err := b.transcript(string(id), c.Thinking || asJSON, 0)
	switch {
	case err != nil:
		return err
	case c.Format == "openai":
		return b.out.printJSON(export.OpenAI(t))
	case asJSON:
		return b.out.printJSON(t)
	}
	return export.Markdown(b.out.stdout, t)
}
