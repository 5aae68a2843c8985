package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// CauseDeadline is the [Judgement.Cause] of a turn that the run's deadline has ended.
const CauseDeadline = "deadline"

// OutOfTime is the error of a run whose deadline has passed, and the cause of its context's end.
type OutOfTime struct {
	// Limit is the time that the run had.
	Limit time.Duration
	// Waiting completes "while waiting", as in "for stdin to end".
	Waiting string
}

func (e OutOfTime) Error() string {
	return fmt.Sprintf("the run's %s ran out while waiting %s", e.Limit, cmp.Or(e.Waiting, "for agy"))
}

// Expired returns an [OutOfTime] if the run's deadline has ended ctx, and otherwise nil.
func Expired(ctx context.Context, waiting string) error {
	e, expired := errors.AsType[OutOfTime](context.Cause(ctx))
	if !expired {
		return nil
	}
	e.Waiting = waiting
	return e
}

// IsOutOfTime reports whether err is that of a deadline.
func IsOutOfTime(err error) bool {
	_, is := errors.AsType[OutOfTime](err)
	return is
}

func pastDeadline(reason string) Judgement {
	return Judgement{Verdict: Timeout, Reason: reason, Cause: CauseDeadline}
}

// WithoutTimeToWait returns the outcome of a turn that failed as o, and would have had
// another attempt but for the deadline. wait is what that needed first.
func WithoutTimeToWait(o Outcome, wait time.Duration) *Outcome {
	j := pastDeadline(fmt.Sprintf("the run has no time left for a wait of %s (%s: %s)", wait.Round(100*time.Millisecond), o.Verdict, o.Reason))
	j.RetryAfterSeconds = o.RetryAfterSeconds
	o.Judgement, o.Judged, o.Code = j, true, int(Timeout)
	return &o
}

// stopFor stops agy, since ctx has ended.
func (f *follower) stopFor(ctx context.Context) {
	c := f.agy
	switch err := Expired(ctx, f.waiting()); {
	case err == nil:
		c.stop(judgement(Error, context.Cause(ctx).Error()), stopGrace)
	case c.running == nil || c.stopped != nil || c.lingered:
	case f.phase() == leaving || (!f.open.Stream && c.turns > 0):
		c.stopLingering() // The result came in time, and stands.
	default:
		c.stop(pastDeadline(err.Error()), stopGrace)
	}
}

// waiting says what the open turn waits for.
func (f *follower) waiting() string {
	steps := &f.open.steps
	switch {
	case f.open.Stream && !f.owesResult() && f.agy.conversation != "":
		return ForNextTurn
	case !steps.began:
		return "for agy to begin the turn"
	case len(steps.running) > 0 && steps.awaitsWork():
		return "for the tool " + steps.running[steps.newestRunning()]
	case f.phase() == waiting:
		return "for a subagent or background task"
	}
	return "for the model"
}

// ForNextTurn is the [OutOfTime.Waiting] of a stream between its turns.
const ForNextTurn = "for the stream's next turn"
