package cli

import (
	"fmt"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupMCPCmd struct {
	Remove bool `help:"Take the entry out, and whatever a killed run in direct mode left."`
	jsonFlag
}

type setupMCPReport struct {
	setup.RelayChange
	DryRun bool `json:"dry_run"`
}

func (c setupMCPCmd) Run(out console, in plan.Invocation, home agy.Home, ch changer) error {
	path := home.MCPConfig()
	if path == "" {
		return exit.Usage.Errorf("there is no home folder to find agy's MCP config in; set HOME or give --gemini_dir")
	}
	change, err := setup.PlanRelay(path, in.Self, c.Remove)
	if err != nil {
		return err
	}
	if err := ch.apply(change.Apply); err != nil {
		return err
	}
	if change.Disabled && !c.Remove {
		out.warnf(`the entry has "disabled": true, so agy does not start it`)
	}
	report := setupMCPReport{RelayChange: change, DryRun: ch.dryRun}
	return out.report(report, text.Harmless(report.sentence(ch, c.Remove))+"\n")
}

func (r setupMCPReport) sentence(ch changer, removing bool) string {
	var s string
	switch {
	case r.Action == "add":
		s = fmt.Sprintf("%s the relay (%s) to %s", ch.tense("added", "would add"), r.Command, r.File)
	case r.Action == "update":
		s = fmt.Sprintf("%s the relay in %s at %s", ch.tense("pointed", "would point"), r.File, r.Command)
	case r.Action == "remove":
		s = fmt.Sprintf("%s the relay from %s", ch.tense("removed", "would remove"), r.File)
	case removing:
		s = "the relay is not in " + r.File
	default:
		s = "the relay is already in " + r.File
	}
	if r.Swept {
		s += "\n" + ch.tense("removed", "would remove") + " the servers that a killed run left"
	}
	return s
}
