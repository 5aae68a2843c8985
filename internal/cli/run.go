package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/run"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

// runAgy plans a run of agy, then prints the plan or carries it out.
func runAgy(out console, in plan.Invocation) int {
	job, err := prepare(out, in, time.Now())
	if err != nil {
		return out.finish(err, exit.Failed)
	}
	defer job.Close()
	return out.finishRun(carryOut(out, job))
}

// prepare plans a run of agy, whose timeout counts from began.
func prepare(out console, in plan.Invocation, began time.Time) (*run.Job, error) {
	in.OutputsMerged = len(in.Flags) > 0 && safefile.SameOpen(os.Stdout, os.Stderr) && !view.IsTerminal(os.Stdout)
	return run.Prepare(context.Background(), in, began, os.Stdin, out.warn)
}

// carryOut executes a job, or in a dry run prints its plan.
func carryOut(out console, job *run.Job) (launch.Status, error) {
	if settings.Debug.In(job.Settings) && job.Planned() {
		logDecisions(out, job)
	}
	if settings.DryRun.In(job.Settings) != "off" {
		r := job.Report(true)
		out.json = out.json || settings.DryRun.In(job.Settings) == "json"
		return launch.Status{}, out.report(r, planText(r))
	}
	return job.Execute(context.Background(), out.stdout, out.stderr)
}

func planText(r run.Report) string {
	out := r.CommandLine() + "\n"
	if r.Stdin != "" {
		out += "stdin " + r.Stdin
	}
	for _, c := range r.Changes {
		out += fmt.Sprintf("  - %s: %s\n", c.What, c.Why)
	}
	if len(r.Reachable) > 0 {
		out += "  - let agy reach only " + strings.Join(r.Reachable, ", ") + ": its network is closed\n"
	}
	return text.Harmless(out)
}

// logDecisions gives each decision on stderr and in the day's log.
func logDecisions(out console, job *run.Job) {
	r := job.Report(false)
	for _, c := range r.Changes {
		out.say("debug", text.Line(c.What+": "+c.Why))
	}
	out.say("debug", text.Line(r.CommandLine()))
	job.Log(out.env.StateDir())
}
