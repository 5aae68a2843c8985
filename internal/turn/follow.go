package turn

import (
	"cmp"
	"context"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
)

// stderrLag lets stderr, a pipe of its own, catch up with a result.
const stderrLag = 20 * time.Millisecond

// An openTurn is a turn as far as agy has shown it.
type openTurn struct {
	Turn
	steps stepFacts
	files promptFiles
	// result is nil until agy has given one.
	result           *agy.Line
	stepAt, resultAt time.Time
	// silence is the time since the last sign of progress.
	silence time.Duration
}

// A follower reads one agy's output into its open turn.
type follower struct {
	agy        *child
	open       openTurn
	supervisor *launch.Supervisor
}

// take opens the fed turn t, and gives agy its prompt.
func (f *follower) take(t Turn) {
	if f.agy.asked.Load() > 0 {
		f.open.steps = stepFacts{} // Those that came between turns are no part of it.
	}
	f.open.Turn, f.open.silence, f.open.files = t, 0, filesOf(t)
	f.agy.asked.Store(int64(f.agy.turns) + 1)
	f.agy.stdin.write(t.Prompt)
}

// follow handles agy's output until a turn has ended, or until does, or agy has and
// all of its output is read.
func (f *follower) follow(ctx context.Context, sink Sink, until <-chan struct{}) *Outcome {
	c := f.agy
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	cancelled := ctx.Done()
	for !c.ended() {
		select {
		case line, open := <-c.lines:
			if !open {
				c.lines = nil
				continue
			}
			turnEnded := f.handle(line, sink)
			if turnEnded {
				return f.endTurn("")
			}
			f.checkReader(sink)
		case <-c.running:
			c.reap()
		case <-c.stderr.news:
			f.stopAtSignIn()
		case <-until:
			// An agy that is on its way out is followed to its end.
			if c.stopped == nil && c.running != nil && ctx.Err() == nil {
				return nil
			}
			until = nil
		case <-cancelled:
			cancelled = nil
			f.stopFor(ctx)
		case <-ticker.C:
			sink.Tick()
			f.checkReader(sink)
			f.checkProgress()
		}
	}
	<-c.stderr.done
	c.closePipes()
	if f.open.Fed {
		c.stdin.close()
	}
	if !f.owesOutcome() {
		return nil
	}
	return f.endTurn(c.failure())
}

// owesOutcome reports, once agy has ended, whether the caller is still to get one.
func (f *follower) owesOutcome() bool {
	switch {
	case f.open.result != nil || f.agy.stopped != nil:
		return true
	case f.open.Stream:
		return f.owesResult() || (f.agy.turns == 0 && !f.agy.status.OK())
	}
	return f.agy.turns == 0
}

// begun reports whether a turn has begun. With stream input, steps can also come
// between turns, as when a background task ends.
func (f *follower) begun() bool {
	return f.open.steps.prompted || (f.open.steps.began && f.agy.turns == 0)
}

// owesResult reports, with stream input, whether a turn is open.
func (f *follower) owesResult() bool { return f.begun() || f.agy.asked.Load() > int64(f.agy.turns) }

// handle takes in a line, and reports whether it ends a turn that can be judged now.
func (f *follower) handle(line agy.Line, sink Sink) (turnEnded bool) {
	c, event := f.agy, line.Event
	if event == nil {
		if !f.open.steps.began && isSignInPrompt(line.Data) {
			c.stderr.read(line.Data)
			f.stopAtSignIn()
		}
		sink.Pass(line)
		return false
	}
	// A subagent's steps may name its own conversation; the first id is ours.
	c.conversation = cmp.Or(c.conversation, event.Conversation())
	switch {
	case c.forbidden != nil:
		// Nothing that agy did after a forbidden step reaches the caller.
	case event.Result != nil && (c.lingered || (f.open.result != nil && f.supervisor.Signal() != 0)):
		// It answers a signal, not the caller's prompt.
	case event.Result != nil:
		return f.handleResult(line)
	case event.Step != nil:
		f.handleStep(line, sink)
	default:
		if event.Init != nil {
			c.model = event.Init.Model
		}
		if f.open.Stream && event.Init != nil {
			f.open.silence = 0
		}
		sink.Pass(line)
	}
	return false
}

func (f *follower) handleStep(line agy.Line, sink Sink) {
	t, step := &f.open, line.Step()
	t.silence, t.stepAt = 0, time.Now()
	if limit := t.limitBefore(step); limit != "" {
		f.agy.stop(overBudget(limit), stopGrace)
	}
	if step.Type == agy.SystemMessage {
		if sender, found := f.records().sender(step); found {
			t.steps.addSender(step.Index, sender)
		}
	}
	t.steps.add(step)
	t.files.add(step)
	if t.Watch != nil {
		if err := t.Watch(step); err != nil {
			f.agy.forbid(err)
			return
		}
	}
	sink.Pass(line)
}

