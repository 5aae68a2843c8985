// Package recovery decides how a turn goes on after a failed attempt: on the same
// model, on the next, after a wait, or not at all. It reads and waits for nothing.
package recovery

import (
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/turn"
)

const (
	// shortWait is the longest wait for a quota that a retry covers.
	shortWait = time.Minute
	// avoidFor is how long later turns pass over a pool whose reset is unknown.
	avoidFor = time.Minute
	// GivingUp opens the Why of a step that stops after a failure.
	GivingUp = "giving up: "
)

// A Model is one that a turn may be given to. Those of one Pool share a quota.
type Model struct{ Name, Pool string }

// NoPool is the pool of a turn that calls no model, and so is never spent.
const NoPool = "no model"

// A Policy is what the settings allow.
type Policy struct {
	// Models are the run's own and then its fallbacks.
	Models []Model
	// Retries holds for each model, and WaitQuota for all the waits of a turn.
	Retries   int
	WaitQuota time.Duration
}

// On reports whether a turn can have a second attempt. Only then is a pool that is known
// to be spent passed over.
func (p Policy) On() bool { return p.Retries > 0 || len(p.Models) > 1 || p.WaitQuota > 0 }

// A Step is what to do next.
type Step struct {
	// Model is an index of [Policy.Models].
	Model int
	// Stop ends the turn. Otherwise Wait, unless it is 0, comes before the next call
	// of [Course.Next], and else the turn goes to Model.
	Stop bool
	Wait time.Duration
	// TooLong, for a step that stops, is the wait that would not have ended before the deadline, or 0.
	TooLong time.Duration
	// Reset is when the quota comes back that the step waits for, or stops for.
	Reset time.Time
	// Why is a line for the user, or "".
	Why string
}

// A Course follows the attempts at one turn after another.
type Course struct {
	Policy
	// Remembered returns until when other runs have found a pool spent.
	Remembered func(pool string) time.Time
	// Deadline, unless it is zero, is when the run must end.
	Deadline time.Time

	models []modelState
	// inUse is the model of the latest attempt, in whichever turn.
	inUse int
	turnState
}

type modelState struct {
	// refused says that agy does not have the model, and out that this turn is done with it.
	refused, out bool
	// reset is when its quota comes back. owesWait says that this turn has met that
	// quota, so that even a reset in the past costs a wait.
	reset      time.Time
	owesWait   bool
	avoidUntil time.Time
}

type turnState struct {
	current, retries, waits int
	waited                  time.Duration
	// failure is the last attempt's.
	failure *turn.Outcome
	// retrying says that the pause before a retry is over.
	retrying bool
	// renewed says that agy has been started again to renew its token.
	renewed bool
}

// Begin starts a turn.
func (c *Course) Begin(now time.Time) {
	if c.models == nil {
		c.models = make([]modelState, len(c.Models))
	}
	c.turnState = turnState{}
	for i := range c.models {
		m := &c.models[i]
		m.out, m.owesWait = m.refused || m.avoidUntil.After(now), false
	}
	if !c.hasModel() {
		clear(c.models)
	}
}

// Failed takes in the failure of the attempt that [Course.Next] asked for.
func (c *Course) Failed(o *turn.Outcome, now time.Time) {
	c.failure = o
	if o.Verdict != turn.Quota {
		return
	}
	for i, model := range c.Models {
		m := &c.models[i]
		switch {
		case model.Pool != c.Models[c.current].Pool:
		case o.RetryAfterSeconds > 0:
			m.reset, m.owesWait = now.Add(time.Duration(o.RetryAfterSeconds)*time.Second), true
		default:
			m.out, m.avoidUntil = true, now.Add(avoidFor)
		}
	}
}

// Next returns the next step. jitter, from 0 to 1, keeps runs that failed together apart.
func (c *Course) Next(now time.Time, jitter float64) Step {
	if c.retrying {
		c.retrying, c.models[c.current].owesWait = false, false
		// Another run may have found the pool spent during the pause.
		if !c.resetOf(c.current).After(now) {
			return Step{Model: c.current}
		}
	}
	failure := c.failure
	c.failure = nil
	if failure == nil {
		return c.choose("", now, jitter)
	}
	what := fmt.Sprintf("%s failed (%s)", c.Models[c.current].Name, failure.Verdict)
	renews := failure.TokenExpired() && !c.renewed
	mayPass := renews || failure.MayPass(shortWait)
	stop := Step{Model: c.current, Stop: true}
	switch left := c.resetOf(c.current).Sub(now); {
	case c.Retries == 0:
	case !mayPass:
		stop.Why = GivingUp + what + ", which a retry would not mend"
	case c.retries == c.Retries:
		stop.Why = fmt.Sprintf("%s%s, and no retries are left of %d", GivingUp, what, c.Retries)
	case left > shortWait:
		return c.choose(what, now, jitter) // Another run has found the pool spent.
	default:
		c.renewed = c.renewed || renews
		step := c.retry(what, max(left, time.Duration(failure.RetryAfterSeconds)*time.Second), now, jitter)
		if !step.Stop {
			return step
		}
		stop = step
	}
	switch failure.Verdict {
	case turn.Quota:
	case turn.Transient:
		c.models[c.current].out = true
	case turn.Model:
		c.models[c.current].out, c.models[c.current].refused = true, true
	default:
		return stop
	}
	if !c.hasModel() {
		return stop
	}
	return c.choose(what, now, jitter)
}

