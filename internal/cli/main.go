// Package cli is the wrapper's command line: it tells its own commands from a
// run of agy, and does the printing and exiting for both.
package cli

import (
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp"
)

// Main runs the program and returns its exit code, unless it becomes agy.
func Main(argv, env []string) int {
	out, in := console{stdout: os.Stdout, stderr: os.Stderr, env: env}, newInvocation(argv, env)
	// A word after a prompt is a part of it that lacks quotes, which agy explains.
	_, prompted := in.Args.Lookup("print")

	command := in.Args.Subcommand()
	ours := isCommand(command) && !in.AsAgy
	if !prompted && command != "ask" && (ours || slices.Contains(agy.Subcommands(), command)) {
		in.Flags = append(in.Flags, liftDryRun(in.Args, out.warnf)...)
	}
	switch {
	case command == "__relay":
		return out.finish(relay(out, in.Env, slices.Contains(in.Args.Rest, mcp.CheckArg)), exit.Failed)
	case command == "__hook":
		return runHook(out, in, in.Args.Rest[1:])
	case command == "__openclaw":
		return out.finish(answerPlugin(out, in, strings.Join(in.Args.Rest[1:], " ")), 1)
	case command == "__complete":
		return answerCompletion(out, in, in.Args.Rest[1:])
	case in.AsAgy || (prompted && command != "") || agy.CameBack(in.Env, in.Args.Argv()):
	case command == "ask":
		return runAsk(out, in, argv[1:])
	case command == "help":
		return runHelp(out, in, in.Args.Rest[1:])
	case ours:
		return runCommand(out, in, in.Args.Rest)
	default:
		if err := refuseSlips(out, in); err != nil {
			return out.finish(err, exit.Usage)
		}
		if in.Args.On("help") {
			return helpOfBoth(out, in)
		}
	}
	return runAgy(out, in)
}
