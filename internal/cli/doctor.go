package cli

import (
	"context"
	"fmt"
	"strings"

	"agy-wrap/internal/doctor"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type doctorCmd struct {
	Live bool `help:"Also try this agy with a scripted model, offline and for free."`
	jsonFlag
}

func (c doctorCmd) Run(out console, in plan.Invocation, read partialSettings) error {
	exam := doctor.Exam{Env: in.Env, Self: in.Self, Args: in.Args, Live: c.Live, Note: out.note, Settings: read.settings, SettingsErr: read.err}
	exam.Agy, exam.AgyErr = newProber(out, in, exam.Settings)
	report := exam.Run(context.Background())
	if err := out.report(report, checksText(out.screen(), report)); err != nil || report.OK {
		return err
	}
	return errReported
}

func checksText(screen view.Screen, report doctor.Report) string {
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
			row(status, "proof", proof.Name+": "+proof.Detail)
			if proof.Means != "" {
				row("", "", "means: "+proof.Means)
			}
		}
		row(check.Status, check.Name, check.Detail)
		if check.Fix != "" {
			row("", "", "fix: "+check.Fix)
		}
	}
	return out.String()
}
