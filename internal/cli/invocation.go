package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

// newInvocation describes how the program was started. agy's flags, such as
// --gemini_dir, and the wrapper's may both stand before a command.
func newInvocation(argv, env []string) plan.Invocation {
	in := plan.Invocation{Env: env, StdinIsTerminal: func() bool { return view.IsTerminal(os.Stdin) }, StdoutIsDiscarded: stdoutIsDiscarded}
	in.Args, in.Flags = agy.Parse(argv[1:], settings.New().Arity)
	// Only some runs need these two, and check them.
	in.Self, _ = os.Executable()
	in.Dir, _ = os.Getwd()
	// Under the name agy, or behind a script of that name, the wrapper must pass for agy.
	in.AsAgy = strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe") == "agy"
	return in
}

func stdoutIsDiscarded() bool {
	stdout, err := os.Stdout.Stat()
	null, _ := os.Stat(os.DevNull)
	// To SameFile, Windows's pipes, consoles and NUL are all one file.
	return err == nil && stdout.Mode()&os.ModeCharDevice != 0 && !view.IsTerminal(os.Stdout) && os.SameFile(stdout, null)
}

// withFlag returns in with one more of the wrapper's flags, unless value is nil.
func withFlag(in plan.Invocation, name string, value *string) plan.Invocation {
	if value != nil {
		in.Flags = append(slices.Clip(in.Flags), agy.Flag{Name: name, Value: *value})
	}
	return in
}

// withoutAgySettings returns in without agy's --settings.
func withoutAgySettings(in plan.Invocation) plan.Invocation {
	in.Args = in.Args.Clone()
	in.Args.Remove("settings")
	return in
}

// loadSettings returns the settings. After an error they hold what could be read.
func loadSettings(in plan.Invocation) (*settings.Settings, error) {
	s := settings.New()
	return s, s.Load(in.Flags, in.Env)
}

// newProber returns a prober for the real agy. After an error, it is one that
// knows nothing.
func newProber(out console, in plan.Invocation, s *settings.Settings) (probe.Prober, error) {
	path, err := agy.Finder{Env: in.Env, Self: in.Self}.Find(settings.Agy.In(s))
	if err != nil {
		return probe.Prober{}, err
	}
	call := plan.NewCall(in, s)
	call.Agy = path
	p := call.Prober(out.warn)
	// A dry run names, once each, the commands that it keeps the prober from running.
	var noted sync.Map
	p.Unasked = func(command string, cached bool) {
		message := "would run " + command
		if cached {
			message += ", and cache the answer"
		}
		if _, repeated := noted.LoadOrStore(command, true); !repeated {
			out.note(text.Line(message))
		}
	}
	return p, nil
}
