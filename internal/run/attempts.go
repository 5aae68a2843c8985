package run

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// A tally is what the attempts at one turn have come to.
type tally struct {
	count int
	usage agy.Usage
	spent turn.Spending
	// last is the latest failure, and shown joins those of which the caller has seen a part.
	last, shown *turn.Outcome
	// showedPrompt says that the caller has the step that acknowledges the prompt.
	showedPrompt bool
}

// add counts o, and returns it as the outcome of the whole turn.
func (t *tally) add(o *turn.Outcome) *turn.Outcome {
	if t.shown != nil {
		o = o.After(t.shown)
		o.Judged = true // agy's own result covers only the last attempt.
	}
	t.usage = t.usage.Plus(o.Usage)
	o.Usage, o.Attempts = t.usage, t.count
	o.Judged = o.Judged || (t.count > 1 && o.Verdict == turn.OK)
	return o
}

// attempts takes one turn as far as recovery allows, and returns its outcome. For the
// opening of a stream that is nil once until ends, unless agy could not be started.
func (f *follower) attempts(ctx context.Context, p plan.Plan, until <-chan struct{}) (*turn.Outcome, error) {
	opening := until != nil
	var sum tally
	f.course.Begin(time.Now())
	step := f.nextStep()
	if opening && (step.Stop || step.Wait > 0) {
		f.course.Begin(time.Now())
		step = recovery.Step{} // A spent quota is for the first turn to deal with.
	}
	for {
		f.say(step)
		switch {
		case step.Stop:
			return sum.add(f.unstarted(step)), nil
		case step.Wait > 0 && !f.wait(ctx, step.Wait):
			f.interruptedInWait = true
			return sum.add(turn.Interrupted(p.Watch.Turn.Check || (p.Watch.Turn.Fed && !opening))), nil
		case step.Wait > 0:
			step = f.nextStep()
			continue
		}

		t := f.attempt(p, step.Model, sum)
		t.Until = until
		held := &holder{output: f.out, dialect: p.Watch.Dialect, fed: t.Fed, repeats: sum.showedPrompt}
		var sink turn.Sink = f.out
		if t.MayRetry {
			sink = held
		}
		began := time.Now()
		o, err := f.runner.Do(ctx, t, f.traced(t, sink))
		if o == nil {
			held.release()
			return nil, err
		}
		f.notePool(p.Watch.ModelFlag(step.Model), o, began)
		o.Disregard(f.replaced)
		sum.count, sum.spent, sum.showedPrompt = sum.count+1, o.Spent, held.showedPrompt()
		hadEffect := held.hadEffect || o.Tools > 0
		whole := sum.add(o)

		step = f.stepAfter(whole, t, hadEffect || sum.shown != nil)
		if step.Stop {
			f.say(step)
			held.release()
			return whole, nil
		}
		sum.last, f.replaced = whole, whole
		if hadEffect {
			whole.Answer = p.Watch.Dialect.WithoutBrokenCall(whole.Answer)
			sum.shown = whole
		} else if sum.shown == nil && !t.Fed {
			f.discard(o.Conversation)
		}
	}
}

func (f *follower) nextStep() recovery.Step { return f.course.Next(time.Now(), rand.Float64()) }

func (f *follower) say(step recovery.Step) {
	if step.Why != "" {
		f.out.Warn(step.Why)
	}
}

// attempt returns the turn to run on model after the attempts in sum.
func (f *follower) attempt(p plan.Plan, model int, sum tally) turn.Turn {
	a := plan.Attempt{Model: model}
	switch {
	case sum.shown != nil:
		a.CarryOn = sum.shown.Conversation
	// The host of a stream has been told the conversation's id.
	case sum.last != nil && p.Watch.Turn.Fed && catalog.Exists(p.Watch.Turn.Home.Data, sum.last.Conversation):
		a.Resume = sum.last.Conversation
	}
	t := p.Attempt(a)
	t.Spent = sum.spent
	if sum.shown != nil && sum.shown.OpenedFile {
		t.MustOpen = ""
	}
	return t
}

// stepAfter decides what follows the attempt t, which left the turn as o.
func (f *follower) stepAfter(o *turn.Outcome, t turn.Turn, hadEffect bool) recovery.Step {
	cannotResume := hadEffect && !catalog.Exists(t.Home.Data, o.Conversation)
	if o.Verdict == turn.OK || !t.MayRetry || cannotResume || f.runner.Supervisor.Signal() != 0 || f.out.Err() != nil {
		return recovery.Step{Stop: true}
	}
	f.course.Failed(o, hadEffect, time.Now())
	step := f.nextStep()
	if limit := o.Spent.Meets(t.Budget); limit != "" && !step.Stop {
		o.Judgement, o.Judged, o.Code = turn.OverBudget(limit), true, int(turn.Budget)
		return recovery.Step{Stop: true}
	}
	return step
}

// unstarted returns the outcome of a turn that stops at a quota that is known to be spent.
func (f *follower) unstarted(step recovery.Step) *turn.Outcome {
	name := f.course.Models[step.Model].Name
	left := max(time.Until(step.Reset).Round(time.Second), time.Second)
	o := turn.Refused(turn.Quota, fmt.Sprintf("the quota of %s is spent and resets in %s, so agy was not started", name, left))
	o.Model = f.plan.Watch.ModelFlag(step.Model)
	return o
}

// wait lets d pass, and reports whether the run may go on. It goes by the wall
// clock, on which a quota resets while a laptop sleeps.
func (f *follower) wait(ctx context.Context, d time.Duration) bool {
	end := time.Now().Add(d).Round(0)
	defer f.out.Wait(0)
	for left := d; left > 0 && f.out.Err() == nil; left = time.Until(end) {
		f.out.Wait(left)
		select {
		case <-time.After(min(left, turn.Tick)):
		case <-f.runner.Supervisor.Interrupted():
			return false
		case <-ctx.Done():
			return false
		}
	}
	return f.out.Err() == nil
}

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
		if err := memory.Mark(spent); err != nil && f.course.HeedsQuota() {
			f.out.Warn("other runs will not know that the quota is spent: " + err.Error())
		}
	case o.Verdict == turn.OK && o.Spent.Calls > 0 && !memory.Empty():
		signIn, pool := f.spec.PoolOf(model)
		memory.Clear(signIn, pool, began)
	}
}
