package run

import (
	"cmp"
	"context"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/history"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// An output is where the turns of a run go.
type output interface {
	turn.Sink
	// Finish ends a turn.
	Finish(*turn.Outcome)
	// Warn may be called from any goroutine.
	Warn(message string)
	// Wait is called in place of Tick while a turn waits, and with 0 at the end.
	Wait(left time.Duration)
}

// A follower takes a job's turns through agy.
type follower struct {
	*Job
	runner  *turn.Runner
	out     *caller
	course  recovery.Course
	summary turn.Summary
	// finished is the latest turn, and replaced the latest attempt that another has
	// followed. Either may be nil.
	finished, replaced *turn.Outcome
	// interruptedInWait says that the run was told to stop between two attempts.
	interruptedInWait bool
	// warned are the warnings of a stream's last turn.
	warned []string
}

// follow runs agy until the job has no more turns.
func (j *Job) follow(ctx context.Context, runner *turn.Runner, out output) (turn.Summary, error) {
	w := j.plan.Watch
	t := w.Turn
	f := &follower{
		Job: j, runner: runner, out: &caller{output: out, binding: j.plan.Binding, started: j.spec.Trace},
		summary: turn.Summary{Check: t.Check, Stream: t.Stream, PromptOnStdin: t.Prompt != nil, InBand: w.InBand},
	}
	f.course = recovery.Course{Policy: w.Recovery, Remembered: f.spentUntil}
	runner.BeforeRestart = func() error { return f.beforeRestart(ctx) }
	var err error
	if t.Fed {
		err = f.feed(ctx)
	} else {
		err = f.followProcess(ctx)
	}

	ending, _ := runner.Ending()
	f.summary.Ending, f.summary.Signal = ending, runner.Supervisor.Signal()
	// In a wait there is no agy to die of the signal, and a fed one may see its input end first.
	if (f.interruptedInWait || t.Fed) && f.summary.Signal != 0 {
		f.summary.Status.Signal = f.summary.Signal
	}
	return f.summary, err
}

// followProcess is for a one-shot run, and for a stream that agy reads itself.
func (f *follower) followProcess(ctx context.Context) error {
	o, err := f.attempts(ctx, f.plan, nil)
	for err == nil {
		f.finish(o)
		if !f.runner.Running() {
			break
		}
		o, err = f.runner.Do(ctx, f.plan.Watch.Turn, f.out)
	}
	return err
}

// finish gives the caller an outcome, if there is one.
func (f *follower) finish(o *turn.Outcome) {
	if o != nil {
		f.compactions.report(o)
		f.out.Finish(o)
		f.summary.Add(o)
		f.finished = o
	}
}

// A caller is an output that stores the id of a new conversation before it is passed on.
type caller struct {
	output
	// binding, if not nil, must lead to the latest conversation.
	binding *plan.Binding
	started *history.Trace
	latest  string
}

func (c *caller) Pass(line agy.Line) {
	event := line.Event
	// A subagent's steps may name its own conversation.
	if event != nil && (event.Init != nil || c.latest == "") {
		c.meet(event.Conversation())
	}
	c.output.Pass(line)
}

func (c *caller) Finish(o *turn.Outcome) {
	c.meet(o.Conversation)
	o.Conversation = cmp.Or(o.Conversation, c.latest)
	c.output.Finish(o)
}

func (c *caller) meet(id string) {
	if id == "" {
		return
	}
	c.latest = id
	c.trace(id)
	b := c.binding
	if b == nil || id == b.Current {
		return
	}
	if err := b.Bind(id); err != nil {
		c.Warn(err.Error())
	}
}
