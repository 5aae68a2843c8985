package run

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// An attempter makes the attempts at one turn.
type attempter interface {
	// try runs one. showedPrompt is that of the attempt before. The outcome is nil if agy
	// was only to be started.
	try(a plan.Attempt, prior turn.Prior, showedPrompt bool) (attempt, error)
	// pause lets d pass, and reports whether the run may go on.
	pause(d time.Duration) bool
	// pauseError returns why a pause has reported that the run may not go on.
	pauseError() error
	// canResume reports whether agy has stored a conversation.
	canResume(id string) bool
	// stopped reports that the caller has asked the run to stop, or no longer reads.
	stopped() bool
	warn(message string)
}

// An attempt is one try at a turn.
type attempt struct {
	outcome *turn.Outcome
	// conversation is the one that this attempt's agy has named, or "".
	conversation string
	// reached says that text or a tool's step has reached the caller, and showedPrompt
	// that the step which acknowledges the prompt has.
	reached, showedPrompt bool
	// release gives the caller the lines that were held back, since no attempt follows.
	release func()
}

// retries takes each turn of a run as far as recovery allows. It deletes nothing: an
// attempt goes on in the conversation of the one before.
type retries struct {
	course recovery.Course
	// prior is what the next attempt starts from.
	prior turn.Prior
}

// errInterrupted ends a turn that was told to stop between two attempts.
var errInterrupted = errors.New("interrupted")

// run returns the outcome of the turn that w describes. For the opening of a stream that
// is nil, unless agy could not be started.
func (r *retries) run(agy attempter, w *plan.Watch, opening bool) (*turn.Outcome, error) {
	var next plan.Attempt
	var tried attempt
	r.course.Begin(time.Now())
	step := r.next()
	if opening && (step.Stop || step.Wait > 0) {
		r.course.Begin(time.Now())
		step = recovery.Step{} // A spent quota is for the first turn to deal with.
	}
	for {
		if step.Why != "" {
			agy.warn(step.Why)
		}
		switch {
		case step.Stop:
			return stoppedAt(step, r.unstarted(step, w)), nil
		case step.Wait > 0 && agy.pause(step.Wait):
			step = r.next()
			continue
		}
		var err error
		failedBefore := tried.outcome != nil
		if step.Wait > 0 {
			err = agy.pauseError()
		} else {
			next.Model, next.CarryOn = step.Model, r.prior.HadEffect()
			tried, err = agy.try(next, r.prior, tried.showedPrompt)
		}
		o := tried.outcome
		switch {
		case errors.Is(err, errInterrupted):
			return r.prior.Interrupted(w.Turn.Check || (w.Turn.Fed && !opening)), err
		case turn.IsOutOfTime(err), err != nil && failedBefore:
			return r.prior.Refused(exit.Failed.Wrap(err)), nil // The result has what the earlier attempts used.
		case o == nil:
			return nil, err
		}
		if agy.canResume(tried.conversation) {
			next.Conversation = tried.conversation
		}
		hadEffect := tried.reached || o.Tools > 0 || r.prior.HadEffect()
		step = recovery.Step{Stop: true}
		if o.Verdict != turn.OK && o.Cause != turn.CauseDeadline && w.Turn.MayRetry && !agy.stopped() {
			step = r.after(o, w, hadEffect, next.Conversation != "")
		}
		if limit := o.Spent.Meets(w.Turn.Budget); limit != "" && !step.Stop {
			o, step = turn.WithoutBudgetToRetry(*o, limit), recovery.Step{Stop: true}
		}
		switch {
		case step.Stop:
			if step.Why != "" {
				agy.warn(step.Why)
			}
			tried.release()
			return stoppedAt(step, o), nil
		case hadEffect && o.Missed:
			r.prior = r.prior.Correcting(*o)
		case hadEffect:
			r.prior = r.prior.CarryingOn(o, w.Dialect.WithoutBrokenCall(o.Answer))
		default:
			r.prior = r.prior.Retrying(o)
		}
		next.Flaw = ""
		if (o.Missed || o.Verdict == turn.Empty) && o.Began && next.Conversation != "" {
			next.Flaw = o.Reason
		}
	}
}

// after returns the step that follows the failure o. hadEffect says that a tool has started
// in this turn or text has reached the caller, and stored that agy has the conversation.
func (r *retries) after(o *turn.Outcome, w *plan.Watch, hadEffect, stored bool) recovery.Step {
	switch {
	case hadEffect && !stored:
		return recovery.Step{Stop: true, Why: recovery.GivingUp + "the turn has had an effect, and agy has stored no conversation to carry it on in"}
	case hadEffect && o.Missed && w.Dialect.StreamsText() && !w.Turn.Schema:
		// Structured output is only in the result, but text cannot be taken back.
		return recovery.Step{Stop: true, Why: recovery.GivingUp + "the answer has been streamed, so no other can replace it"}
	}
	r.course.Failed(o, time.Now())
	return r.next()
}

// stoppedAt returns the outcome of a turn that has failed as o, and stops at step.
func stoppedAt(step recovery.Step, o *turn.Outcome) *turn.Outcome {
	if step.TooLong > 0 {
		return turn.WithoutTimeToWait(*o, step.TooLong)
	}
	return o
}

func (r *retries) next() recovery.Step { return r.course.Next(time.Now(), rand.Float64()) }

// unstarted returns the outcome of a turn that stops at a quota that is known to be spent.
func (r *retries) unstarted(step recovery.Step, w *plan.Watch) *turn.Outcome {
	name := r.course.Models[step.Model].Name
	left := max(time.Until(step.Reset).Round(time.Second), time.Second)
	return r.prior.OutOfQuota(w.ModelFlag(step.Model), fmt.Sprintf("the quota of %s is spent and resets in %s, so agy was not started", name, left))
}
