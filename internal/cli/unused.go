package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/settings"
)

// hasOwnFlag reports whether the command was given one of its own flags, and not as false.
func hasOwnFlag(ctx *kong.Context, name string) bool {
	return slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool {
		return step.Flag != nil && step.Flag.Name == name && !step.Flag.Target.IsZero()
	})
}

func commandName(node *kong.Node) (name string) {
	for ; node.Parent != nil; node = node.Parent {
		name = strings.TrimSpace(node.Name + " " + name)
	}
	return name
}

// uses reports whether a flag that is not the command's own can have an effect on it.
// isSetting tells the wrapper's flags from agy's. A command that is not listed uses none.
func uses(command, flag string, isSetting bool) bool {
	is := func(names ...string) bool { return slices.Contains(names, flag) }
	has := func(some settings.Commands) bool { return settings.Lookup(flag).Commands&some != 0 }
	isProfile := is(settings.ProfileName.Name)
	findsData := is("gemini_dir", "app_data_dir")
	if is(settings.DryRun.Name) {
		return true
	}
	switch command {
	case "ask": // It is a run, whose plan names what has no effect.
		return !has(settings.NotForAsk)
	case "help": // agy adds its own.
		return has(settings.ForHelp)
	case "config", "setup hermes", "setup pi": // The last two say which settings a host will not get.
		return isSetting
	case "doctor":
		return isSetting || findsData || is("settings", "dangerously-skip-permissions")
	case "serve": // A delegation is a run, always checked and never stripped.
		return !has(settings.NotForDelegations)
	case "families", "quota":
		return findsData || has(settings.ForProbes)
	case "setup openclaw":
		return findsData || has(settings.ForProbes|settings.ForSetupOpenClaw)
	case "setup context-guard":
		return is("gemini_dir") || has(settings.ForLevels)
	case "setup mcp":
		return isProfile || is("gemini_dir")
	case "setup path", "sessions forget":
		return isProfile
	case "sessions reset", "sessions restore", "sessions usage", "sessions prune", "sessions rm":
		return findsData || isProfile
	case "sessions show", "sessions export", "sessions tasks", "sessions artifacts", "sessions subagents":
		return findsData || has(settings.ForOneSession)
	case "sessions status":
		return findsData || has(settings.ForOneSession|settings.ForStatus|settings.ForLevels)
	}
	return findsData && strings.HasPrefix(command, "sessions ")
}

// usesSetting is [uses] for a setting, and a command that may stand for its default subcommand.
func usesSetting(command *kong.Node, setting string) bool {
	return uses(commandName(cmp.Or(command.DefaultCmd, command)), setting, true)
}

// warnOfUnusedFlags gives one warning for each flag that has no effect on the command.
func warnOfUnusedFlags(command string, flags, agyFlags []agy.Flag, warnf func(string, ...any)) {
	warned := map[string]bool{}
	for i, f := range slices.Concat(flags, agyFlags) {
		if !uses(command, f.Name, i < len(flags)) && !warned[f.Spelling()] {
			warned[f.Spelling()] = true
			warnf("%s has no effect on this %s command", f.Spelling(), command)
		}
	}
}

// refuseLostRestriction refuses a restriction that a setup is given, and would not hand on.
func refuseLostRestriction(host string, s *settings.Settings, flags, agyFlags []agy.Flag) error {
	// The others hand on no profile, and leave a host the variables that it has.
	setsVariables := host == "openclaw" || host == "hermes" || host == "pi"
	for _, setting := range s.Restrictions() {
		from := setting.Origin.Source
		byProfileFlag := from == settings.Profile && settings.ProfileName.Origin(s).Source == settings.Flag
		given := from == settings.Flag || (setsVariables && from == settings.Variable) || (!setsVariables && byProfileFlag)
		applied := host == "openclaw" && setting.Commands&(settings.ForProbes|settings.ForSetupOpenClaw) != 0
		if given && !applied {
			return fmt.Errorf("setup %s cannot hand on %s, so nothing is set up; set %s in the wrapper's config file", host, setting.Named(s), setting.Name)
		}
	}
	lost := []string{"sandbox", "mode", "settings", "approval-mode", settings.SenderTools.Name}
	if host != "openclaw" {
		lost = append(lost, settings.Writable.Name, settings.Hide.Name, settings.AllowHost.Name, settings.Namespaces.Name)
	}
	for _, f := range slices.Concat(flags, agyFlags) {
		if slices.Contains(lost, f.Name) {
			return fmt.Errorf("setup %s cannot hand on %s, so nothing is set up; restrict agy in the wrapper's config file", host, f.Spelling())
		}
	}
	return nil
}
