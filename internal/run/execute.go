package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/turn"
)

// Execute carries the job out on this process's own streams, and returns the status
// to end with. Where the plan allows, it becomes agy and does not return.
func (j *Job) Execute(ctx context.Context, stdout, stderr io.Writer) (launch.Status, error) {
	ctx, release := j.deadline.bind(ctx)
	defer release()
	// An effect may warn while agy runs, as the proxy does. A printer must then place the line.
	var printing atomic.Pointer[printer]
	applied, err := j.begin(ctx, stderr, func(message string) {
		if out := printing.Load(); out != nil {
			out.Warn(message)
		} else {
			j.warn(message)
		}
	})
	defer applied.End()
	defer j.Close()
	sig, interrupted := errors.AsType[interruption](err)
	switch {
	case interrupted:
		return launch.Status{Signal: syscall.Signal(sig)}, nil
	case turn.IsOutOfTime(err):
		j.Close()
		applied.End()
		return j.printUnstarted(turn.Prior{}.Refused(err), stdout, stderr)
	case err != nil:
		return launch.Status{}, err
	case !j.plan.Supervise:
		applied.BeforeExec()
		safefile.KeepKeysOnExec() // The holds on the conversation last until agy ends.
		return launch.Status{}, launch.Exec(j.plan.Command)
	case j.plan.Watch == nil:
		status, err := launch.Supervise().Run(j.plan.Command)
		j.closeLease(err != nil || !status.OK(), j.warn)
		applied.End()
		return status, cmp.Or(err, applied.Err())
	}

	launch.KeepCommands()
	out := newPrinter(j.plan.Watch, stdout, stderr)
	runner := &turn.Runner{Supervisor: launch.Supervise(), Stdin: os.Stdin, Stderr: out.stderr}
	out.present(j, runner)
	printing.Store(out)
	summary, err := j.follow(ctx, applied, runner, out)
	printing.Store(nil)
	return out.end(summary, err)
}

// printUnstarted gives the caller the outcome of a run that did not get as far as agy.
func (j *Job) printUnstarted(o *turn.Outcome, stdout, stderr io.Writer) (launch.Status, error) {
	out, summary := newPrinter(j.plan.Watch, stdout, stderr), turn.Summary{InBand: j.plan.Watch.InBand}
	out.present(j, new(turn.Runner))
	out.Finish(o)
	summary.Add(o)
	return out.end(summary, nil)
}

// Ask carries out a job of one checked turn for a caller in this process, and
// returns its outcome. watch sees each step that the job's restrictions let pass.
// Its error ends the turn, and comes back as [turn.Outcome.Forbidden].
func (j *Job) Ask(ctx context.Context, watch func(*agy.Step) error) (*turn.Outcome, error) {
	if j.plan.Watch == nil {
		return nil, errors.New("the run is no checked turn")
	}
	ctx, release := j.deadline.bind(ctx)
	defer release()
	applied, err := j.begin(ctx, nil, j.warn)
	defer applied.End()
	switch {
	case turn.IsOutOfTime(err):
		return turn.Prior{}.Refused(err), nil
	case err != nil:
		return nil, err
	}
	restrictions := j.plan.Watch.Turn.Watch
	j.plan.Watch.Turn.Watch = func(step *agy.Step) error {
		if restrictions != nil {
			if err := restrictions(step); err != nil {
				return err
			}
		}
		return watch(step)
	}
	// This supervisor catches no signals: those are the caller's.
	out := &collector{warn: j.warn}
	_, err = j.follow(ctx, applied, &turn.Runner{Supervisor: new(launch.Supervisor)}, out)
	return out.outcome, err
}

// A collector keeps only the outcome.
type collector struct {
	outcome *turn.Outcome
	warn    func(message string)
}

func (c *collector) Pass(agy.Line)          {}
func (c *collector) Tick()                  {}
func (c *collector) Wait(time.Duration)     {}
func (c *collector) Err() error             { return nil }
func (c *collector) Finish(o *turn.Outcome) { c.outcome = o }
func (c *collector) Warn(message string)    { c.warn(message) }
