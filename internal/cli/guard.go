package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"agy-wrap/internal/exit"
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
	report := struct {
		Path      string `json:"path"`
		Installed bool   `json:"installed"`
		Changed   bool   `json:"changed"`
	}{Path: guard.Dir(plugins), Installed: !c.Remove}
	var err error
	var said string
	if c.Remove {
		said = "The context guard is not installed in %s\n"
		report.Changed, err = guard.Remove(report.Path)
		if report.Changed {
			said = "Removed the context guard from %s\n"
		}
	} else {
		said = "The context guard is already installed in %s\n"
		report.Changed, err = c.install(a, report.Path)
		if report.Changed {
			said = "Installed the context guard in %s\n"
		}
	}
	if err != nil {
		return err
	} else if c.JSON {
		return a.printJSON(report)
	}
	_, err = fmt.Fprintf(a.stdout, said, text.Line(report.Path))
	return err
}

func (c setupGuardCmd) install(a *app, dir string) (changed bool, err error) {
	s, err := a.settings()
	if err != nil {
		return false, exit.Usage.Wrap(err)
	}
	flags, err := setup.GuardFlags(s, c.Warn, c.Urgent)
	if err != nil {
		return false, err
	}
	return guard.Install(dir, a.self, flags)
}

// guardHook answers agy before a model call. Whatever goes wrong, it says {}
// and exits 0: a guard must never cost a turn.
func (a *app) guardHook([]string) int {
	var reply guard.Reply
	s, err := a.settings()
	if err == nil {
		reply, err = guard.Answer(os.Stdin, a.home().Data, guard.Levels{Warn: s.ContextWarn, Urgent: s.ContextUrgent})
	}
	if err != nil && s.Debug {
		a.warnf("context guard: %v", err)
	}
	_ = json.NewEncoder(a.stdout).Encode(reply) // There is no one else to tell.
	return 0
}
