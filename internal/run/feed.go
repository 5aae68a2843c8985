package run

import (
	"context"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/turn"
)

// feed reads the caller's stream, and takes each of its turns through agy as a
// one-shot turn. It reads one line ahead at most.
func (f *follower) feed(ctx context.Context) error {
	f.spec = f.spec.Opened(f.plan)
	lines := make(chan agy.Input)
	go func() {
		defer close(lines)
		agy.ReadInput(f.runner.Stdin, func(line agy.Input) { lines <- line })
	}()

	// A host may wait for the init before it sends a turn.
	next := f.receive(lines)
	o, err := f.attempts(ctx, f.plan, next.arrived)
	for o == nil && err == nil {
		<-next.arrived
		if !next.ok || f.runner.Supervisor.Signal() != 0 || f.out.Err() != nil {
			o = f.runner.Close(ctx, f.out)
			break
		}
		o = f.take(ctx, next.line)
		if o == nil {
			next = f.receive(lines)
			o = f.runner.Idle(ctx, f.out, next.arrived)
		}
	}
	f.finish(o)
	return err
}

// A receipt is the next line of the stream, once arrived is closed. ok is false at the
// stream's end, and if the caller has asked the wrapper to stop.
type receipt struct {
	arrived chan struct{}
	line    agy.Input
	ok      bool
}

func (f *follower) receive(lines <-chan agy.Input) *receipt {
	r := &receipt{arrived: make(chan struct{})}
	go func() {
		defer close(r.arrived)
		select {
		case r.line, r.ok = <-lines:
		case <-f.runner.Supervisor.Interrupted():
		}
	}()
	return r
}

// take deals with one line. It returns an outcome only if that ends the run.
func (f *follower) take(ctx context.Context, line agy.Input) *turn.Outcome {
	if !line.IsTurn() && f.runner.Send(line.Data) {
		return nil
	}
	o, err := f.runFed(ctx, line)
	if err != nil {
		o = turn.Refused(turn.Error, err.Error())
		o.Code = int(exit.CodeOf(err, exit.Usage))
	}
	switch {
	case o != nil && o.Forbidden != nil:
		return o
	case line.IsTurn():
		f.finish(o)
	case !f.runner.Send(line.Data):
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
	p, err := f.planFed(ctx, in)
	if err != nil {
		return nil, err
	}
	p, instead, err := f.compactFed(ctx, p, in)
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
		f.out.binding = p.Binding
	}
	return f.attempts(ctx, p, until)
}

// planFed plans a turn of the stream. It gives no warning twice in a row.
func (f *follower) planFed(ctx context.Context, in prompt.Input) (plan.Plan, error) {
	f.spec = f.spec.Continuing(f.out.latest, f.finished)
	var notes note.List
	p, err := plan.Turn(f.spec, in, &notes)
	if f.later.Open() {
		f.later.Ask(ctx, f.spec.Prober(f.out.Warn))
		return f.planFed(ctx, in)
	}
	for _, warning := range notes.Warnings {
		if !slices.Contains(f.warned, warning) {
			f.out.Warn(warning)
		}
	}
	f.warned = notes.Warnings
	return p, err
}
