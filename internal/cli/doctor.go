package cli

import (
	"context"
	"fmt"
	"strings"

	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/doctor"
	"agy-wrap/internal/text"
)

type doctorCmd struct {
	Live bool `help:"Spend a few real turns to prove that this agy obeys hooks, as --only-tools and --approve require."`
	JSON bool `name:"json" help:"Print JSON."`
}

func (c doctorCmd) Run(a *app) error {
	exam := doctor.Exam{Env: a.env, Self: a.self, Args: a.args, Live: c.Live}
	exam.Note = func(message string) { a.say("note", message) }
	exam.Settings, exam.SettingsErr = a.settings()
	exam.Agy, exam.AgyErr = a.prober(exam.Settings)
	report := exam.Run(context.Background())
	var err error
	if c.JSON {
		err = a.printJSON(report)
	} else {
		err = a.printChecks(report)
	}
	if err == nil && !report.OK {
		return exitStatus(1)
	}
	return err
}

func (a *app) printChecks(report doctor.Report) error {
	screen := view.New(a.stdout, a.env)
	styles := map[doctor.Status]view.Style{doctor.OK: view.Green, doctor.Warn: view.Yellow, doctor.Fail: view.Red, doctor.Skip: view.Dim}
	var out strings.Builder
	// Lines are never clipped: a fix is there to be copied.
	row := func(status doctor.Status, name, detail string) {
		fmt.Fprintf(&out, "%s  %-13s  %s\n", screen.Paint(styles[status], fmt.Sprintf("%-4s", status)), name, text.Line(detail))
	}
	for _, check := range report.Checks {
		for i := 0; check.Name == "live" && i < len(report.Proofs); i++ {
			proof, status := report.Proofs[i], doctor.Fail
			if proof.OK {
				status = doctor.OK
			}
			row(status, "proof", strings.TrimSuffix(proof.Name+": "+proof.Detail, ": "))
		}
		row(check.Status, check.Name, check.Detail)
		if check.Fix != "" {
			row("", "", "fix: "+check.Fix)
		}
	}
	_, err := fmt.Fprint(a.stdout, out.String())
	return err
}
