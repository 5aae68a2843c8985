package ask

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/narrate"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/view"
)

// A Display is the dialect of ask. It keeps the answer, and shows the turn's course
// on a terminal.
type Display struct {
	// Streams has the model's text shown as it comes.
	Streams bool
	// Subject, unless it is "", stands before each error and warning.
	Subject string
	// AgyStderr is ready after [Display.On].
	AgyStderr Diagnostics

	mu sync.Mutex
	// outScreen and errScreen describe this process's stdout and stderr.
	outScreen, errScreen view.Screen
	stderr               *dialect.Writer
	// stream is nil without Streams, and narrator unless stderr is a terminal or the run verbose.
	stream   *stream
	narrator *narrate.Narrator
	status   status
	outcome  *turn.Outcome
	refusals refusals
	// hasFooter is false if a footer that nobody asked for would race the reader of a pipe
	// to the terminal, and so come before the answer or in the middle of it.
	hasFooter bool
}

// A status is the line below the output. It shows the row that the model is writing,
// or else a spinner.
type status struct {
	// screen is where it is drawn, if that can redraw. live is nil if it cannot.
	screen view.Screen
	live   *view.Live
	began  time.Time
	row    string
	// inTool says that the latest step is a tool at work, which may use the terminal.
	inTool bool
}

// Configure tells d of its run's settings and environment.
func (d *Display) Configure(s *settings.Settings, env environ.Env) {
	d.refusals = refusals{readOnly: settings.Permissions.In(s) == "read-only", byDefault: !settings.Permissions.Given(s)}
	d.outScreen, d.errScreen = view.New(os.Stdout, env), view.New(os.Stderr, env)
	if view.IsTerminal(os.Stderr) || settings.Verbose.In(s) {
		d.narrator = &narrate.Narrator{Screen: d.errScreen, Settings: s, Command: "agy-wrap ask"}
		d.hasFooter = settings.Verbose.In(s) || d.Subject != "" || !isPiped(os.Stdout)
	}
	switch {
	case settings.Approve.In(s) != "":
		// That command may ask on the terminal at any time, even before its tool's step.
	case d.Streams:
		d.status.screen = d.outScreen
	default:
		d.status.screen = d.errScreen
	}
}

// isPiped also holds for a socket, of which ksh makes its pipelines.
func isPiped(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// On returns d, writing to these streams.
func (d *Display) On(stdout, stderr *dialect.Writer) dialect.Presenter {
	if d.status.screen.Redraws {
		live := &view.Live{To: stderr.To}
		if d.Streams {
			live.To = stdout.To
			stdout.To = live.Above(stdout.To)
		}
		stderr.To = live.Above(stderr.To)
		d.status.live, d.status.began = live, time.Now()
	}
	if d.Streams {
		screen := d.outScreen
		screen.Writer = stdout
		d.stream = newStream(screen, stderr)
	}
	d.stderr, d.AgyStderr.to = stderr, stderr
	return d
}

// Pass shows the model's text and the course of a tool.
func (d *Display) Pass(l agy.Line) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if l.Event == nil && !l.Torn() { // It is no part of the answer.
		d.stderr.Line([]byte(text.Harmless(strings.TrimSuffix(text.Unix(string(l.Data)), "\n"))))
	}
	if d.stream != nil {
		d.stream.pass(l)
	}
	step := l.Step()
	if step == nil {
		return
	}
	if step.IsTool() {
		if d.narrator != nil {
			d.tell(d.narrator.Tool(step))
		}
		if message := d.refusals.see(step); message != "" {
			d.print("warning", message)
		}
	}
	d.status.inTool = step.IsTool() && step.State == agy.Active
	if d.stream != nil && d.status.live != nil {
		d.status.row = d.stream.page.Pending()
	}
	d.status.draw()
}

func (d *Display) tell(lines []string) {
	for _, line := range lines {
		d.stderr.Line([]byte(line))
	}
}

// Tick redraws the line below the output.
func (d *Display) Tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.status.draw()
}

func (s *status) draw() {
	const patience = 300 * time.Millisecond
	switch taken := time.Since(s.began); {
	case s.live == nil:
	case s.screen.InBackground():
		s.live.Show("")
	case s.row == "" && !s.inTool && taken > patience:
		s.live.Show(s.screen.Paint(view.Dim, view.Spinner(taken)))
	default:
		s.live.Show(s.row)
	}
}

// Rest shows what is held back, and erases the line below the output.
func (d *Display) Rest() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.flush()
	d.AgyStderr.settle("")
}

// flush ends the row that the model is writing, and erases the status line.
func (d *Display) flush() {
	if d.stream != nil {
		d.stream.page.Flush()
	}
	d.status.row, d.status.inTool = "", false
	if d.status.live != nil {
		d.status.live.Show("")
	}
}

// Finish ends the streamed text, and keeps o.
func (d *Display) Finish(o *turn.Outcome) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stream != nil {
		d.stream.finish(o)
	}
	d.flush()
	if d.narrator != nil {
		d.tell(d.narrator.End(o))
	}
	d.outcome = o
}

// Say prints a message in place of agy's own words for the same.
func (d *Display) Say(level, message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.flush() // It belongs below the text so far.
	if level == "error" && d.outcome != nil {
		if denial := d.refusals.atEnd(d.outcome); denial != "" {
			message = "denied: " + denial
		}
	}
	d.AgyStderr.settle(message)
	d.print(level, message)
}

// print breaks a message between words on a terminal, but not within a flag that is there to be copied.
func (d *Display) print(level, message string) {
	const longest, indent = 2000, "  "
	label, style := "agy-wrap: "+level+":", view.Red
	if level != "error" {
		style = view.Yellow
	}
	if d.Subject != "" {
		message = d.Subject + ": " + message
	}
	message = label + " " + text.Line(text.Head(message, longest))
	if screen := d.errScreen; view.IsTerminal(screen.Writer) && screen.Width > len(label) && view.Width(message) >= screen.Width {
		words, flag, hasFlag := strings.Cut(message, " add --")
		rows := screen.Wrap(words, len(indent)+1)
		if last, flag := len(rows)-1, "add --"+flag; hasFlag && view.Width(indent+rows[last]+" "+flag) < screen.Width {
			rows[last] += " " + flag
		} else if hasFlag {
			rows = append(rows, flag)
		}
		message = strings.Join(rows, "\n"+indent)
	}
	d.stderr.Line([]byte(d.errScreen.Paint(style, label) + strings.TrimPrefix(message, label)))
}

// Footer prints the footer of a turn, if there was one. Call it after the run, and after
// printing its answer.
func (d *Display) Footer() {
	if !d.hasFooter || d.outcome == nil {
		return
	}
	lines := d.narrator.Footer(d.outcome)
	if len(lines) > 0 && d.Streams {
		lines[0] = "\n" + lines[0]
	}
	for _, line := range lines {
		fmt.Fprintln(d.errScreen, line)
	}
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
