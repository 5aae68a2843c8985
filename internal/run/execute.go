package run

import (
	"context"
	"errors"
	"io"
	"os"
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
	applied, err := j.begin(ctx, stderr)
	defer applied.End()
	sig, interrupted := errors.AsType[interruption](err)
	switch {
	case interrupted:
		return launch.Status{Signal: syscall.Signal(sig)}, nil
	case err != nil:
		return launch.Status{}, err
	case !j.plan.Supervise:
		applied.BeforeExec()
		safefile.KeepKeysOnExec() // The claims on the conversation last until agy ends.
		return launch.Status{}, launch.Exec(j.plan.Command)
	case j.plan.Watch == nil:
		return launch.Supervise().Run(j.plan.Command)
	}

	launch.KeepCommands()
	out := newPrinter(j.plan.Watch, stdout, stderr)
	runner := &turn.Runner{Supervisor: launch.Supervise(), Stdin: os.Stdin, Stderr: out.stderr}
	out.present(j.presentation, runner)
	summary, err := j.follow(ctx, runner, out)
	// Other runs must not wait for a caller that is slow to read.
	j.Close()
	applied.End()
	return out.end(summary, err)
}

// Ask carries out a job of one checked turn for a caller in this process, and
// returns its outcome. watch sees each step that the job's restrictions let pass.
// Its error ends the turn, and comes back as [turn.Outcome.Forbidden].
func (j *Job) Ask(ctx context.Context, watch func(*agy.Step) error) (*turn.Outcome, error) {
	if j.plan.Watch == nil {
		return nil, errors.New("the run is no checked turn")
	}
	applied, err := j.begin(ctx, nil)
	defer applied.End()
	if err != nil {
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
	_, err = j.follow(ctx, &turn.Runner{Supervisor: new(launch.Supervisor)}, out)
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
