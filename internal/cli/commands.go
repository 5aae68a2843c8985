package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

// commands is the wrapper's own command line. kong reads only this: it would
// split and re-encode agy's arguments.
type commands struct {
	// DryRun is here for help and completion. [app.liftDryRun] takes the flag first.
	DryRun bool `help:"Say what would change, and change nothing."`

	Sessions   sessionsCmd   `cmd:"" help:"List, read, search, measure and rescue agy's conversations."`
	Ask        askCmd        `cmd:"" help:"Ask one question, and print the answer."`
	Families   familiesCmd   `cmd:"" help:"List model families with their levels, aliases and image support."`
	Quota      quotaCmd      `cmd:"" help:"Show how much quota is left."`
	Doctor     doctorCmd     `cmd:"" help:"Check the installation and say how to fix it."`
	Setup      setupCmd      `cmd:"" help:"Connect a host, or install or remove an integration."`
	Serve      serveCmd      `cmd:"" help:"Be an MCP server for agy's conversations, quota and models."`
	Config     configCmd     `cmd:"" help:"Show each setting's value and where it came from."`
	Completion completionCmd `cmd:"" help:"Print a shell completion script or the man page."`
	Version    versionCmd    `cmd:"" help:"Print the wrapper's version (--version prints agy's)."`
	Help       helpCmd       `cmd:"" help:"Show this help, or that of a command."`
}

type setupCmd struct {
	OpenClaw     setupOpenClawCmd `cmd:"" name:"openclaw" help:"Make agy a model provider of OpenClaw."`
	Hermes       setupHermesCmd   `cmd:"" help:"Print the settings for Hermes."`
	Pi           setupPiCmd       `cmd:"" help:"Print the settings for pi, and offer the wrapper under the name agy."`
	Path         setupPathCmd     `cmd:"" help:"Offer the wrapper under the name agy, for hosts that know no other."`
	MCP          setupMCPCmd      `cmd:"" name:"mcp" help:"Add or remove the relay's entry in agy's MCP config."`
	ContextGuard setupGuardCmd    `cmd:"" help:"Install the agy plugin that warns before a compaction."`
}

// commandNames is spelled out, because asking kong would cost every turn.
func commandNames() []string {
	return []string{"ask", "sessions", "families", "quota", "doctor", "setup", "serve", "config", "completion", "version", "help"}
}

func isCommand(name string) bool { return slices.Contains(commandNames(), name) }

// parser returns the parser of the wrapper's own commands.
func (a *app) parser() (*kong.Kong, error) {
	return kong.New(&commands{},
		kong.Name("agy-wrap"),
		kong.Writers(a.stdout, a.stderr),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: helpWidth}),
	)
}

// exitStatus ends a command that has said all it has to say.
type exitStatus int

func (exitStatus) Error() string { return "exit status" }

func (a *app) runCommand(argv []string) int {
	parser, err := a.parser()
	if err != nil {
		return a.fail(err, exit.Failed)
	}
	line, err := liftSettings(parser.Model.Node, argv)
	if err != nil {
		return a.failUsage(err, line.node)
	}
	a.flags = append(a.flags, line.flags...)
	lacksSubcommand := len(line.node.Children) > 0 && line.node.DefaultCmd == nil && len(line.argv) == 1
	if lacksSubcommand {
		// kong prints the choices, and exits.
		parser.Stdout, parser.Exit = a.stderr, func(int) { os.Exit(int(exit.Usage)) }
		line.argv = append(line.argv, "--help")
	}
	ctx, err := parser.Parse(line.argv)
	if err != nil {
		return a.failUsage(err, line.node)
	}
	if err := a.takeFlags(ctx); err != nil {
		return a.fail(err, exit.Usage)
	}
	err = ctx.Run(a)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	} else if err != nil {
		return a.fail(err, 1)
	}
	return 0
}

// failUsage points to the help of command, unless err has a suggestion.
func (a *app) failUsage(err error, command *kong.Node) int {
	if !strings.HasSuffix(err.Error(), "?") {
		err = fmt.Errorf("%w; see agy-wrap help %s", err, commandName(command))
	}
	return a.fail(err, exit.Usage)
}

// takeFlags does what all commands do with the settings: it notes a dry run, and
// names what will have no effect.
func (a *app) takeFlags(ctx *kong.Context) error {
	line := newCommandLine(ctx)
	s, err := a.settings()
	a.dryRun = s.DryRun != "off"
	if line.name != "doctor" { // Its report has the trouble with settings.
		// A flag or a profile that cannot be read may have asked for a dry run.
		if s.BadFlag != nil || (err != nil && s.Origin("profile").Source == settings.Flag) {
			return err
		}
		for _, warning := range s.Warnings {
			a.warn(warning)
		}
	}
	a.warnOfUnusedFlags(line)
	// config shows --dry-run=json as it does any other setting.
	asJSON := s.DryRun == "json" && s.Origin("dry-run").Source == settings.Flag && line.name != "config"
	for _, flag := range ctx.Flags() {
		if asJSON && flag.Name == "json" {
			flag.Target.SetBool(true)
		}
	}
	return nil
}

// runHook answers "__hook NAME ARGS...", which agy calls.
func (a *app) runHook(argv []string) int {
	if len(argv) > 0 && argv[0] == "context-guard" {
		return a.guardHook(argv[1:])
	}
	return a.policyHook(argv)
}
