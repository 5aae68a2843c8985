// Package run carries plans out. It does the reading, asking and locking that
// planning must not, applies the effects, and then becomes agy or follows it.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
)

// A Job is a run that is planned and has not begun. Close it, unless it execs.
type Job struct {
	Settings *settings.Settings

	plan    plan.Plan
	changes []note.Change
	warn    func(message string)
	// unclaim, if set, lets other runs have the plan's binding.
	unclaim func()
}

// Prepare plans a run. warn is told of each convenience that fails, then and later.
func Prepare(ctx context.Context, in plan.Invocation, stdin io.Reader, warn func(message string)) (*Job, error) {
	job := &Job{warn: warn}
	var notes note.List
	err := job.prepare(ctx, in, stdin, &notes)
	job.changes = notes.Changes
	for _, warning := range notes.Warnings {
		warn(warning)
	}
	if err != nil {
		job.Close()
		return nil, err
	}
	return job, nil
}

// prepare plans until the plan lacks nothing. A plan may turn out to need an answer
// from agy, or the claim on a session; each is fetched, and the plan made again.
// Nearly every run needs neither.
func (j *Job) prepare(ctx context.Context, in plan.Invocation, stdin io.Reader, notes *note.List) error {
	call, err := plan.Identify(in, notes)
	if err != nil {
		return err
	}
	j.Settings = call.Settings
	var input prompt.Input
	if call.Kind == agy.OneShot {
		input, err = prompt.Read(call.Caller(stdin), notes)
		if err != nil {
			return exit.Usage.Wrap(err)
		}
	}

	dryRun := call.Settings.DryRun != "off"
	later := new(probe.Later)
	for {
		attempt := note.List{Changes: slices.Clip(notes.Changes), Warnings: slices.Clip(notes.Warnings)}
		j.plan, err = planOnce(call, input, later, &attempt)
		switch {
		case later.Open() && !dryRun:
			later.Ask(ctx, call.Prober(j.warn))
			err = context.Cause(ctx)
		case err == nil && j.plan.Binding != nil && j.unclaim == nil && !dryRun:
			// A parallel run may be starting the same conversation.
			err = j.claim(ctx, j.plan.Binding)
		default:
			if j.plan.Binding == nil {
				j.Close()
			}
			*notes = attempt
			return err
		}
		if err != nil {
			return exit.Usage.Wrap(err)
		}
	}
}

func planOnce(call plan.Call, input prompt.Input, later *probe.Later, notes *note.List) (plan.Plan, error) {
	spec, err := plan.Process(call, input, later, notes)
	if err != nil {
		return plan.Plan{}, err
	}
	return plan.Turn(spec, input, notes)
}

func (j *Job) claim(ctx context.Context, b *plan.Binding) error {
	name := cmp.Or(b.Ref.Name, b.Ref.ID)
	wait := effect.Wait{
		Busy: safefile.ErrBusy, Quiet: 30 * time.Second, Long: 10 * time.Minute,
		Notice: fmt.Sprintf("waiting for another run to start the conversation for %q", name),
	}
	err := wait.For(ctx, j.warn, func(limit time.Duration) (err error) {
		j.unclaim, err = b.Store.Claim(b.Ref, limit)
		return err
	})
	switch {
	case err == nil:
		return nil
	case b.Ref.Name != "" || errors.Is(err, safefile.ErrBusy):
		return exit.Failed.Errorf("cannot start a conversation for %q: %w", name, err)
	}
	j.unclaim = func() {} // Storing the link will fail too, and say so.
	return nil
}

// Close gives up the job's claim on a session.
func (j *Job) Close() {
	if j.unclaim != nil {
		j.unclaim()
		j.unclaim = nil
	}
}

// begin applies the plan's effects. The caller must end the run that it returns,
// even beside an error.
func (j *Job) begin(ctx context.Context) (*effect.Run, error) {
	applied := &effect.Run{Env: j.plan.Command.Env, Warn: j.warn}
	err := apply(ctx, j.effects(), applied)
	j.plan.Command.Env = applied.Env
	return applied, err
}

func (j *Job) effects() []effect.Effect { return slices.Concat(j.plan.Effects, j.plan.EachStart) }

func apply(ctx context.Context, effects []effect.Effect, to *effect.Run) error {
	for _, e := range effects {
		if err := e.Apply(ctx, to); err != nil {
			return err
		}
	}
	return nil
}
