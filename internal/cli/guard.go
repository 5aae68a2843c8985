package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupGuardCmd struct {
	Remove bool `help:"Take the plugin out." xor:"warn,urgent"`
	Warn   *int `name:"context-warn" placeholder:"PERCENT" xor:"warn" help:"Fix the level of the warning, instead of following the settings."`
	Urgent *int `name:"context-urgent" placeholder:"PERCENT" xor:"urgent" help:"Fix the level of the urgent warning likewise."`
	JSON   bool `name:"json" help:"Print JSON."`
}

func (c setupGuardCmd) Run(a *app) error {
	plugins := a.home().Plugins()
	if plugins == "" {
		return errors.New("there is no home folder to find agy's plugins in; set HOME")
	}
	dir := guard.Dir(plugins)
	change, err := c.plan(a, dir)
	if err != nil {
		return err
	}
	if err := a.apply(change.Apply); err != nil {
		return err
	}
	if c.JSON {
		return a.printJSON(struct {
			Path      string `json:"path"`
			Installed bool   `json:"installed"`
			Changed   bool   `json:"changed"`
			DryRun    bool   `json:"dry_run"`
		}{dir, !c.Remove, change.Needed(), a.dryRun})
	}
	said := "The context guard is already installed in"
	switch {
	case c.Remove && change.Needed():
		said = a.tense("Removed", "Would remove") + " the context guard from"
	case c.Remove:
		said = "The context guard is not installed in"
	case change.Needed():
		said = a.tense("Installed", "Would install") + " the context guard in"
	}
	_, err = fmt.Fprintln(a.stdout, said, text.Line(dir))
	return err
}

func (c setupGuardCmd) plan(a *app, dir string) (guard.Change, error) {
	if c.Remove {
		return guard.PlanRemove(dir), nil
	}
	s, err := a.settings()
	if err != nil {
		return guard.Change{}, exit.Usage.Wrap(err)
	}
	flags, err := setup.GuardFlags(s, c.Warn, c.Urgent)
	if err != nil {
		return guard.Change{}, err
	}
	if launch.NeedsDoubleQuotes(a.self) {
		a.warnf("the guard needs agy %s or later, since the wrapper's path has to be quoted", agy.QuotedHooks.Since())
	}
	return guard.PlanInstall(dir, a.self, flags)
}

// guardHook answers agy before a model call. Whatever goes wrong, it says {}
// and exits 0: a guard must never cost a turn.
func (a *app) guardHook([]string) int {
	var reply guard.Reply
	s, err := a.settings()
	if err == nil {
		reply, err = guard.Answer(os.Stdin, a.home(), guard.Levels{Warn: s.ContextWarn, Urgent: s.ContextUrgent}, s.ContextLimit)
	}
	if err != nil && s.Debug {
		a.warnf("context guard: %v", err)
	}
	_ = json.NewEncoder(a.stdout).Encode(reply) // There is no one else to tell.
	return 0
}
