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
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// longestCompaction is as long as a healthy model has been seen to think in silence.
const longestCompaction = 10 * time.Minute

// compactions is what a run knows of those that it has asked for.
type compactions struct {
	// unreported says that the next outcome follows one. After one has failed, none is tried.
	unreported, failed bool
}

// report tells o, which is the caller's next outcome, of a compaction before its turn.
func (c *compactions) report(o *turn.Outcome) {
	o.Compacted = o.Compacted || c.unreported
	c.unreported = false
}

// An interruption is the error of a run that was told to stop before its turn.
type interruption syscall.Signal

func (interruption) Error() string { return "interrupted" }

// compactFirst has an agy of its own do the compaction that a one-shot run plans, and
// plans the turn again. With a stderr it gives heartbeats there, and passes signals on.
func (j *Job) compactFirst(ctx context.Context, applied *effect.Run, stderr io.Writer) error {
	c := j.plan.Compaction
	if c == nil {
		return nil
	}
	if err := apply(ctx, slices.Concat(j.spec.Effects, j.plan.EachStart), applied); err != nil {
		return err
	}
	c.Command.Env = applied.Env
	course := recovery.Course{Policy: c.Watch.Recovery, Remembered: j.spentUntil}
	var err error
	if stderr == nil {
		err = j.compact(ctx, c, &course, &turn.Runner{Supervisor: new(launch.Supervisor)}, &collector{warn: j.warn})
	} else {
		out := newPrinter(c.Watch, io.Discard, stderr)
		supervisor := launch.Supervise()
		err = j.compact(ctx, c, &course, &turn.Runner{Supervisor: supervisor}, out)
		_, _ = out.end(turn.Summary{}, nil) // It has had only heartbeats and a warning.
		supervisor.Release()
		if sig := supervisor.Signal(); sig != 0 {
			return interruption(sig)
		}
	}
	if err := cmp.Or(err, context.Cause(ctx)); err != nil {
		return err
	}
	j.plan, err = j.planAfter(ctx, c, j.input, j.planWarnings, j.warn)
	applied.Env = j.plan.Command.Env
	return err
}

// compactFed has the stream's agy do the compaction that the turn p plans, and returns
// the turn as it is planned afterwards. An outcome takes the turn's place.
func (f *follower) compactFed(ctx context.Context, p plan.Plan, in prompt.Input) (plan.Plan, *turn.Outcome, error) {
	c := p.Compaction
	if c == nil || f.compactions.failed {
		return p, nil, nil
	}
	c.Command.Env = f.plan.Command.Env
	if err := f.compact(ctx, c, &f.course, f.runner, f.out); err != nil {
		o := turn.Refused(turn.Denied, err.Error())
		o.Forbidden, o.Code = err, int(exit.Failed)
		return p, o, nil
	}
	if f.runner.Supervisor.Signal() != 0 {
		return p, turn.Interrupted(p.Watch.Turn.Check), nil
	}
	p, err := f.planAfter(ctx, c, in, f.warned, f.out.Warn)
	return p, nil, err
}

// compact runs c on the model that the turn will start with. A failure costs a warning.
// It is an error only that a restriction did not hold.
func (j *Job) compact(ctx context.Context, c *plan.Compaction, course *recovery.Course, runner *turn.Runner, out output) error {
	course.Begin(time.Now())
	step := course.Next(time.Now(), 0)
	if step.Stop || step.Wait > 0 {
		out.Warn("the conversation is not compacted before this turn, since the quota is spent")
		return nil
	}
	if j.spec.Ephemeral() { // A turn that the trace has not counted would pass for the user's own.
		if err := j.spec.Trace.Mark(c.Conversation, false); err != nil {
			out.Warn("the conversation of this run may stay: " + err.Error())
		}
	}
	limit := longestCompaction
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2) // The rest is the turn's.
	}
	bounded, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %s", limit.Round(time.Second)))
	defer cancel()

	o, err := runner.Do(bounded, c.Attempt(plan.Attempt{Model: step.Model}), muted{out, c.Watch.Turn.Fed})
	switch {
	case o != nil && exit.CodeOf(o.Forbidden, 0) == exit.Failed:
		return o.Forbidden
	case o != nil && o.Compacted:
		j.compactions.unreported = true
		return nil
	case runner.Supervisor.Signal() != 0:
		return nil
	case o != nil && o.Verdict != turn.OK:
		err = fmt.Errorf("%s: %s", o.Verdict, o.Reason)
	case err == nil:
		err = errors.New("it stored no summary")
	}
	j.compactions.failed = true
	out.Warn(fmt.Sprintf("agy did not compact conversation %s, so the turn goes on without that: %v", c.Conversation, err))
	return nil
}

// planAfter plans the turn in on what the compaction c has left of the conversation.
// It gives no warning that the first plan has, which are those in warned.
func (j *Job) planAfter(ctx context.Context, c *plan.Compaction, in prompt.Input, warned []string, warn func(string)) (plan.Plan, error) {
	var notes note.List
	p, err := plan.Turn(j.spec.AfterCompaction(c), in, &notes)
	if j.later.Open() {
		j.later.Ask(ctx, j.spec.Prober(warn))
		return j.planAfter(ctx, c, in, warned, warn)
	}
	for _, warning := range notes.Warnings {
		if !slices.Contains(warned, warning) {
			warn(warning)
		}
	}
	return p, err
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
