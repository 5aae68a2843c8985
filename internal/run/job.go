// Package run carries plans out. It does the reading, asking and locking that
// planning must not, applies the effects, and then becomes agy or follows it.
package run

import (
	"context"
	"io"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/session"
)

// A Job is a run that is planned and has not begun. Close it, unless it execs.
type Job struct {
	Settings *settings.Settings

	spec plan.Spec
	// input is the prompt of a one-shot run, or what the turns of a stream share.
	input   prompt.Input
	later   *probe.Later
	plan    plan.Plan
	changes []note.Change
	warn    func(message string)
	claims  claims

	planWarnings []string
	compactions  compactions
	// presentation is nil unless [Job.Present] was called.
	presentation *Presentation
}

// Prepare plans a run. warn is told of each convenience that fails, then and later.
func Prepare(ctx context.Context, in plan.Invocation, stdin io.Reader, warn func(message string)) (*Job, error) {
	job := &Job{warn: warn, later: new(probe.Later)}
	var notes note.List
	err := job.prepare(ctx, in, stdin, &notes)
	job.changes, job.planWarnings = notes.Changes, notes.Warnings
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
// from agy; that is fetched, and the plan made again. Nearly every run needs none.
func (j *Job) prepare(ctx context.Context, in plan.Invocation, stdin io.Reader, notes *note.List) error {
	call, err := plan.Identify(in, notes)
	if err != nil {
		return err
	}
	j.Settings = call.Settings
	switch {
	case call.Kind == agy.OneShot:
		j.input, err = prompt.Read(call.Caller(stdin), notes)
	case call.Fed:
		j.input, err = prompt.ReadStanding(call.Settings)
	}
	if err != nil {
		return exit.Usage.Wrap(err)
	}

	for {
		attempt := note.List{Changes: slices.Clip(notes.Changes), Warnings: slices.Clip(notes.Warnings)}
		j.plan, err = j.planOnce(ctx, call, &attempt)
		if !j.later.Open() || call.Settings.DryRun != "off" {
			*notes = attempt
			return err
		}
		j.later.Ask(ctx, call.Prober(j.warn))
		if ctx.Err() != nil {
			return exit.Usage.Wrap(context.Cause(ctx))
		}
	}
}

// planOnce waits until no other run has the conversation, and then plans.
func (j *Job) planOnce(ctx context.Context, call plan.Call, notes *note.List) (plan.Plan, error) {
	spec, err := plan.Process(call, j.input, j.later, notes)
	if err != nil {
		return plan.Plan{}, err
	}
	j.spec = spec
	if call.Settings.DryRun == "off" {
		wanted := func() []session.Ref { return plan.Claims(spec, j.input) }
		if err := j.claims.take(ctx, session.Store{Dir: call.Env.StateDir()}, wanted, j.warn); err != nil {
			return plan.Plan{}, err
		}
	}
	p, err := plan.Turn(spec, j.input, notes)
	// Unclaimed, parallel first runs of a name would each start a conversation.
	if b := p.Binding; b != nil && b.Ref.Name != "" && j.claims.failure != nil {
		return plan.Plan{}, exit.Failed.Errorf("cannot start a conversation for %q: %w", b.Ref.Name, j.claims.failure)
	}
	return p, err
}

// Close lets the next run have the job's conversation.
func (j *Job) Close() { j.claims.release() }

// begin applies the plan's effects. The caller must end the run that it returns,
// even beside an error. stderr is as for [Job.compactFirst].
func (j *Job) begin(ctx context.Context, stderr io.Writer) (*effect.Run, error) {
	applied := &effect.Run{Env: j.plan.Command.Env, Warn: j.warn}
	if err := j.compactFirst(ctx, applied, stderr); err != nil {
		return applied, err
	}
	err := apply(ctx, j.effects(), applied)
	j.plan.Command.Env = applied.Env
	return applied, err
}

func (j *Job) effects() []effect.Effect {
	return slices.Concat(j.presentation.effects(), j.plan.Effects, j.plan.EachStart)
}

func apply(ctx context.Context, effects []effect.Effect, to *effect.Run) error {
	for _, e := range effects {
		if err := e.Apply(ctx, to); err != nil {
			return err
		}
	}
	return nil
}
