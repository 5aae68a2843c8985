package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/view"
)

// commands is the wrapper's own command line. kong reads only this: it would
// split and re-encode agy's arguments.
type commands struct {
	// DryRun is here for help and completion. [liftDryRun] takes the flag first.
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
	Help       helpCmd       `cmd:"" help:"Show this help, or that of a command or topic."`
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

// newParser returns the parser of the wrapper's own commands, which fills in line.
func newParser(line *commands, help kong.HelpPrinter) *kong.Kong {
	return kong.Must(line, kong.Name("agy-wrap"), kong.Help(help))
}

// commandTree describes the wrapper's own commands.
func commandTree() *kong.Node { return newParser(new(commands), nil).Model.Node }

// runCommand runs the command in argv, and returns the exit code.
func runCommand(out console, in plan.Invocation, argv []string) int {
	var parsed commands
	parser := newParser(&parsed, func(_ kong.HelpOptions, ctx *kong.Context) error {
		return printHelp(out, func(page *helpPage) { writeCommand(page, ctx.Selected()) })
	})
	line, err := liftSettings(parser.Model.Node, argv)
	if err != nil {
		return out.finish(pointToHelp(err, line.node), exit.Usage)
	}
	in.Flags = slices.Concat(in.Flags, line.flags)
	lacksSubcommand := len(line.node.Children) > 0 && line.node.DefaultCmd == nil && len(line.argv) == 1
	if lacksSubcommand {
		out.stdout = out.stderr
		_ = printHelp(out, func(page *helpPage) { writeCommand(page, line.node) }) // There is nowhere else to say it.
		return int(exit.Usage)
	}
	ctx, err := parser.Parse(line.argv)
	if err != nil {
		return out.finish(pointToHelp(err, line.node), exit.Usage)
	}
	return out.finish(execute(ctx, parsed.Sessions, out, in), 1)
}

// pointToHelp adds the help of command to err, unless that has a suggestion.
func pointToHelp(err error, command *kong.Node) error {
	if strings.HasSuffix(err.Error(), "?") {
		return err
	}
	return fmt.Errorf("%w; see agy-wrap help %s", err, commandName(command))
}

// partialSettings hold what could be read of the settings, and why that is not all.
type partialSettings struct {
	settings *settings.Settings
	err      error
}

// execute calls the Run method of the command that ctx has selected. Its parameters say
// what it needs, and kong supplies them from left to right:
//   - [console], [plan.Invocation], [agy.Home] and [changer];
//   - [*settings.Settings] if a broken config is to stop it, and otherwise [partialSettings];
//   - [*browser] if it reads conversations, and after that [conversationID] if just one.
func execute(ctx *kong.Context, sessions sessionsCmd, out console, in plan.Invocation) error {
	s, settingsErr := loadSettings(in)
	command := commandName(ctx.Selected())
	if command != "doctor" { // Its report has the trouble with settings.
		// A flag or a profile that cannot be read may have asked for a dry run.
		if s.BadFlag != nil || (settingsErr != nil && settings.ProfileName.Origin(s).Source == settings.Flag) {
			return settingsErr
		}
		for _, warning := range s.Warnings {
			out.warn(warning)
		}
	}
	if host, isSetup := strings.CutPrefix(command, "setup "); isSetup && !hasOwnFlag(ctx, "remove") {
		if err := refuseLostRestriction(host, s, in.Flags, in.Args.Flags); err != nil {
			return exit.Usage.Wrap(err)
		}
		if in.Self == "" { // Every setup writes it somewhere.
			return errors.New("the path of this binary cannot be found")
		}
	}
	warnOfUnusedFlags(command, in.Flags, in.Args.Flags, out.warnf)
	// config shows --dry-run=json as it does any other setting.
	dryRunJSON := settings.DryRun.In(s) == "json" && settings.DryRun.Origin(s).Source == settings.Flag && command != "config"
	out.json = hasOwnFlag(ctx, "json") || dryRunJSON

	home := agy.FindHome(in.Env, in.Args)
	progress := view.NewProgress(out.stderr, in.Env, "Reading conversations")
	defer progress.Clear()
	err := errors.Join(
		ctx.BindToProvider(func() (*settings.Settings, error) { return s, settingsErr }),
		ctx.BindSingletonProvider(func() (*browser, error) { return newBrowser(out, in.Env, home, sessions.Root, progress) }),
	)
	if err != nil {
		return err
	}
	return ctx.Run(out, in, home, partialSettings{s, settingsErr}, changer{settings.DryRun.In(s) != "off", settingsErr, out.warnOf})
}
