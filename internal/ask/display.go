package ask

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// A Display is the dialect of ask. It keeps the answer, and shows the turn's course
// on a terminal.
type Display struct {
	// Streams has the model's text shown as it comes.
	Streams bool
	// Tools, if not nil, describes the terminal on which each tool gets a line.
	Tools *view.Screen
	// AgyStderr is ready after [Display.On].
	AgyStderr Diagnostics

	text    dialect.Dialect
	stderr  *dialect.Writer
	named   map[stepID]bool
	outcome *turn.Outcome
}

type stepID struct {
	conversation string
	index        int
}

// On returns d, writing to these streams.
func (d *Display) On(stdout, stderr *dialect.Writer) dialect.Dialect {
	shown := io.Discard
	if d.Streams {
		shown = harmless{stdout}
	}
	d.text = dialect.New(dialect.Options{Format: "text"}, &dialect.Writer{To: shown}, stderr)
	d.stderr, d.named = stderr, map[stepID]bool{}
	d.AgyStderr.to = harmless{stderr}
	return d
}

// Pass shows the model's text and the start of a tool.
func (d *Display) Pass(l agy.Line) {
	step := l.Step()
	switch {
	case l.Torn():
	case l.Event == nil:
		_, _ = harmless{d.stderr}.Write(l.Data) // It is no part of the answer.
	case step != nil && step.IsTool():
		d.name(step)
	default:
		d.text.Pass(l)
	}
}

// name gives a tool one line, which stays. A line that was redrawn would garble
// the question that an approval command asks on the same terminal.
func (d *Display) name(step *agy.Step) {
	id := stepID{step.ConversationID, step.Index}
	if d.Tools == nil || d.named[id] {
		return
	}
	d.named[id] = true
	line := d.Tools.Fit("> "+describe(step), 1)
	d.stderr.Line([]byte(d.Tools.Paint(view.Dim, line)))
}

// describe returns a tool's name and what it works on, as one harmless line.
func describe(step *agy.Step) string {
	const longest = 500
	parameters := rawjson.ParseObject(step.Tool.Parameters)
	words := step.Name()
	for _, key := range []string{"CommandLine", "TargetFile", "AbsolutePath", "Url", "query", "Query", "Pattern", "DirectoryPath", "ToolName"} {
		if subject := parameters.Text(key); subject != "" {
			words += " " + subject
			break
		}
	}
	return text.Line(strings.Join(strings.Fields(text.Head(words, longest)), " "))
}

// Tick has nothing to do, since no output is held back.
func (d *Display) Tick() {}

// Finish ends the streamed text, and keeps o.
func (d *Display) Finish(o *turn.Outcome) {
	d.text.Finish(o)
	d.AgyStderr.flush()
	d.outcome = o
}

// Answer returns the final reply or the object of a turn that succeeded, ending in a
// newline. forTerminal makes it harmless, and indents an object.
func (d *Display) Answer(forTerminal bool) string {
	answer := d.outcome.Reply
	if d.outcome.Structured {
		answer = d.outcome.Answer
	}
	var indented bytes.Buffer
	if forTerminal && d.outcome.Structured && json.Indent(&indented, []byte(answer), "", "  ") == nil {
		answer = indented.String()
	}
	if forTerminal {
		answer = text.Harmless(text.Unix(answer))
	}
	return strings.TrimSuffix(answer, "\n") + "\n"
}

// Diagnostics passes agy's stderr on by the line, without the JSON in which agy
// repeats an error for programs.
type Diagnostics struct {
	to io.Writer

	mu   sync.Mutex
	open []byte
}

func (d *Diagnostics) Write(p []byte) (int, error) {
	const longestLine = 64 << 10
	d.mu.Lock()
	defer d.mu.Unlock()
	for part := range bytes.Lines(p) {
		d.open = append(d.open, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(d.open) > longestLine {
			d.pass()
		}
	}
	return len(p), nil
}

func (d *Diagnostics) flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pass()
}

func (d *Diagnostics) pass() {
	if !bytes.HasPrefix(d.open, []byte("AGY_ERROR:")) {
		_, _ = d.to.Write(d.open) // A broken stderr is no reason to fail the run.
	}
	d.open = nil
}

// harmless spells out whatever could steer a terminal. Each write must hold whole characters.
type harmless struct{ to io.Writer }

func (h harmless) Write(p []byte) (int, error) {
	_, err := io.WriteString(h.to, text.Harmless(text.Unix(string(p))))
	return len(p), err
}
