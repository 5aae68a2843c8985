package cli

import (
	"context"
	"fmt"
	"os"

	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/run"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

func (a *app) invocation() plan.Invocation {
	dir, _ := os.Getwd() // Only some plans need it.
	return plan.Invocation{
		Args: a.args, Flags: a.flags, Env: a.env, Self: a.self, Dir: dir,
		StdinIsTerminal: func() bool { return isTerminal(os.Stdin) },
		AsAgy:           a.asAgy, OutputsMerged: len(a.flags) > 0 && outputsMerged(),
	}
}

// outputsMerged reports whether a program reads stdout and stderr as one.
func outputsMerged() bool { return safefile.SameOpen(os.Stdout, os.Stderr) && !isTerminal(os.Stdout) }

// prober returns a prober for the real agy. Beside an error, it is one that
// knows nothing.
func (a *app) prober(s *settings.Settings) (probe.Prober, error) {
	path, err := a.findAgy(s)
	if err != nil {
		return probe.Prober{}, err
	}
	call := plan.NewCall(a.invocation(), s)
	call.Agy = path
	p := call.Prober(a.warn)
	p.Unasked = a.noteUnasked()
	return p, nil
}

// runAgy plans a run of agy, then prints the plan or carries it out.
func (a *app) runAgy() int {
	ctx := context.Background()
	a.renewProof(ctx)
	job, err := run.Prepare(ctx, a.invocation(), os.Stdin, a.warn)
	if err != nil {
		return a.fail(err, exit.Failed)
	}
	defer job.Close()
	status, err := a.carryOut(job)
	if err != nil {
		return a.fail(err, exit.Failed)
	}
	return status.Mirror()
}

// carryOut executes a job, or in a dry run prints its plan.
func (a *app) carryOut(job *run.Job) (launch.Status, error) {
	if job.Settings.Debug {
		a.debug(job)
	}
	if job.Settings.DryRun != "off" {
		return launch.Status{}, a.printPlan(job.Report(true), job.Settings.DryRun == "json")
	}
	return job.Execute(context.Background(), a.stdout, a.stderr)
}

func (a *app) printPlan(r run.Report, asJSON bool) error {
	if asJSON {
		return a.printJSON(r)
	}
	out := r.CommandLine() + "\n"
	if r.Stdin != "" {
		out += "stdin " + r.Stdin
	}
	for _, c := range r.Changes {
		out += fmt.Sprintf("  - %s: %s\n", c.What, c.Why)
	}
	_, err := fmt.Fprint(a.stdout, text.Harmless(out))
	return err
}

// debug gives each decision on stderr and in the day's log.
func (a *app) debug(job *run.Job) {
	r := job.Report(false)
	for _, c := range r.Changes {
		a.say("debug", text.Line(c.What+": "+c.Why))
	}
	a.say("debug", text.Line(r.CommandLine()))
	job.Log(a.env.StateDir())
}