// handleResult reports whether the turn can be judged now. Otherwise that waits for
// agy's end, as its last words on stderr count.
func (f *follower) handleResult(line agy.Line) (turnEnded bool) {
	t := &f.open
	t.result, t.resultAt, t.silence = &line, time.Now(), 0
	if f.facts("").outputIsStale() {
		t.result = new(withoutOutput(line))
	}
	facts := f.facts("")
	switch {
	case f.agy.stopped != nil:
		return false
	case t.Fed && facts.endsProcess():
		f.agy.endInput()
		return false
	case !t.Stream:
		return !facts.judged(t.Turn) && (!t.MayRetry || facts.judge().Verdict == OK)
	case t.Check && !t.steps.answered():
		time.Sleep(stderrLag)
	}
	return true
}

// withoutOutput returns a result without its structured output.
func withoutOutput(line agy.Line) agy.Line {
	event, result := *line.Event, *line.Event.Result
	event.Result, result.StructuredOutput = &result, nil
	raw := rawjson.ParseObject(line.Data)
	data := raw.JSONWith("result", raw.Object("result").Without("structured_output"))
	return agy.Line{Data: append(data, '\n'), Event: &event}
}

// checkReader passes the caller's broken pipe on to agy.
func (f *follower) checkReader(sink Sink) {
	if sink.Err() == nil {
		return
	}
	f.agy.stdoutPipe.Close()
	if f.open.Watch != nil {
		f.agy.stopAll(0) // Its steps can no longer be watched.
	}
}

// stopAtSignIn spares a run with nobody present agy's minute of waiting.
func (f *follower) stopAtSignIn() {
	if f.open.Unattended && !f.open.steps.began && f.agy.stderr.facts().signIn {
		f.agy.stop(judgement(Auth, signInReason), time.Second)
	}
}

// endTurn judges the open turn and makes ready for the next. ending is that of the
// process, if it ended the turn.
func (f *follower) endTurn(ending string) *Outcome {
	c, t := f.agy, &f.open
	o := outcomeOf(t.Turn, f.facts(ending), f.records())
	c.lastError = cmp.Or(o.agyError(), c.lastError)
	t.steps, t.result, t.Prior = stepFacts{}, nil, t.Prior.NextTurn(o.Conversation, false)
	c.turns++
	if t.Stream {
		c.stderr.forget()
	}
	if t.Stream && (t.Check || t.StartTimeout+t.IdleTimeout > 0) {
		c.log.skipSoFar(c.conversation)
	}
	return o
}

// facts gathers what is known of the open turn, and of no other.
func (f *follower) facts(ending string) turnFacts {
	c, t := f.agy, &f.open
	facts := turnFacts{
		stepFacts: &t.steps, stderr: c.stderr.facts(), ending: ending, schema: t.Schema, slash: t.Slash, stream: t.Stream,
		// For an id that it does not know, agy starts another conversation.
		resumed: (t.Resume != "" && t.Resume == c.conversation) || c.turns > 0,
		unread:  t.files.unread(), unopened: t.files.unopened, resultLine: t.result,
		process: processFacts{
			conversation: c.conversation, model: c.model, stopped: c.stopped, forbidden: c.forbidden,
			interrupted: f.supervisor.Signal() != 0, refusedFlags: c.refusedFlags(), firstAndOK: c.turns == 0 && c.status.OK(),
		},
	}
	if c.lingered {
		facts.stderr.report = c.lastReport
	}
	if t.result == nil {
		return facts
	}
	facts.result = t.result.Event.Result
	if t.Stream {
		fresh := facts.result.Error != "" && facts.result.Error != c.lastError
		facts.newError, facts.sameError = fresh && c.turns > 0, !fresh && facts.result.Error != ""
		// stderr is a pipe of its own, so it may speak of the turn before or after.
		if !fresh && facts.answered() && !facts.faulted {
			facts.stderr.report, facts.stderr.denied = nil, ""
		}
	}
	return facts
}

func (f *follower) records() records {
	return records{
		root: f.open.Home.Data, conversation: f.agy.conversation, log: &f.agy.log, steps: &f.open.steps,
		firstTurn: f.agy.turns == 0, awaitedTasks: !f.agy.stderr.facts().waitingSince.IsZero(),
	}
}