// hasModel reports whether the turn is not yet done with all of them.
func (c *Course) hasModel() bool {
	return slices.ContainsFunc(c.models, func(m modelState) bool { return !m.out })
}

// retry returns the pause before one, unless the deadline leaves no time for that.
func (c *Course) retry(what string, least time.Duration, now time.Time, jitter float64) Step {
	const first, longest = 500 * time.Millisecond, 30 * time.Second
	pause := min(first<<min(c.retries, 10), longest)
	wait, fits := c.fit(max(pause, least), time.Duration(jitter*float64(pause)/4), now)
	if !fits {
		return Step{Model: c.current, Stop: true, TooLong: wait, Reset: c.resetOf(c.current)}
	}
	c.retries++
	c.retrying = true
	why := fmt.Sprintf("%s; retry %d of %d in %s", what, c.retries, c.Retries, wait.Round(100*time.Millisecond))
	return Step{Model: c.current, Wait: wait, Why: why}
}

// fit reports whether a wait ends before the deadline. It returns the wait with its spread,
// which may take up to half of the time that would be left.
func (c *Course) fit(wait, spread time.Duration, now time.Time) (_ time.Duration, fits bool) {
	if c.Deadline.IsZero() {
		return wait + spread, true
	}
	spare := max(c.Deadline.Sub(now)-wait, 0)
	return wait + min(spread, spare/2), spare > 0
}

// choose returns the first model that is free, or else the wait for the first that
// will be. what is the failure that leads here, or "".
func (c *Course) choose(what string, now time.Time, jitter float64) Step {
	soonest := -1
	for i, m := range c.models {
		switch {
		case m.out:
		case !m.owesWait && !c.resetOf(i).After(now):
			return c.switchTo(i, what, now)
		case soonest < 0 || c.resetOf(i).Before(c.resetOf(soonest)):
			soonest = i
		}
	}
	if soonest < 0 {
		return Step{Model: c.current, Stop: true}
	}
	return c.awaitReset(soonest, what, now, jitter)
}

func (c *Course) resetOf(model int) time.Time {
	if !c.On() {
		return time.Time{}
	}
	own, others := c.models[model].reset, c.Remembered(c.Models[model].Pool)
	if others.After(own) {
		return others
	}
	return own
}

func (c *Course) switchTo(model int, what string, now time.Time) Step {
	previous, wasInUse := c.current, c.inUse == model
	c.inUse = model
	if model == previous {
		return Step{Model: model}
	}
	c.current, c.retries = model, 0
	switch {
	case what != "":
	case wasInUse:
		return Step{Model: model} // The turn before ended on it.
	case c.resetOf(previous).After(now):
		what = c.spent(previous, now)
	default:
		what = c.Models[previous].Name + " failed a moment ago"
	}
	return Step{Model: model, Why: what + "; going on with " + c.Models[model].Name}
}

func (c *Course) spent(model int, now time.Time) string {
	left := max(c.resetOf(model).Sub(now).Round(time.Second), time.Second)
	return fmt.Sprintf("the quota of %s is spent and resets in %s", c.Models[model].Name, left)
}

func (c *Course) awaitReset(model int, what string, now time.Time, jitter float64) Step {
	// A quota that names a near reset again and again must not be polled.
	const longestBackoff, widestSpread = 5 * time.Minute, 30 * time.Second
	reset := c.resetOf(model)
	left := reset.Sub(now)
	wait := max(left, min(time.Second<<min(c.waits, 10), longestBackoff))
	switch {
	case c.waited+wait <= c.WaitQuota:
	case c.retries < c.Retries && left <= shortWait:
		c.current = model
		return c.retry(c.spent(model, now), left, now, jitter)
	case c.WaitQuota > 0:
		why := fmt.Sprintf("%s, past the %s of wait-quota", c.spent(model, now), c.WaitQuota)
		return Step{Model: model, Stop: true, Reset: reset, Why: why}
	case what != "":
		return Step{Model: model, Stop: true, Reset: reset, Why: GivingUp + c.spent(model, now) + "; --wait-quota would wait for that"}
	default:
		return Step{Model: model, Stop: true, Reset: reset}
	}
	spread, fits := c.fit(wait, time.Duration(jitter*float64(min(time.Second+wait/20, widestSpread))), now)
	if !fits {
		return Step{Model: model, Stop: true, TooLong: wait, Reset: reset}
	}
	c.waits++
	c.waited += wait
	c.current, c.models[model].owesWait = model, false
	return Step{Model: model, Wait: spread, Reset: reset, Why: c.spent(model, now) + "; waiting"}
}
