package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A commandLine is one of the wrapper's commands, as kong has parsed it.
type commandLine struct {
	// name is as in "sessions reset".
	name string
	// own holds the command's own flags that were given.
	own map[string]*kong.Flag
	// bare says that it has no argument.
	bare bool
}

func newCommandLine(ctx *kong.Context) commandLine {
	line := commandLine{name: commandName(ctx.Selected()), own: map[string]*kong.Flag{}, bare: isBare(ctx)}
	for _, step := range ctx.Path {
		if step.Flag != nil && !step.Flag.Target.IsZero() {
			line.own[step.Flag.Name] = step.Flag
		}
	}
	return line
}

func commandName(node *kong.Node) (name string) {
	for ; node.Parent != nil; node = node.Parent {
		name = strings.TrimSpace(node.Name + " " + name)
	}
	return name
}

// uses reports whether a flag that is not the command's own has an effect on it. isSetting
// tells the wrapper's flags from agy's. A command that is not listed uses none.
func (c commandLine) uses(flag string, isSetting bool) bool {
	is := func(names ...string) bool { return slices.Contains(names, flag) }
	findsData := is("gemini_dir", "app_data_dir")
	asksAgy := findsData || is("profile", "agy", "env", "env-keep", "proxy", "sign-in")
	setsLevel := is("profile", "context-warn", "context-urgent")
	readsData := findsData && c.own["root"] == nil
	choosesSession := c.bare && c.own["all"] == nil && is("session", "profile")
	installs := c.own["remove"] == nil
	if flag == "dry-run" {
		return true
	}
	switch c.name {
	case "ask": // It is a run, whose plan names what has no effect.
		return !is("check", "dialect", "off", "stream-turns")
	case "help": // agy adds its own.
		return is("profile", "agy")
	case "config", "setup hermes", "setup pi": // The last two say which settings a host will not get.
		return isSetting
	case "doctor":
		return isSetting || findsData || is("settings", "dangerously-skip-permissions") || (is("model") && c.own["live"] != nil)
	case "serve": // A delegation is a run, always checked and never stripped.
		return asksAgy || is("context-limit") || (c.delegates() && !is("check", "strip"))
	case "families", "quota":
		return asksAgy
	case "setup openclaw":
		return is("profile") || (installs && (asksAgy || is("permissions", "confine", "writable")))
	case "setup context-guard":
		return is("profile", "gemini_dir") || (installs && setsLevel)
	case "setup mcp":
		return is("profile", "gemini_dir")
	case "setup path", "sessions forget":
		return is("profile")
	case "sessions reset", "sessions restore", "sessions usage", "sessions prune":
		return readsData || is("profile")
	case "sessions names":
		return readsData && c.own["json"] == nil
	case "sessions show", "sessions export", "sessions tasks", "sessions artifacts", "sessions subagents":
		return readsData || choosesSession
	case "sessions status":
		return readsData || choosesSession || is("profile", "context-limit") || (setsLevel && c.own["json"] == nil)
	}
	return readsData && strings.HasPrefix(c.name, "sessions ")
}

// usesSetting is [commandLine.uses] for a command that has none of its own flags yet.
func usesSetting(command *kong.Node, setting string) bool {
	return commandLine{name: commandName(cmp.Or(command.DefaultCmd, command))}.uses(setting, true)
}

// delegates reports whether serve offers a tool that starts a turn.
func (c commandLine) delegates() bool {
	if c.own["enable"] == nil {
		return false
	}
	tools, _ := c.own["enable"].Target.Interface().([]string)
	return slices.ContainsFunc(tools, func(tool string) bool { return tool != "reset" })
}

// idleOwnFlags returns the command's own flags that have no effect on it as it is given.
func (c commandLine) idleOwnFlags() (idle []string) {
	add := func(flag string, when bool) {
		if when && c.own[flag] != nil {
			idle = append(idle, "--"+flag)
		}
	}
	add("permissions", c.own["remove"] != nil)
	add("sign-in", c.own["remove"] != nil)
	add("live", c.own["remove"] != nil)
	add("format", c.own["remove"] != nil && c.own["json"] == nil)
	add("format", c.own["json"] != nil && (c.name == "setup hermes" || c.name == "setup pi"))
	add("limit", c.name == "sessions status" && c.own["all"] == nil)
	add("root", c.name == "sessions forget" || (c.name == "sessions names" && c.own["json"] != nil))
	return idle
}

// warnOfUnusedFlags gives one warning for each flag that has no effect on the command.
func (a *app) warnOfUnusedFlags(line commandLine) {
	unused := line.idleOwnFlags()
	for i, f := range slices.Concat(a.flags, a.args.Flags) {
		if !line.uses(f.Name, i < len(a.flags)) && !slices.Contains(unused, f.Spelling()) {
			unused = append(unused, f.Spelling())
		}
	}
	for _, flag := range unused {
		a.warnf("%s has no effect on this %s command", flag, line.name)
	}
}
