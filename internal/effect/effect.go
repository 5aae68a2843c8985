// Package effect defines the part of a plan that changes files or waits. A run
// applies the same values that a dry run describes.
package effect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/note"
)

// An Effect is something to do before agy starts.
type Effect interface {
	// Describe says what Apply would do as things stand. It returns the zero
	// Change if that is nothing.
	Describe() note.Change
	// Apply does it. An error keeps agy from starting.
	Apply(context.Context, *Run) error
}

// New returns an effect whose description is known when it is planned. With an empty
// description a dry run does not show it.
func New(what, why string, apply func(context.Context, *Run) error) Effect {
	return action{note.Change{What: what, Why: why}, apply}
}

type action struct {
	change note.Change
	apply  func(context.Context, *Run) error
}

func (a action) Describe() note.Change { return a.change }

func (a action) Apply(ctx context.Context, run *Run) error { return a.apply(ctx, run) }

// Waiting returns e as an effect that can take long. what completes "while waiting" in the
// message of a timeout, as in "for the MCP servers to start".
func Waiting(what string, e Effect) Effect { return waiting{e, what} }

type waiting struct {
	Effect
	what string
}

// WaitOf returns what [Waiting] was told of e, or "".
func WaitOf(e Effect) string {
	w, _ := e.(waiting)
	return w.what
}

// A Run is what effects are applied to.
type Run struct {
	// Env is agy's environment, which an effect may change.
	Env  environ.Env
	Warn func(message string)

	undos, handovers []func()
	failure          atomic.Pointer[error]
}

// Fail makes the run end with err, whatever agy's turn comes to. It may be called
// from any goroutine until the run has ended. The first failure counts.
func (r *Run) Fail(err error) { r.failure.CompareAndSwap(nil, &err) }

// Err returns what Fail was given, or nil. Ask after [Run.End].
func (r *Run) Err() error {
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Warnf tells the user of a convenience that failed.
func (r *Run) Warnf(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) }

// OnEnd has undo called when agy has ended. The plan must keep the wrapper as
// agy's parent for that.
func (r *Run) OnEnd(undo func()) { r.undos = append(r.undos, undo) }

// OnExec has handOver called if the wrapper is about to become agy.
func (r *Run) OnExec(handOver func()) { r.handovers = append(r.handovers, handOver) }

// BeforeExec calls what OnExec was given.
func (r *Run) BeforeExec() {
	for _, handOver := range r.handovers {
		handOver()
	}
}

// End undoes the effects that are not undone yet, last first.
func (r *Run) End() {
	for _, undo := range slices.Backward(r.undos) {
		undo()
	}
	r.undos = nil
}

// A Wait is how long a run queues for a lock that another process holds.
type Wait struct {
	// Busy is the error with which a try gives up.
	Busy error
	// Notice is given as a warning after Quiet. The wait ends Long after that.
	Notice      string
	Quiet, Long time.Duration
}

// For calls try until it returns anything but w.Busy, the wait is over or ctx
// ends. try may block for as long as it is told.
func (w Wait) For(ctx context.Context, warn func(string), try func(wait time.Duration) error) error {
	const slice = time.Second
	for waited := slice; ; waited += slice {
		err := try(slice)
		switch {
		case !errors.Is(err, w.Busy) || waited >= w.Quiet+w.Long:
			return err
		case ctx.Err() != nil:
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case waited == w.Quiet:
			warn(w.Notice)
		}
	}
}
