package cli

import (
	"fmt"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupMCPCmd struct {
	Remove bool `help:"Take the entry out, and whatever a killed run in direct mode left."`
	DryRun bool `help:"Say what would change, and change nothing."`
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
	// The wrapper's own --dry-run may stand before the command.
	s, _ := a.settings()
	change, err := setup.PlanRelay(path, a.self, c.Remove)
	if err != nil {
		return err
	}
	report := setupMCPReport{RelayChange: change, DryRun: c.DryRun || s.DryRun != "off"}
	if !report.DryRun {
		if err := change.Apply(); err != nil {
			return err
		}
	}
	if change.Disabled && !c.Remove {
		a.warnf(`the entry has "disabled": true, so agy does not start it`)
	}
	if c.JSON {
		return a.printJSON(report)
	}
	_, err = fmt.Fprintln(a.stdout, text.Harmless(report.sentence(c.Remove)))
	return err
}

func (r setupMCPReport) sentence(removing bool) string {
	verb := func(did, do string) string {
		if r.DryRun {
			return "would " + do
		}
		return did
	}
	var s string
	switch {
	case r.Action == "add":
		s = fmt.Sprintf("%s the relay (%s) to %s", verb("added", "add"), r.Command, r.File)
	case r.Action == "update":
		s = fmt.Sprintf("%s the relay in %s at %s", verb("pointed", "point"), r.File, r.Command)
	case r.Action == "remove":
		s = fmt.Sprintf("%s the relay from %s", verb("removed", "remove"), r.File)
	case removing:
		s = "the relay is not in " + r.File
	default:
		s = "the relay is already in " + r.File
	}
	if r.Swept {
		s += "\n" + verb("removed", "remove") + " the servers that a killed run left"
	}
	return s
}
