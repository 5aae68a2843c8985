package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/turn"
)

// runTurn takes the turn p through agy. For the opening of a stream it waits for until.
func (f *follower) runTurn(ctx context.Context, p plan.Plan, until <-chan struct{}) (*turn.Outcome, error) {
	f.retries.prior = f.prior()
	o, err := f.retries.run(agyAttempts{f, ctx, p, until}, p.Watch, until != nil)
	if errors.Is(err, errInterrupted) {
		f.interruptedInWait, err = true, nil
	}
	return o, err
}

// agyAttempts is the [attempter] that starts agy.
type agyAttempts struct {
	*follower
	ctx   context.Context
	turn  plan.Plan
	until <-chan struct{}
}

func (a agyAttempts) try(next plan.Attempt, prior turn.Prior, showedPrompt bool) (attempt, error) {
	if err := a.awaitHold(next.Conversation); err != nil {
		return attempt{}, err
	}
	t := a.turn.Attempt(next)
	t.Prior, t.FellBack, t.Until = prior, next.Model > 0, a.until
	if agent, isLean := a.turn.LeanAgent(); isLean {
		t.Watch = recordingLeanAgent(t.Home.Data, agent, t.Watch)
	}
	held := &holder{output: a.out, dialect: a.turn.Watch.Dialect, fed: t.Fed, repeats: showedPrompt}
	var sink turn.Sink = a.out
	if t.MayRetry {
		sink = held
	}
	a.keeper.check(a.lease.Send(t.Resume, !t.Stream || t.Prompt != nil))
	began := time.Now()
	o, err := a.runner.Do(a.ctx, t, a.keeper.before(sink))
	if o == nil {
		held.release()
		return attempt{}, err
	}
	conversation := a.runner.Conversation()
	a.keeper.meet(conversation)
	a.notePool(a.turn.Watch.ModelFlag(next.Model), o, began)
	return attempt{outcome: o, conversation: conversation, reached: held.hadEffect, showedPrompt: held.showedPrompt(), release: held.release}, nil
}

// awaitHold queues for the conversation of an earlier attempt, if another run took it first.
// While agy lives that run is waiting for ours.
func (a agyAttempts) awaitHold(id string) error {
	for began := time.Now(); !a.runner.Running() && !a.lease.Hold(id); {
		if time.Since(began) > thread.LongestWait {
			return exit.Failed.Errorf("another run is still using conversation %s, in which this turn was to go on", id)
		}
		if !a.pause(turn.Tick) {
			return cmp.Or(turn.Expired(a.ctx, forConversation), errInterrupted)
		}
	}
	return nil
}

// pause goes by the wall clock, on which a quota resets while a laptop sleeps.
func (a agyAttempts) pause(d time.Duration) bool {
	end := time.Now().Add(d).Round(0)
	defer a.out.Wait(0)
	for left := d; left > 0 && a.out.Err() == nil; left = time.Until(end) {
		a.lease.Hold(a.keeper.latest) // Another run that was quicker may be done with it.
		a.out.Wait(left)
		select {
		case <-time.After(min(left, turn.Tick)):
		case <-a.runner.Supervisor.Interrupted():
			return false
		case <-a.ctx.Done():
			return false
		}
	}
	return a.out.Err() == nil
}

func (a agyAttempts) canResume(id string) bool {
	return catalog.Exists(a.turn.Watch.Turn.Home.Data, id)
}

func (a agyAttempts) stopped() bool { return a.runner.Supervisor.Signal() != 0 || a.out.Err() != nil }

func (a agyAttempts) pauseError() error {
	return cmp.Or(turn.Expired(a.ctx, "before another attempt"), errInterrupted)
}

func (a agyAttempts) warn(message string) { a.out.Warn(message) }

// beforeRestart applies the effects that each start of agy needs. They may wait.
func (f *follower) beforeRestart(ctx context.Context) error {
	done := make(chan error, 1)
	go func() { done <- apply(ctx, f.plan.EachStart, &effect.Run{Env: f.plan.Command.Env, Warn: f.out.Warn}) }()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(turn.Tick):
			f.out.Tick()
		}
	}
}

func (j *Job) spentUntil(pool string) time.Time {
	signIn, _ := j.spec.PoolOf("")
	return j.spec.SpentPools().Until(signIn, pool)
}

// notePool lets other runs know what an attempt that began then has shown of its quota.
func (f *follower) notePool(model string, o *turn.Outcome, began time.Time) {
	memory := f.spec.SpentPools()
	switch {
	case o.Verdict == turn.Quota && o.RetryAfterSeconds > 0:
		now := time.Now().UTC()
		spent := quota.Spent{Seen: now, Reset: now.Add(time.Duration(o.RetryAfterSeconds) * time.Second)}
		spent.SignIn, spent.Pool = f.spec.PoolOf(model)
		if err := memory.Mark(spent); err != nil && f.retries.course.On() {
			f.out.Warn("other runs will not know that the quota is spent: " + err.Error())
		}
	case o.Verdict == turn.OK && o.Spent.Calls > 0 && !memory.Empty():
		signIn, pool := f.spec.PoolOf(model)
		memory.Clear(signIn, pool, began)
	}
}
