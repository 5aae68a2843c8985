package cli

import (
	"errors"
	"fmt"
	"io"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

// A console prints reports on stdout, and messages on stderr.
type console struct {
	stdout, stderr io.Writer
	// env says how wide the screen is, and whether it has colour.
	env environ.Env
	// json says that reports are wanted as JSON.
	json bool
}

// jsonFlag is the flag that sets a command's [console] to JSON.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}

func (c console) screen() view.Screen { return view.New(c.stdout, c.env) }

func (c console) print(s string) error {
	_, err := io.WriteString(c.stdout, s)
	return err
}

func (c console) printJSON(v any) error {
	enc := rawjson.NewEncoder(c.stdout)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// report prints v if JSON is wanted, and otherwise plain.
func (c console) report(v any, plain string) error {
	if c.json {
		return c.printJSON(v)
	}
	return c.print(plain)
}

// say prints a message on stderr. If that is broken, the run goes on without.
func (c console) say(level, message string) {
	launch.SurviveBrokenPipe()
	fmt.Fprintln(c.stderr, "agy-wrap: "+level+": "+message)
}

func (c console) note(message string) { c.say("note", message) }

// warn prints one line on stderr.
func (c console) warn(message string) { c.say("warning", text.Line(brief(message))) }

func (c console) warnf(format string, args ...any) { c.warn(fmt.Sprintf(format, args...)) }

func (c console) warnOf(err error) { c.warn(err.Error()) }

// errReported ends a command whose report has already said what failed.
var errReported = errors.New("see the report")

// finish prints err, if there is one, and returns the exit code: 0, that of err, or fallback.
func (c console) finish(err error, fallback exit.Code) int {
	if err == nil {
		return 0
	} else if !errors.Is(err, errReported) {
		c.say("error", text.Harmless(brief(err.Error())))
	}
	return int(exit.CodeOf(err, fallback))
}

// finishRun is finish for a run of agy, which without an error ends as agy did.
func (c console) finishRun(status launch.Status, err error) int {
	if err != nil {
		return c.finish(err, exit.Failed)
	}
	return status.Mirror()
}

// brief cuts the middle out of a message that quotes a huge value. The cause
// stands before that, and the fix after it.
func brief(message string) string {
	const kept = 1500
	if len(message) <= 2*kept {
		return message
	}
	return text.Head(message, kept) + " [...] " + text.Tail(message, kept)
}
