// Package cli is the wrapper's command line: it tells its own commands from a
// run of agy, and does the printing and exiting for both.
package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/settings"
)

// Main runs the program and returns its exit code, unless it becomes agy.
func Main(argv, env []string) int {
	a := newApp(env)
	s := settings.New()
	a.args, a.flags = agy.Parse(argv[1:], s.Arity)
	// Under the name agy, or behind a script of that name, the wrapper must pass for agy.
	a.asAgy = strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe") == "agy"
	// A word after a prompt is a part of it that lacks quotes, which agy explains.
	_, prompted := a.args.Lookup("print")

	command := a.args.Subcommand()
	ours := isCommand(command) && !a.asAgy
	if !prompted && (ours || slices.Contains(agy.Subcommands(), command)) {
		a.liftDryRun()
	}
	switch {
	case command == "__relay":
		return a.relay()
	case command == "__hook":
		return a.runHook(a.args.Rest[1:])
	case command == launch.ConfineCommand:
		return launch.BecomeConfined(a.args.Rest[1:])
	case command == "__complete":
		return a.complete(a.args.Rest[1:])
	case a.asAgy || (prompted && command != "") || agy.CameBack(a.env, a.args.Argv()):
	case command == "config":
		// The wrapper's flags may follow this command too, to see what they do.
		rest, flags := agy.Parse(a.args.Rest[1:], s.Arity)
		a.flags = append(a.flags, flags...)
		return a.runCommand(append([]string{command}, rest.Argv()...))
	case isCommand(command):
		return a.runCommand(a.args.Rest)
	case a.args.On("help"):
		if err := a.printHelp(s); err != nil {
			return a.fail(err, exit.Failed)
		}
	}
	return a.runAgy()
}
