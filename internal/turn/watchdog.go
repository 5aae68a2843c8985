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

func (p *process) phase() phase {
	finished := p.inputEnded || (!p.Stream && (p.result != nil || p.turns > 0))
	// A wait for background tasks is over at the next step, or at a result well after it.
	// stderr may be read later than that step, but an agy within a response is not idle.
	since := p.stderr.facts().waitingSince
	inBackground := since.After(p.stepAt) && p.steps.at != inResponse && (!finished || p.resultAt.Sub(since) < time.Second)
	betweenTurns := p.Stream && !finished && !p.owesResult() && p.conversation != ""
	switch {
	case inBackground || betweenTurns:
		return waiting
	case finished:
		return leaving
	case p.steps.awaitsWork():
		return waiting
	case !p.begun() && p.StartTimeout > 0:
		return starting
	}
	return answering
}

// checkProgress is called once a tick, and stops an agy that was silent for too long.
func (p *process) checkProgress() {
	phase := p.phase()
	if p.running == nil || phase == waiting {
		p.silence = 0
		return
	}
	p.silence += Tick
	switch {
	case phase == leaving && p.silence >= lingerGrace && !p.lingered && p.stopped == nil:
		p.lingered, p.lastReport = true, p.stderr.facts().report
		p.stopAll(stopGrace)
	case phase == starting && p.silence > p.StartTimeout:
		p.stop(judgement(Timeout, fmt.Sprintf("the turn had not begun after %s", p.StartTimeout)), stopGrace)
	case phase == answering && p.IdleTimeout > 0 && p.silence > p.IdleTimeout:
		p.stop(judgement(Timeout, fmt.Sprintf("agy made no progress for %s", p.IdleTimeout)), stopGrace)
	}
}
