package cli

import (
	"encoding/json"
	"errors"
	"os"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupGuardCmd struct {
	Remove bool    `help:"Take the plugin out." xor:"warn,urgent"`
	Warn   *string `name:"context-warn" placeholder:"PERCENT" xor:"warn" help:"Fix the level of the warning, instead of following the settings."`
	Urgent *string `name:"context-urgent" placeholder:"PERCENT" xor:"urgent" help:"Fix the level of the urgent warning likewise."`
	jsonFlag
}

func (c setupGuardCmd) Run(out console, in plan.Invocation, home agy.Home, ch changer) error {
	plugins := home.Plugins()
	if plugins == "" {
		return errors.New("there is no home folder to find agy's plugins in; set HOME")
	}
	dir := guard.Dir(plugins)
	change, err := c.plan(out, in, dir)
	if err != nil {
		return err
	}
	if err := ch.apply(change.Apply); err != nil {
		return err
	}
	said := "The context guard is already installed in"
	switch {
	case c.Remove && change.Needed():
		said = ch.tense("Removed", "Would remove") + " the context guard from"
	case c.Remove:
		said = "The context guard is not installed in"
	case change.Needed():
		said = ch.tense("Installed", "Would install") + " the context guard in"
	}
	return out.report(struct {
		Path      string `json:"path"`
		Installed bool   `json:"installed"`
		Changed   bool   `json:"changed"`
		DryRun    bool   `json:"dry_run"`
	}{dir, !c.Remove, change.Needed(), ch.dryRun}, said+" "+text.Line(dir)+"\n")
}

func (c setupGuardCmd) plan(out console, in plan.Invocation, dir string) (guard.Change, error) {
	if c.Remove {
		return guard.PlanRemove(dir), nil
	}
	// The levels are settings, and mean the same before the command.
	s, err := loadSettings(withFlag(withFlag(in, settings.ContextWarn.Name, c.Warn), settings.ContextUrgent.Name, c.Urgent))
	if err != nil {
		return guard.Change{}, err
	}
	flags, err := setup.GuardFlags(s)
	if err != nil {
		return guard.Change{}, err
	}
	if launch.NeedsDoubleQuotes(in.Self) {
		out.warnf("the guard needs agy %s or later, since the wrapper's path has to be quoted", agy.QuotedHooks.Since())
	}
	return guard.PlanInstall(dir, in.Self, flags)
}

func guardLevels(s *settings.Settings) guard.Levels {
	return guard.Levels{Warn: settings.ContextWarn.In(s), Urgent: settings.ContextUrgent.In(s)}
}

// guardHook answers agy before a model call. Whatever goes wrong, it says {}
// and does not fail: a guard must never cost a turn.
func guardHook(out console, in plan.Invocation) {
	var reply guard.Reply
	s, err := loadSettings(in)
	if err == nil {
		reply, err = guard.Answer(os.Stdin, agy.FindHome(in.Env, in.Args), guardLevels(s), settings.ContextLimit.In(s))
	}
	if err != nil && settings.Debug.In(s) {
		out.warnf("context guard: %v", err)
	}
	_ = json.NewEncoder(out.stdout).Encode(reply) // There is no one else to tell.
}
