// Package turn runs agy under watch. A [Runner] follows its events, stops an agy
// that stalls, and judges each turn. It prints nothing of its own.
package turn

import (
	"context"
	"io"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
)

// A Turn is a prepared call of an agy whose output is stream-json.
type Turn struct {
	Command launch.Command
	// Prompt, unless it is nil, is written to agy's stdin in place of the caller's.
	Prompt []byte
	// Stream says that agy takes one turn after another on stdin. They are the
	// caller's own, unless Fed says that each is the Prompt of a Turn.
	Stream, Fed bool
	// Process is the same for two fed turns that one agy can take, if they are of one
	// conversation. Fresh asks for a new conversation.
	Process string
	Fresh   bool
	// Until, for a fed turn without a Prompt, ends the wait for agy's output.
	Until <-chan struct{}
	// Resume is the id of the conversation that agy is asked to resume, or "".
	Resume string
	// Schema says that structured output is due, and Slash that the prompt is a
	// slash command.
	Schema, Slash bool
	// MustOpen is the path of a file that holds the message, or "".
	MustOpen string
	// Model is the one that the run was planned with, for an agy that names none.
	Model string
	// Measure asks for the fields of [Wrap] that need the conversation's database.
	Measure bool
	// ContextLimit, unless it is 0, replaces the stored limit there.
	ContextLimit int64
	// SizeCap, unless it is 0, asks for [Outcome.Size] while that is open.
	SizeCap int64
	// Flags are the names to suggest in place of a flag that agy does not know.
	Flags []string

	// Check gives the caller the wrapper's verdict in place of agy's.
	Check bool
	// Unattended stops agy at a sign-in prompt, which nobody would answer.
	Unattended bool
	// MayRetry keeps a result that may be a failure until agy has ended.
	MayRetry                  bool
	StartTimeout, IdleTimeout time.Duration
	// Budget limits the turn, of which earlier attempts have Spent some. Price is nil
	// if it is unknown.
	Budget, Spent Spending
	Price         *Price
	// Home and LogFile are where to look for the cause of a stall.
	Home    agy.Home
	LogFile string

	// Watch, if set, sees each step. An error kills agy and fails the turn as denied.
	Watch func(*agy.Step) error
	// CheckAnswer, if set, sees the answer of a good turn. An error fails the turn
	// as incomplete.
	CheckAnswer func(answer string) error
}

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

	agy *process
}

// Do follows agy to the end of a turn. It starts agy for t, unless the one from
// the last call is still running and fits. The outcome is nil if there was no turn
// when agy ended, or t.Until did. When ctx ends, agy is stopped and the turn fails.
func (r *Runner) Do(ctx context.Context, t Turn, sink Sink) (*Outcome, error) {
	if t.Fed && r.Running() && !r.agy.fits(t) {
		o := r.Close(ctx, sink)
		if o != nil {
			return o, nil
		}
	}
	reused := r.Running()
	if !reused && r.agy != nil && r.BeforeRestart != nil {
		if err := r.BeforeRestart(); err != nil {
			return nil, err
		}
	}
	if !reused {
		started, err := r.start(t)
		if err != nil {
			return nil, err
		}
		r.agy = started
	}
	if t.Fed && t.Prompt != nil {
		r.agy.take(t)
	}
	o := r.agy.follow(ctx, sink, t.Until)
	if t.Fed && reused && r.missed(o) {
		return r.Do(ctx, t, sink)
	}
	return o, nil
}

// Running reports whether there is an agy that has not been followed to its end.
func (r *Runner) Running() bool { return r.agy != nil && !r.agy.ended() }

// missed reports whether agy was on its way out, after earlier turns, and never saw this one.
func (r *Runner) missed(o *Outcome) bool {
	return o != nil && !o.Began && !o.Stopped && r.agy.ended() && r.agy.turns > 1 && r.Supervisor.Signal() == 0
}

// Idle passes on what a fed agy prints between turns, until it ends or until does.
// It returns an outcome only if [Turn.Watch] has forbidden a step.
func (r *Runner) Idle(ctx context.Context, sink Sink, until <-chan struct{}) *Outcome {
	for r.Running() {
		o := r.agy.follow(ctx, sink, until)
		if o == nil || o.Forbidden != nil {
			return o
		}
	}
	return nil
}

// Send gives a fed agy a line that is no turn, and reports whether one is running.
func (r *Runner) Send(line []byte) bool {
	if r.Running() {
		r.agy.stdin.write(line)
	}
	return r.Running()
}

// Close ends the input of a fed agy, and is then [Runner.Idle] until agy's end.
func (r *Runner) Close(ctx context.Context, sink Sink) *Outcome {
	if r.Running() {
		r.agy.endInput()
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

// Ending returns how the agy of the last call of Do ended, or false while it runs.
func (r *Runner) Ending() (Ending, bool) {
	p := r.agy
	if p == nil || !p.ended() {
		return Ending{}, false
	}
	return Ending{Status: p.status, Stopped: p.stopped != nil, Lingered: p.lingered, SaidWhy: p.stderr.facts().errorLine != ""}, true
}
