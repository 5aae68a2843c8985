package run

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/turn"
	"agy-wrap/session"
)

// An output is where the turns of a run go.
type output interface {
	turn.Sink
	// Finish ends a turn.
	Finish(*turn.Outcome)
	// Warn may be called from any goroutine.
	Warn(message string)
}

// follow runs agy to its end, and starts it again while retries are left and the
// turn has had no effect.
func (j *Job) follow(ctx context.Context, runner *turn.Runner, out output) (turn.Summary, error) {
	w := j.plan.Watch
	t := w.Turn
	t.Command = j.plan.Command
	summary := turn.Summary{Check: t.Check, Stream: t.Stream, PromptOnStdin: t.Prompt != nil, InBand: w.InBand}
	if j.plan.Binding != nil {
		out = &binder{output: out, binding: *j.plan.Binding}
	}

	retries := 0
	attempt := &holder{output: out, holding: w.Retries > 0}
	for {
		t.MayRetry = attempt.holding
		outcome, err := runner.Do(ctx, t, attempt)
		if err != nil {
			return summary, err
		}
		ending, ended := runner.Ending()
		if ended && outcome != nil && attempt.holding && outcome.Retryable() && runner.Supervisor.Signal() == 0 {
			retry := j.pause(ctx, outcome, retries, runner.Supervisor.Interrupted(), out)
			if retry {
				retries++
				attempt = &holder{output: out, holding: retries < w.Retries}
				continue
			}
			// Between attempts there is no agy to die of a signal.
			ending.Status.Signal = cmp.Or(runner.Supervisor.Signal(), ending.Status.Signal)
		}
		attempt.release()
		if outcome != nil {
			out.Finish(outcome)
			summary.Add(outcome)
		}
		if ended {
			summary.Ending, summary.Signal = ending, runner.Supervisor.Signal()
			return summary, nil
		}
	}
}

// pause waits before a retry, and reports whether that may begin.
func (j *Job) pause(ctx context.Context, failed *turn.Outcome, retries int, interrupted <-chan struct{}, out output) bool {
	wait := failed.Pause(retries, rand.Float64())
	out.Warn(fmt.Sprintf("the turn did not begin (%s); retry %d of %d in %s",
		failed.Verdict, retries+1, j.plan.Watch.Retries, wait.Round(100*time.Millisecond)))
	ready := make(chan error, 1)
	timer := time.AfterFunc(wait, func() {
		ready <- apply(ctx, j.plan.EachStart, &effect.Run{Env: j.plan.Command.Env, Warn: out.Warn})
	})
	defer timer.Stop()
	for {
		select {
		case err := <-ready:
			if err != nil {
				out.Warn("no retry: " + err.Error())
			}
			return err == nil
		case <-time.After(turn.Tick):
			out.Tick()
		case <-interrupted:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// A holder keeps an attempt's first lines back while a retry may still replace them.
type holder struct {
	output
	holding bool
	held    []agy.Line
}

func (h *holder) Pass(line agy.Line) {
	const mostHeld = 64
	if h.holding && line.Step() == nil && len(h.held) < mostHeld {
		h.held = append(h.held, line)
		return
	}
	h.release()
	h.output.Pass(line)
}

// release gives up on retrying, and passes on what was held.
func (h *holder) release() {
	for _, line := range h.held {
		h.output.Pass(line)
	}
	h.holding, h.held = false, nil
}

// A binder stores the id of a new conversation before the caller learns it.
type binder struct {
	output
	binding plan.Binding
	id      string
}

func (b *binder) Pass(line agy.Line) {
	if line.Event != nil {
		b.bind(line.Event.Conversation())
	}
	b.output.Pass(line)
}

func (b *binder) Finish(o *turn.Outcome) {
	b.bind(o.Conversation)
	b.output.Finish(o)
}

// bind goes by the first id, since a subagent's steps may name its own conversation.
func (b *binder) bind(id string) {
	if b.id == "" && id != "" && id != b.binding.Current {
		err := b.binding.Store.Bind(b.binding.Ref, session.Target{ID: id, Previous: b.binding.Previous})
		if err != nil {
			b.Warn(fmt.Sprintf("the next run will not find conversation %s: %v", id, err))
		}
	}
	b.id = cmp.Or(b.id, id)
}
