// Package run carries plans out. It does the reading, asking and locking that
// planning must not, applies the effects, and then becomes agy or follows it.
package run

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/turn"
)

// A Job is a run that is planned and has not begun. Close it, unless it execs.
type Job struct {
	Settings *settings.Settings

	spec plan.Spec
	// input is the prompt of a one-shot run, or what the turns of a stream share.
	input prompt.Input
	// plan is that of the first turn, or of a stream's opening, and changes are its notes.
	plan    plan.Plan
	changes []note.Change
	warn    func(message string)
	// lease is nil until the call is identified.
	lease  *thread.Lease
	thread thread.Thread

	deadline deadline
	// outOfTime is the error of a job whose deadline passed before it had a plan.
	outOfTime error

	planner      planner
	compactions  compactions
	presentation Presentation
}

// Prepare plans a run. warn is told of each convenience that fails, then and later.
// The run's timeout counts from began. If it passes here, the job only gives that result.
func Prepare(ctx context.Context, in plan.Invocation, began time.Time, stdin io.Reader, warn func(message string)) (*Job, error) {
	j := &Job{warn: warn}
	var notes note.List
	call, err := identify(in, began, &notes)
	if err == nil {
		j.Settings, j.lease, j.deadline = call.Settings, call.Threads().NewLease(), newDeadline(began, call.Timeout())
		var release func()
		ctx, release = j.deadline.bind(ctx)
		defer release()
		call, err = j.read(ctx, call, stdin, &notes)
	}
	if err != nil {
		j.planner.tell(notes.Warnings, warn)
	} else {
		j.planner = planner{prober: call.Prober, dry: settings.DryRun.In(call.Settings) != "off"}
		j.plan, err = j.planner.settle(ctx, &notes, warn, func(notes *note.List) (plan.Plan, error) { return j.planFirst(ctx, call, notes) })
	}
	switch {
	case turn.IsOutOfTime(err) && settings.DryRun.In(call.Settings) == "off":
		j.plan, j.outOfTime = plan.Unplanned(call, j.input), err
	case turn.IsOutOfTime(err):
		j.Close()
		return nil, withoutResult(err)
	case err != nil:
		j.Close()
		return nil, err
	}
	j.changes = notes.Changes
	return j, nil
}

// identify is [plan.Identify] within the timeout. To choose a question's permissions, it reads
// agy's --settings, which may be a pipe.
func identify(in plan.Invocation, began time.Time, notes *note.List) (plan.Call, error) {
	if in.Question == nil || in.Args.Get("settings") == "" {
		return plan.Identify(in, notes)
	}
	own := notes.Clone()
	call, err := ReadBeforePlan(in, began, func() (plan.Call, error) { return plan.Identify(in, own) })
	if exit.CodeOf(err, 0) != exit.Code(turn.Timeout) {
		*notes = *own
	}
	return call, err
}

// read reads the pipes that the call's arguments name, and the job's input. It returns the call to plan.
func (j *Job) read(ctx context.Context, given plan.Call, stdin io.Reader, notes *note.List) (plan.Call, error) {
	call, err := readWithin(ctx, j.deadline, forNamedFile, given.WithLastingFiles)
	if err != nil {
		return given, err
	}
	own := notes.Clone()
	j.input, err = readWithin(ctx, j.deadline, "for the end of stdin or a file of the prompt", func() (prompt.Input, error) {
		switch {
		case call.Kind == agy.OneShot:
			caller := call.Caller(stdin)
			caller.Warn = j.warn
			return prompt.Read(caller, own)
		case call.Fed:
			return prompt.ReadStanding(call.Settings)
		}
		return prompt.Input{}, nil
	})
	if !turn.IsOutOfTime(err) {
		*notes = *own
	}
	return call, exit.Usage.Wrap(err)
}

// planFirst plans the process, waits until no other run has the conversation, and plans the first turn.
func (j *Job) planFirst(ctx context.Context, call plan.Call, notes *note.List) (p plan.Plan, err error) {
	j.spec, err = readWithin(ctx, j.deadline, forNamedFile, func() (plan.Spec, error) { return plan.Process(call, j.input, &j.planner.later, notes) })
	if err != nil {
		return p, err
	}
	j.thread, err = j.lease.Open(ctx, j.spec.ThreadRequest(j.input), notes, j.warn)
	if err := cmp.Or(turn.Expired(ctx, forConversation), err); err != nil {
		return p, err
	}
	return readWithin(ctx, j.deadline, forNamedFile, func() (plan.Plan, error) { return plan.Turn(j.spec, j.thread, j.input, notes) })
}

// Planned reports whether the job has a command. It has none if its time ran out first.
func (j *Job) Planned() bool { return j.outOfTime == nil }

// Close lets the next run have the job's conversation.
func (j *Job) Close() { j.closeLease(true, j.warn) }

// closeLease also deletes what the run was not to leave. Later calls do nothing.
func (j *Job) closeLease(failed bool, warn func(string)) {
	if j.lease == nil {
		return
	}
	if err := j.lease.Close(failed); err != nil {
		warn(err.Error())
	}
}

// begin applies the plan's effects. The caller must end the run that it returns,
// even beside an error. stderr is as for [Job.compactAlone], and warn is the effects'.
func (j *Job) begin(ctx context.Context, stderr io.Writer, warn func(string)) (*effect.Run, error) {
	applied := &effect.Run{Env: j.plan.Command.Env, Warn: warn}
	if j.outOfTime != nil {
		return applied, j.outOfTime
	}
	if err := j.compactAlone(ctx, applied, stderr); err != nil {
		return applied, err
	}
	err := apply(ctx, j.effects(), applied)
	j.plan.Command.Env = applied.Env
	return applied, err
}

func (j *Job) effects() []effect.Effect {
	return slices.Concat(j.presentation.Effects, j.plan.Effects, j.plan.EachStart)
}

func apply(ctx context.Context, effects []effect.Effect, to *effect.Run) error {
	for _, e := range effects {
		err := e.Apply(ctx, to)
		if ctx.Err() != nil {
			err = cmp.Or(turn.Expired(ctx, cmp.Or(effect.WaitOf(e), "to start agy")), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
