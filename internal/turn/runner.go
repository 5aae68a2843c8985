package turn

import (
	"context"
	"io"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
)

// A Sink takes what agy prints during a turn. Its methods must not block, or
// agy's steps go unwatched meanwhile.
type Sink interface {
	// Pass takes every line but a result.
	Pass(agy.Line)
	// Tick is called every [Tick].
	Tick()
	// Err reports that nobody reads what is passed any more.
	Err() error
}

// A Runner runs turns, one at a time.
type Runner struct {
	Supervisor *launch.Supervisor
	// Stdin is the caller's, and Stderr gets agy's. Either may be nil.
	Stdin  io.Reader
	Stderr io.Writer
	// BeforeRestart, if set, is called before each start of agy but the first.
	BeforeRestart func() error

	// latest follows the latest agy. It is nil before the first.
	latest *follower
}

// Do follows agy to the end of a turn. It starts agy for t, unless the one from
// the last call is still running and fits. The outcome is nil if there was no turn
// when agy ended, or t.Until did. When ctx ends, agy is stopped and the turn fails.
func (r *Runner) Do(ctx context.Context, t Turn, sink Sink) (*Outcome, error) {
	if t.Fed && r.Running() && !r.latest.agy.fits(t) {
		o := r.Close(ctx, sink)
		if o != nil {
			return o, nil
		}
	}
	reused := r.Running()
	if !reused && r.latest != nil && r.BeforeRestart != nil {
		if err := r.BeforeRestart(); err != nil {
			return nil, err
		}
	}
	if !reused {
		if err := Expired(ctx, "to start agy"); err != nil {
			return nil, err
		}
		started, err := startChild(r.Supervisor, t, r.Stdin, r.Stderr)
		if err != nil {
			return nil, err
		}
		r.latest = &follower{agy: started, open: openTurn{Turn: t, files: filesOf(t)}, supervisor: r.Supervisor}
	}
	if t.Fed && t.Prompt != nil {
		r.latest.take(t)
	} else {
		r.latest.open.Prior = t.Prior
	}
	o := r.latest.follow(ctx, sink, t.Until)
	if t.Fed && reused && r.missed(o) {
		return r.Do(ctx, t, sink)
	}
	return o, nil
}

// Running reports whether there is an agy that has not been followed to its end.
func (r *Runner) Running() bool { return r.latest != nil && !r.latest.agy.ended() }

// Conversation returns the one that the latest agy has named, or "".
func (r *Runner) Conversation() string {
	if r.latest == nil {
		return ""
	}
	return r.latest.agy.conversation
}

// missed reports whether agy was on its way out, after earlier turns, and never saw this one.
func (r *Runner) missed(o *Outcome) bool {
	return o != nil && !o.Began && !o.Stopped && r.latest.agy.ended() && r.latest.agy.turns > 1 && r.Supervisor.Signal() == 0
}

// Idle passes on what a fed agy prints between turns, until it ends or until does.
// It returns an outcome only if [Turn.Watch] has forbidden a step.
func (r *Runner) Idle(ctx context.Context, sink Sink, until <-chan struct{}) *Outcome {
	for r.Running() {
		o := r.latest.follow(ctx, sink, until)
		if o == nil || o.Forbidden != nil {
			return o
		}
	}
	return nil
}

// Send gives a fed agy a line that is no turn, and reports whether one is running.
func (r *Runner) Send(line []byte) bool {
	if r.Running() {
		r.latest.agy.stdin.write(line)
	}
	return r.Running()
}

// Close ends the input of a fed agy, and is then [Runner.Idle] until agy's end.
func (r *Runner) Close(ctx context.Context, sink Sink) *Outcome {
	if r.Running() {
		r.latest.agy.endInput()
		r.latest.open.silence = 0
	}
	return r.Idle(ctx, sink, nil)
}

// An Ending is how an agy process ended.
type Ending struct {
	Status launch.Status
	// Stopped says that the runner stopped it during a turn, and Lingered that it
	// did so only because agy stayed on after its result.
	Stopped, Lingered bool
	// SaidWhy says that agy printed an error on stderr.
	SaidWhy bool
}

// Ending returns how the agy of the last call of Do ended. It is zero while that runs.
func (r *Runner) Ending() Ending {
	if r.latest == nil || r.Running() {
		return Ending{}
	}
	c := r.latest.agy
	return Ending{Status: c.status, Stopped: c.stopped != nil, Lingered: c.lingered, SaidWhy: c.stderr.facts().errorLine != ""}
}
