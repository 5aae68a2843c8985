package cli

import (
	"fmt"
	"io"
	"os"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// An app is one invocation: what the wrapper's own commands have to work with.
// A command's error ends the program with its [exit.Code], or else with 1.
type app struct {
	stdout, stderr io.Writer
	env            environ.Env
	// self is the absolute path of the running binary.
	self string
	// asAgy says that it runs under the name agy.
	asAgy bool
	// args holds agy's flags, such as --gemini_dir, and flags the wrapper's:
	// both may stand before a command.
	args  *agy.Args
	flags []agy.Flag
	// dryRun says that the command must change nothing; see [app.apply].
	dryRun bool
}

// settings loads the settings. After an error they hold what could be read.
func (a *app) settings() (*settings.Settings, error) {
	s := settings.New()
	return s, s.Load(a.flags, a.env)
}

func (a *app) home() agy.Home { return agy.FindHome(a.env, a.args) }

// findAgy returns the path of the real agy.
func (a *app) findAgy(s *settings.Settings) (string, error) {
	return agy.Finder{Env: a.env, Self: a.self}.Find(s.Agy)
}

// say prints a message on stderr. If that is broken, the run goes on without.
func (a *app) say(level, message string) {
	launch.SurviveBrokenPipe()
	fmt.Fprintln(a.stderr, "agy-wrap: "+level+": "+message)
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

// warnf prints one line on stderr.
func (a *app) warnf(format string, args ...any) {
	a.say("warning", text.Line(brief(fmt.Sprintf(format, args...))))
}

func (a *app) warn(message string) { a.warnf("%s", message) }

// fail prints err and returns its exit code.
func (a *app) fail(err error, fallback exit.Code) int {
	a.say("error", text.Harmless(brief(err.Error())))
	return int(exit.CodeOf(err, fallback))
}

// printJSON is the --json form of every report.
func (a *app) printJSON(v any) error {
	enc := rawjson.NewEncoder(a.stdout)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func newApp(env []string) *app {
	self, _ := os.Executable()
	return &app{stdout: os.Stdout, stderr: os.Stderr, env: env, self: self}
}
