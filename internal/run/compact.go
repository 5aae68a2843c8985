package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/turn"
)

// longestCompaction is as long as a healthy model has been seen to think in silence.
const longestCompaction = 10 * time.Minute

// compactions is what a run knows of those that it has asked for.
type compactions struct {
	// unreported says that the next outcome follows one. After one has failed, none is tried.
	unreported, failed bool
}

// An interruption is the error of a run that was told to stop before its turn.
type interruption syscall.Signal

func (interruption) Error() string { return "interrupted" }

// compactAlone is [follower.compactFirst] with an agy of its own, for a one-shot run, which may
// exec afterwards. With a stderr it gives heartbeats there, and passes signals on.
func (j *Job) compactAlone(ctx context.Context, applied *effect.Run, stderr io.Writer) (err error) {
	c := j.plan.Compaction
	if c == nil {
		return nil
	}
	if err := apply(ctx, slices.Concat(j.spec.Effects, j.plan.EachStart), applied); err != nil {
		return err
	}
	runner := &turn.Runner{Supervisor: new(launch.Supervisor)}
	var out output = &collector{warn: j.warn}
	if stderr != nil {
		heartbeats := newPrinter(c.Watch, io.Discard, stderr)
		runner.Supervisor, out = launch.Supervise(), heartbeats
		defer func() {
			_, _ = heartbeats.end(turn.Summary{}, nil) // It has had no turn to fail.
			runner.Supervisor.Release()
			if sig := runner.Supervisor.Signal(); sig != 0 {
				err = interruption(sig)
			}
		}()
	}
	j.plan.Command.Env = applied.Env
	p, instead, err := j.newFollower(ctx, c.Watch, runner, out).compactFirst(ctx, j.plan, j.input)
	if instead != nil {
		return instead.Forbidden
	}
	j.plan, applied.Env = p, p.Command.Env
	return err
}

// compactFirst does the compaction that the turn p plans, and returns the turn as it is
// planned afterwards. An outcome takes the turn's place: it is forbidden, or interrupted.
func (f *follower) compactFirst(ctx context.Context, p plan.Plan, in prompt.Input) (plan.Plan, *turn.Outcome, error) {
	c := p.Compaction
	if c == nil || f.compactions.failed {
		return p, nil, nil
	}
	c.Command.Env = f.plan.Command.Env
	switch err := f.compact(ctx, c); {
	case err != nil:
		return p, f.prior().Forbidden(err), nil
	case f.runner.Supervisor.Signal() != 0:
		return p, f.prior().Interrupted(f.summary.Check), nil
	case ctx.Err() != nil:
		return p, nil, cmp.Or(turn.Expired(ctx, "for agy to compact the conversation"), context.Cause(ctx))
	}
	next, err := f.planTurn(ctx, f.thread.Continuing(c.Conversation, 0), in)
	if err != nil {
		return p, nil, err
	}
	return next, nil, nil
}

// compact runs c on the model that the turn will start with. A failure costs a warning.
// The only error is that a restriction did not hold.
func (f *follower) compact(ctx context.Context, c *plan.Compaction) error {
	f.retries.course.Begin(time.Now())
	step := f.retries.course.Next(time.Now(), 0)
	if step.Stop || step.Wait > 0 {
		f.out.Warn("the conversation is not compacted before this turn, since the quota is spent")
		return nil
	}
	f.keeper.check(f.lease.Send(c.Conversation, true))
	limit := longestCompaction
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2) // The rest is the turn's.
	}
	if !f.deadline.at.IsZero() {
		limit = min(limit, time.Until(f.deadline.at)/2)
	}
	bounded, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %s", limit.Round(time.Second)))
	defer cancel()

	o, err := f.runner.Do(bounded, c.Attempt(plan.Attempt{Model: step.Model}), muted{f.out, c.Watch.Turn.Fed})
	switch {
	case o != nil && exit.CodeOf(o.Forbidden, 0) == exit.Failed:
		return o.Forbidden
	case o != nil && o.Compacted:
		f.compactions.unreported = true
		return nil
	case f.runner.Supervisor.Signal() != 0:
		return nil
	case o != nil && o.Verdict != turn.OK:
		err = fmt.Errorf("%s: %s", o.Verdict, o.Reason)
	case err == nil:
		err = errors.New("it stored no summary")
	}
	f.compactions.failed = true
	f.out.Warn(fmt.Sprintf("agy did not compact conversation %s, so the turn goes on without that: %v", c.Conversation, err))
	return nil
}

// A muted sink keeps a compaction's lines from the caller, whose heartbeats go on.
type muted struct {
	turn.Sink
	// keepsInit is for a stream, whose agy gives only one.
	keepsInit bool
}

func (m muted) Pass(line agy.Line) {
	if m.keepsInit && line.Event != nil && line.Event.Init != nil {
		m.Sink.Pass(line)
	}
}
