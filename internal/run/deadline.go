package run

import (
	"context"
	"errors"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
)

// A deadline is when a run must end. The zero deadline never passes.
type deadline struct {
	limit time.Duration
	at    time.Time
}

func newDeadline(began time.Time, limit time.Duration) deadline {
	if limit <= 0 {
		return deadline{}
	}
	return deadline{limit: limit, at: began.Add(limit)}
}

// bind returns a context that ends at the deadline, with a [turn.OutOfTime] as its cause.
// It does not report that as its Deadline, which a probe would take in place of its own limit.
func (d deadline) bind(parent context.Context) (_ context.Context, release func()) {
	if d.at.IsZero() {
		return parent, func() {}
	}
	ctx, cancel := context.WithCancelCause(parent)
	timer := time.AfterFunc(time.Until(d.at), func() { cancel(turn.OutOfTime{Limit: d.limit}) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// readWithin is [safefile.Await] until the deadline. Nothing else that ends ctx ends the wait.
func readWithin[T any](ctx context.Context, d deadline, waiting string, read func() (T, error)) (T, error) {
	if d.at.IsZero() {
		return read()
	}
	late := turn.OutOfTime{Limit: d.limit, Waiting: waiting}
	limited, cancel := context.WithDeadlineCause(context.WithoutCancel(ctx), d.at, late)
	defer cancel()
	value, err := safefile.Await(limited, read)
	if errors.Is(err, late) {
		<-ctx.Done()
	}
	return value, err
}

// ReadBeforePlan returns what read does, unless the timeout of the run that in describes passes
// first. It is for a pipe that must be read before the run has a job to report that.
func ReadBeforePlan[T any](in plan.Invocation, began time.Time, read func() (T, error)) (T, error) {
	s := settings.New()
	_ = s.Load(in.Flags, in.Env) // Planning reports their trouble.
	d := newDeadline(began, settings.Timeout.In(s))
	ctx, release := d.bind(context.Background())
	defer release()
	value, err := readWithin(ctx, d, forNamedFile, read)
	if turn.IsOutOfTime(err) {
		err = withoutResult(err)
	}
	return value, err
}

// withoutResult returns a [turn.OutOfTime] as the error of a run that prints no result.
func withoutResult(err error) error {
	return exit.Code(turn.Timeout).Errorf("%s: %s", turn.Timeout, err.Error())
}

// What a run may be waiting for in more than one place.
const (
	forNamedFile    = "to read a file or pipe that a setting names"
	forConversation = "for another run to finish with the conversation"
)
