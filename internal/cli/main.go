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
	a.args, a.flags = agy.Parse(argv[1:], settings.New().Arity)
	// Under the name agy, or behind a script of that name, the wrapper must pass for agy.
	a.asAgy = strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe") == "agy"
	// A word after a prompt is a part of it that lacks quotes, which agy explains.
	_, prompted := a.args.Lookup("print")

	command := a.args.Subcommand()
	ours := isCommand(command) && !a.asAgy
	if !prompted && command != "ask" && (ours || slices.Contains(agy.Subcommands(), command)) {
		a.liftDryRun()
	}
	switch {
	case command == "__relay":
		return a.relay()
	case command == "__hook":
		return a.runHook(a.args.Rest[1:])
	case command == launch.ConfineCommand:
		return launch.BecomeConfined(a.args.Rest[1:])
	case command == "__openclaw":
		return a.answerPlugin(a.args.Rest[1:])
	case command == "__complete":
		return a.complete(a.args.Rest[1:])
	case a.asAgy || (prompted && command != "") || agy.CameBack(a.env, a.args.Argv()):
	case command == "ask":
		return a.ask(argv[1:])
	case command == "help":
		return a.help()
	case ours:
		return a.runCommand(a.args.Rest)
	case command != "" && a.args.Get("prompt-interactive") == "":
		if err := a.refuseMisspelt(command); err != nil {
			return a.fail(err, exit.Usage)
		}
		fallthrough
	default:
		if a.args.On("help") {
			return a.helpOfBoth()
		}
	}
	return a.runAgy()
}
