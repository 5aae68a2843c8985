package plan

import (
	"os"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
)

// refuseLostInput returns an error for a flag that brings a part of the prompt to a
// run that cannot take it. A probe only warns, since hosts give it a turn's flags.
func refuseLostInput(c Call) error {
	row := c.rowOf()
	for _, setting := range c.Settings.All() {
		isInput := setting.Scope == settings.FlagOnly && setting.Asks()
		switch {
		case !isInput || row == probeRow || (whyNot(row, setting) == "" && (!c.Fed || setting.Name == "fork")):
		case row == offRow:
			where := c.Settings.Origin("off").Where()
			return exit.Usage.Errorf("--%s needs a rewrite, but off (%s) allows none; remove one of them", setting.Name, where)
		default:
			return exit.Usage.Errorf("--%s is for a one-shot run; give a prompt with -p, and no --input-format", setting.Name)
		}
	}
	return nil
}

// nameVoid says which settings have no effect on a turn that gives agy args. A flag
// gets a warning; what is configured shows only in a dry run and under debug.
func nameVoid(spec Spec, in prompt.Input, args *agy.Args, notes *note.List) {
	s := spec.Settings
	// A host that reads both of a probe's outputs as one must find only agy's words.
	mayWarn := spec.rowOf() != probeRow || !spec.OutputsMerged
	if mayWarn && !spec.FlagsOverride {
		for _, repeat := range s.Repeats {
			notes.Warnf("%s", repeat)
		}
	}
	for _, setting := range s.All() {
		// The wrapper only guesses that agy has such a command, so instructions go with a word.
		inDoubt := spec.command.guessed && (setting.Name == "system-file" || setting.Name == "instructions")
		warns := mayWarn && (setting.Origin.Source == settings.Flag || inDoubt)
		if !setting.Asks() || (!warns && s.DryRun == "off" && !s.Debug) {
			continue
		}
		where, why := spec.void(setting, in, args)
		if why == "" {
			continue
		}
		what := s.Named(setting.Name) + " has no effect" + where
		notes.Change(what, why)
		if warns {
			notes.Warnf("%s: %s", what, why)
		}
	}
}

// void returns why a setting has no effect, or "". If that is for the kind of run,
// where names it.
func (spec Spec) void(setting settings.Setting, in prompt.Input, args *agy.Args) (where, why string) {
	if spec.cameBack() {
		if setting.Needs == settings.AnyStep || setting.Origin.Source != settings.Flag {
			return "", ""
		}
		return "", "an outer agy-wrap has planned this run, and reached this one through a script named agy"
	}
	row := spec.rowOf()
	why = whyNot(row, setting)
	if why != "" && (setting.Name != "ephemeral" || !spec.Ephemeral()) {
		return " on " + table()[row].name, why
	}
	return "", spec.wanting(setting.Name, in, args)
}

// wanting returns what keeps a setting that applies to this kind of run from having
// an effect, or "". Its cases depend on the call, never on the words of a prompt.
func (spec Spec) wanting(name string, in prompt.Input, args *agy.Args) string {
	switch name {
	case "default-model":
		return spec.memory.defaultWanting()
	case "thinking", "effort-tie":
		return spec.levelWanting(name, in, args)
	case "session", "strict-resume", "max-resume-bytes":
		return spec.resumeWanting(name, in, args)
	case "max-prompt-bytes", "oversize":
		return spec.sizeWanting(name)
	case "mcp-config", "mcp-mode":
		return spec.serversWanting(name)
	case "default-timeout":
		if _, given := spec.args.Lookup("print-timeout"); given {
			return "--print-timeout is given"
		}
	case "permissions":
		if spec.Settings.Permissions == "skip" && !args.On(agy.SkipFlag) && !spec.Args.On(agy.SkipFlag) {
			return "checks are never skipped under a tool cap, with a host's tools or in plan mode"
		}
	case "env-keep":
		if spec.Settings.Env == "inherit" {
			return "without --env, agy gets every variable"
		}
	case "compact-at", "context-limit":
		return spec.contextWanting(name, in, args)
	case "context-warn", "context-urgent":
		if _, err := os.Stat(guard.Dir(spec.home.Plugins())); err != nil {
			return "the context guard is not installed; see agy-wrap setup context-guard"
		}
	}
	return ""
}

func (spec Spec) levelWanting(name string, in prompt.Input, args *agy.Args) string {
	model, level := spec.args.Get("model"), spec.args.Get("effort")
	switch {
	case name == "effort-tie" && model+level+spec.Settings.Thinking == "" && in.Chat == nil:
		return "no model or level is asked for"
	case name == "thinking" && level != "":
		return "--effort is given"
	case name == "thinking" && args.Get("effort") == "" && args.Get("model") == model:
		return "agy takes no --effort for this model"
	}
	return ""
}

func (spec Spec) resumeWanting(name string, in prompt.Input, args *agy.Args) string {
	named := spec.args.Get("conversation") != "" || spec.Settings.Session != ""
	latest := spec.args.On("continue") && spec.Kind.Prints()
	switch {
	case name == "max-resume-bytes" && spec.Fed:
	case !spec.takes(settings.ResumeStep) || (!named && !latest):
		return "no conversation is named to resume"
	case name == "session" && !startsModel(spec, in) && args.Get("conversation") == "":
		return "the session has no conversation, and this command starts none"
	}
	return ""
}

func (spec Spec) sizeWanting(name string) string {
	switch {
	case spec.Kind == agy.Interactive && spec.args.Get("prompt-interactive") == "":
		return "there is no prompt"
	case name == "oversize" && spec.Settings.MaxPromptBytes == 0:
		return "max-prompt-bytes is 0, so no prompt is too long"
	case name == "oversize" && spec.Grant.Capped():
		return "a tool cap leaves agy no tool to open a file"
	}
	return ""
}

func (spec Spec) serversWanting(name string) string {
	s := spec.Settings
	switch {
	case spec.Grant.PrivateAgent && name == "mcp-mode":
		return "the agent of a tool cap has its own way to its server"
	case spec.Grant.PrivateAgent && len(spec.Grant.Gate.Cap.Tools) == 0:
		return "the tool cap allows no tools"
	case spec.Grant.PrivateAgent:
		return ""
	case spec.chained:
		return "the OpenClaw provider's wrapper ran first, and has seen to MCP"
	case s.MCPMode == "off":
		return s.Named("mcp-mode") + " is off"
	case len(s.MCPConfig) == 0:
		return "no servers are given with --mcp-config"
	}
	return ""
}
