package run

import (
	"cmp"
	"context"
	"time"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/note"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// An output is where the turns of a run go.
type output interface {
	turn.Sink
	// Finish ends a turn.
	Finish(*turn.Outcome)
	// Warn may be called from any goroutine.
	Warn(message string)
	// Wait is called in place of Tick while a turn waits, and with 0 at the end.
	Wait(left time.Duration)
}

// A follower takes a job's turns through agy.
type follower struct {
	*Job
	runner  *turn.Runner
	out     output
	keeper  *keeper
	retries retries
	summary turn.Summary
	// finished is the latest turn, or nil.
	finished *turn.Outcome
	// interruptedInWait says that the run was told to stop between two attempts.
	interruptedInWait bool
}

func (j *Job) newFollower(ctx context.Context, w *plan.Watch, runner *turn.Runner, out output) *follower {
	t := w.Turn
	f := &follower{
		Job: j, runner: runner, out: out, keeper: &keeper{lease: j.lease, binding: j.plan.Binding, warn: out.Warn},
		summary: turn.Summary{Check: t.Check, Stream: t.Stream, PromptOnStdin: t.Prompt != nil, InBand: w.InBand},
	}
	f.retries.course = recovery.Course{Policy: w.Recovery, Remembered: f.spentUntil, Deadline: j.deadline.at}
	runner.BeforeRestart = func() error { return f.beforeRestart(ctx) }
	return f
}

// follow takes the job's turns through agy, and then ends the run that was applied.
// A one-shot run is a stream with no turn after the first.
func (j *Job) follow(ctx context.Context, applied *effect.Run, runner *turn.Runner, out output) (turn.Summary, error) {
	f, fed := j.newFollower(ctx, j.plan.Watch, runner, out), j.plan.Watch.Turn.Fed
	var next nextTurn
	var opened <-chan struct{}
	if fed {
		next, opened = f.fedTurns(ctx)
	} else {
		next = f.directTurns()
	}
	o, err := f.runTurn(ctx, j.plan, opened)
	more := err == nil && (o == nil || !fed) // An opening has an outcome only if it has failed.
	for f.finish(o); more; f.finish(o) {
		o, more = next(ctx)
	}

	s := f.summary
	s.Ending, s.Signal = runner.Ending(), runner.Supervisor.Signal()
	// In a wait there is no agy to die of the signal, and a fed one may see its input end first.
	if (f.interruptedInWait || fed) && s.Signal != 0 {
		s.Status.Signal = s.Signal
	}
	// Other runs must not wait for a caller that is slow to read.
	j.closeLease(err != nil || s.Verdict != turn.OK || !s.Status.OK(), out.Warn)
	applied.End()
	return s, cmp.Or(err, applied.Err())
}

// A nextTurn takes a run's next turn through agy. The outcome is nil if there was none.
type nextTurn func(context.Context) (o *turn.Outcome, more bool)

// directTurns is for an agy that reads the caller's stdin itself, if at all.
func (f *follower) directTurns() nextTurn {
	t := f.plan.Watch.Turn
	var refused <-chan error
	if limit := settings.MaxPromptBytes.In(f.spec.Settings); t.Stream && t.Check && limit > 0 {
		f.runner.Stdin, refused = limitStream(f.runner.Stdin, limit)
	}
	return func(ctx context.Context) (*turn.Outcome, bool) {
		if f.runner.Running() {
			t.Prior = f.prior()
			o, _ := f.runner.Do(ctx, t, f.keeper.before(f.out)) // Only a start can fail.
			return o, true
		}
		select {
		case why := <-refused:
			return f.prior().Refused(why), false
		default:
			return nil, false
		}
	}
}

// planTurn plans a turn in a process that is planned already.
func (f *follower) planTurn(ctx context.Context, t thread.Thread, in prompt.Input) (plan.Plan, error) {
	return f.planner.settle(ctx, new(note.List), f.out.Warn, func(notes *note.List) (plan.Plan, error) {
		spec, first := f.spec, f.plan
		return readWithin(ctx, f.deadline, forNamedFile, func() (plan.Plan, error) { return plan.NextTurn(spec, first, t, in, notes) })
	})
}

// prior returns what the next turn starts from.
func (f *follower) prior() turn.Prior {
	return f.retries.prior.NextTurn(f.keeper.latest, f.compactions.unreported)
}

// finish gives the caller an outcome, if there is one.
func (f *follower) finish(o *turn.Outcome) {
	if o != nil {
		f.compactions.unreported = false
		f.out.Finish(o)
		f.summary.Add(o)
		f.finished = o
	}
}
