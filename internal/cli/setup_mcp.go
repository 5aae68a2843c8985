package cli

import (
	"fmt"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupMCPCmd struct {
	Remove bool `help:"Take the entry out, and whatever a killed run in direct mode left."`
	JSON   bool `name:"json" help:"Print JSON."`
}

type setupMCPReport struct {
	setup.RelayChange
	DryRun bool `json:"dry_run"`
}

func (c setupMCPCmd) Run(a *app) error {
	path := a.home().MCPConfig()
	if path == "" {
		return exit.Usage.Errorf("there is no home folder to find agy's MCP config in; set HOME or give --gemini_dir")
	}
	change, err := setup.PlanRelay(path, a.self, c.Remove)
	if err != nil {
		return err
	}
	report := setupMCPReport{RelayChange: change, DryRun: a.dryRun}
	if err := a.apply(change.Apply); err != nil {
		return err
	}
	if change.Disabled && !c.Remove {
		a.warnf(`the entry has "disabled": true, so agy does not start it`)
	}
	if c.JSON {
		return a.printJSON(report)
	}
	_, err = fmt.Fprintln(a.stdout, text.Harmless(report.sentence(a, c.Remove)))
	return err
}

func (r setupMCPReport) sentence(a *app, removing bool) string {
	var s string
	switch {
	case r.Action == "add":
		s = fmt.Sprintf("%s the relay (%s) to %s", a.tense("added", "would add"), r.Command, r.File)
	case r.Action == "update":
		s = fmt.Sprintf("%s the relay in %s at %s", a.tense("pointed", "would point"), r.File, r.Command)
	case r.Action == "remove":
		s = fmt.Sprintf("%s the relay from %s", a.tense("removed", "would remove"), r.File)
	case removing:
		s = "the relay is not in " + r.File
	default:
		s = "the relay is already in " + r.File
	}
	if r.Swept {
		s += "\n" + a.tense("removed", "would remove") + " the servers that a killed run left"
	}
	return s
}
