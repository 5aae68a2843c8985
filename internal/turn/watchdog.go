package turn

import (
	"fmt"
	"time"
)

// Tick is the beat of the watchdogs. They count ticks, not the clock, so time
// spent stopped by Ctrl-Z does not count against agy.
const Tick = 50 * time.Millisecond

// lingerGrace lets agy store the conversation after its last result.
const lingerGrace = 5 * time.Second

// A phase is what agy is doing, as far as a watchdog cares.
type phase int

const (
	// waiting is any silence that is in order: for a tool, a background task, a
	// subagent or the caller's next turn.
	waiting phase = iota
	starting
	answering
	// leaving follows the result of a one-shot run, and the end of a fed one's input.
	leaving
)

func (f *follower) phase() phase {
	c, t := f.agy, &f.open
	finished := c.inputEnded || (!t.Stream && (t.result != nil || c.turns > 0))
	// A wait for background tasks is over at the next step, or at a result well after it.
	// stderr may be read later than that step, but an agy within a response is not idle.
	since := c.stderr.facts().waitingSince
	inBackground := since.After(t.stepAt) && t.steps.at != inResponse && (!finished || t.resultAt.Sub(since) < time.Second)
	betweenTurns := t.Stream && !finished && !f.owesResult() && c.conversation != ""
	switch {
	case inBackground || betweenTurns:
		return waiting
	case finished:
		return leaving
	case t.steps.awaitsWork():
		return waiting
	case !f.begun() && t.StartTimeout > 0:
		return starting
	}
	return answering
}

// checkProgress is called once a tick, and stops an agy that was silent for too long.
func (f *follower) checkProgress() {
	c, t, phase := f.agy, &f.open, f.phase()
	if c.running == nil || phase == waiting {
		t.silence = 0
		return
	}
	t.silence += Tick
	switch {
	case phase == leaving && t.silence >= lingerGrace && !c.lingered && c.stopped == nil:
		c.stopLingering()
	case phase == starting && t.silence > t.StartTimeout:
		c.stop(judgement(Timeout, fmt.Sprintf("the turn had not begun after %s", t.StartTimeout)), stopGrace)
	case phase == answering && t.IdleTimeout > 0 && t.silence > t.IdleTimeout:
		c.stop(judgement(Timeout, fmt.Sprintf("agy made no progress for %s", t.IdleTimeout)), stopGrace)
	}
}
