package run

import (
	"context"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/turn"
)

// fedTurns reads the caller's stream, and takes each of its turns through agy as a one-shot
// turn. It reads one line ahead at most. first is closed when the first line has come: a
// host may wait for agy's init before it sends one.
func (f *follower) fedTurns(ctx context.Context) (next nextTurn, first <-chan struct{}) {
	f.planner.warned = nil
	lines := make(chan agy.Input)
	go func() {
		defer close(lines)
		agy.ReadInput(f.runner.Stdin, func(line agy.Input) { lines <- line })
	}()

	r := f.receive(ctx, lines)
	return func(ctx context.Context) (*turn.Outcome, bool) {
		if r == nil {
			r = f.receive(ctx, lines)
			if o := f.runner.Idle(ctx, f.keeper.before(f.out), r.arrived); o != nil {
				return o, false
			}
		}
		<-r.arrived
		if !r.ok || f.runner.Supervisor.Signal() != 0 || f.out.Err() != nil {
			o := f.runner.Close(ctx, f.keeper.before(f.out))
			if o == nil && r.late != nil {
				o = f.prior().Refused(r.late)
			}
			return o, false
		}
		o := f.take(ctx, r.line)
		r = nil
		return o, o == nil || !endsStream(o)
	}, r.arrived
}

// endsStream reports whether no turn may follow o.
func endsStream(o *turn.Outcome) bool { return o.Forbidden != nil || o.Cause == turn.CauseDeadline }

// An arrival is the next line of the stream, once arrived is closed. ok is false at the
// stream's end, and if the caller has asked the wrapper to stop.
type arrival struct {
	arrived chan struct{}
	line    agy.Input
	ok      bool
	// late is set if the deadline came first.
	late error
}

func (f *follower) receive(ctx context.Context, lines <-chan agy.Input) *arrival {
	r := &arrival{arrived: make(chan struct{})}
	go func() {
		defer close(r.arrived)
		select {
		case r.line, r.ok = <-lines:
		case <-f.runner.Supervisor.Interrupted():
		case <-ctx.Done():
			r.late = turn.Expired(ctx, turn.ForNextTurn)
		}
	}()
	return r
}

// take deals with one line. One that is no turn has an outcome only if that ends the stream.
func (f *follower) take(ctx context.Context, line agy.Input) *turn.Outcome {
	if !line.IsTurn() && f.runner.Send(line.Data) {
		return nil
	}
	o, err := f.runFed(ctx, line)
	if err != nil {
		o = f.prior().Refused(err)
	}
	if line.IsTurn() || (o != nil && endsStream(o)) {
		return o
	}
	if !f.runner.Send(line.Data) {
		f.out.Warn("an event of the stream is dropped, since agy does not start")
	}
	return nil
}

// runFed plans and runs the turn of a line. For a line that is no turn it only starts agy.
func (f *follower) runFed(ctx context.Context, line agy.Input) (*turn.Outcome, error) {
	if line.Err != nil {
		return nil, line.Err
	}
	in := f.input
	var until chan struct{}
	if line.IsTurn() {
		in.Source, in.Message, in.Event = prompt.FromData, line.Message, &line
	} else {
		until = make(chan struct{})
		close(until)
	}
	var size int64
	if f.finished != nil && f.finished.Conversation == f.keeper.latest {
		size = f.finished.Size
	}
	f.thread = f.thread.Continuing(f.keeper.latest, size)
	p, err := f.planTurn(ctx, f.thread, in)
	if err != nil {
		return nil, err
	}
	p, instead, err := f.compactFirst(ctx, p, in)
	if instead != nil || err != nil {
		return instead, err
	}
	applied := &effect.Run{Env: f.plan.Command.Env, Warn: f.out.Warn}
	defer applied.End()
	if err := apply(ctx, p.Effects, applied); err != nil {
		return nil, err
	}
	p.Command.Env = applied.Env
	if p.Binding != nil {
		f.keeper.binding = p.Binding
	}
	return f.runTurn(ctx, p, until)
}
