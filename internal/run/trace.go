package run

import (
	"fmt"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/turn"
)

// traced prepares the job's trace for the attempt t, and returns the sink to run it with.
func (f *follower) traced(t turn.Turn, sink turn.Sink) turn.Sink {
	mayDiscard := t.MayRetry && !t.Fed && t.Home.Data != ""
	if !mayDiscard && !f.spec.Ephemeral() {
		return sink
	}
	args, _ := agy.Parse(t.Command.Args, nil)
	if err := f.spec.Trace.Mark(t.Resume, args.On("continue")); err != nil {
		f.out.Warn("the conversation of this attempt may stay: " + err.Error())
	}
	return tracer{sink, f.out}
}

// A tracer sees an attempt's init even while that is held back from the caller.
type tracer struct {
	turn.Sink
	caller *caller
}

func (t tracer) Pass(line agy.Line) {
	if line.Event != nil && line.Event.Init != nil {
		t.caller.trace(line.Event.Conversation())
	}
	t.Sink.Pass(line)
}

// trace tells the job's trace of a conversation that agy has named.
func (c *caller) trace(id string) {
	if err := c.started.Meet(id); err != nil {
		c.Warn(err.Error())
	}
}

// discard deletes the conversation of an attempt that is replaced, if the attempt started it.
func (f *follower) discard(id string) {
	if err := f.spec.Trace.Discard(id); err != nil {
		f.out.Warn(fmt.Sprintf("the conversation of the failed attempt, %s, may stay: %v", id, err))
	}
}
