package turn

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
)

const (
	stopGrace = 3 * time.Second
	// stderrLag lets stderr, a pipe of its own, catch up with a result.
	stderrLag = 20 * time.Millisecond
)

// A process is one agy, from its start to its end.
type process struct {
	Turn
	supervisor             *launch.Supervisor
	child                  *launch.Child
	stdoutPipe, stderrPipe *launch.Output
	stderr                 *stderrScanner
	// stdin is nil if agy has the caller's. inputEnded says that a fed agy's is closed.
	stdin      *input
	inputEnded bool
	log        runLog
	// lines is nil once stdout has ended, and running once agy has.
	lines   <-chan agy.Line
	running <-chan struct{}
	status  launch.Status

	conversation, model string
	// startedOn is the conversation that agy was asked to resume, or "".
	startedOn string
	// turns counts the finished turns, and asked those that the caller has fed to agy.
	turns int
	asked atomic.Int64
	// lastError is the latest error in a result, which agy may repeat.
	lastError agy.Text

	// steps and result belong to the open turn.
	steps            stepFacts
	result           *agy.Line
	stepAt, resultAt time.Time
	// opening is the step that names the file of [Turn.MustOpen], plus one, and
	// opened says that such a step has succeeded.
	opening int
	opened  bool

	// silence is the time since the last sign of progress.
	silence time.Duration
	// stopped is why agy was stopped during a turn. forbidden is the error of
	// Watch, if that was the cause.
	stopped   *Judgement
	forbidden error
	// lingered says that agy was stopped after its result. lastReport is what it
	// had reported by then.
	lingered   bool
	lastReport *errorReport
	// killCommands, once agy is told to stop, ends what it started.
	killCommands func()
}

func (p *process) ended() bool { return p.lines == nil && p.running == nil }

// follow handles agy's output until a turn has ended, or until does, or agy has and
// all of its output is read.
func (p *process) follow(ctx context.Context, sink Sink, until <-chan struct{}) *Outcome {
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	cancelled := ctx.Done()
	for !p.ended() {
		select {
		case line, open := <-p.lines:
			if !open {
				p.lines = nil
				continue
			}
			turnEnded := p.handle(line, sink)
			if turnEnded {
				return p.endTurn("")
			}
			p.checkReader(sink)
		case <-p.running:
			p.running = nil
			p.status = p.child.Wait()
			if p.killCommands != nil {
				p.killCommands()
			}
			p.stdoutPipe.ChildEnded()
			p.stderrPipe.ChildEnded()
		case <-p.stderr.news:
			p.stopAtSignIn()
		case <-until:
			// An agy that is on its way out is followed to its end.
			if p.stopped == nil && p.running != nil {
				return nil
			}
			until = nil
		case <-cancelled:
			cancelled = nil
			p.stop(judgement(Error, context.Cause(ctx).Error()), stopGrace)
		case <-ticker.C:
			sink.Tick()
			p.checkReader(sink)
			p.checkProgress()
		}
	}
	<-p.stderr.done
	p.closePipes()
	if !p.turnIsOpen() {
		return nil
	}
	return p.endTurn(p.failedEnding())
}

// turnIsOpen reports, once agy has ended, whether the caller is still owed an outcome.
func (p *process) turnIsOpen() bool {
	switch {
	case p.result != nil || p.stopped != nil:
		return true
	case p.Stream:
		return p.owesResult() || (p.turns == 0 && !p.status.OK())
	}
	return p.turns == 0
}

// handle takes in a line, and reports whether it ends a turn that can be judged now.
func (p *process) handle(line agy.Line, sink Sink) (turnEnded bool) {
	event := line.Event
	if event == nil {
		if !p.steps.began && isSignInPrompt(line.Data) {
			p.stderr.read(line.Data)
			p.stopAtSignIn()
		}
		sink.Pass(line)
		return false
	}
	// A subagent's steps may name its own conversation; the first id is ours.
	p.conversation = cmp.Or(p.conversation, event.Conversation())
	switch {
	case p.forbidden != nil:
		// Nothing that agy did after a forbidden step reaches the caller.
	case event.Result != nil && p.lingered:
		// It answers our signal, not the caller's prompt.
	case event.Result != nil:
		return p.handleResult(line)
	case event.Step != nil:
		p.handleStep(line, sink)
	default:
		if event.Init != nil {
			p.model = event.Init.Model
		}
		if p.Stream && event.Init != nil {
			p.silence = 0
		}
		sink.Pass(line)
	}
	return false
}

func (p *process) handleStep(line agy.Line, sink Sink) {
	p.silence, p.stepAt = 0, time.Now()
	p.checkBudget(line.Step())
	p.steps.add(line.Step())
	p.noteOpening(line)
	if p.Watch != nil {
		p.forbidden = p.Watch(line.Step())
	}
	if p.forbidden == nil {
		sink.Pass(line)
		return
	}
	p.stopped = new(judgement(Denied, p.forbidden.Error()))
	p.stopAll(0)
}

// noteOpening looks for the tool that opens the file of [Turn.MustOpen]. Any tool
// counts that is given the file's name and its folder's, in whatever form of path.
func (p *process) noteOpening(line agy.Line) {
	step := line.Step()
	if p.MustOpen == "" || !step.IsTool() {
		return
	}
	names := func(path string) bool { return bytes.Contains(line.Data, []byte(filepath.Base(path))) }
	if names(p.MustOpen) && names(filepath.Dir(p.MustOpen)) {
		p.opening = step.Index + 1
	}
	if p.opening == step.Index+1 && step.State == agy.Done && step.Tool.Error == "" {
		p.opened = true
	}
}

// handleResult reports whether the turn can be judged now. Otherwise that waits for
// agy's end, as its last words on stderr count.
func (p *process) handleResult(line agy.Line) (turnEnded bool) {
	p.result, p.resultAt, p.silence = &line, time.Now(), 0
	switch {
	case p.stopped != nil:
		return false
	case p.Fed && p.facts("").endsProcess():
		p.endInput()
		return false
	case !p.Stream:
		return !p.judged() && (!p.MayRetry || p.facts("").judge().Verdict == OK)
	case p.Check && !p.steps.answered():
		time.Sleep(stderrLag)
	}
	return true
}

// checkReader passes the caller's broken pipe on to agy.
func (p *process) checkReader(sink Sink) {
	if sink.Err() == nil {
		return
	}
	p.stdoutPipe.Close()
	if p.Watch != nil {
		p.stopAll(0) // Its steps can no longer be watched.
	}
}

func (p *process) stop(why Judgement, grace time.Duration) {
	if p.stopped == nil {
		p.stopped = &why
		p.stopAll(grace)
	}
}

// stopAll stops agy and the commands that it runs, which would outlive it.
func (p *process) stopAll(grace time.Duration) {
	switch {
	case p.running == nil:
	case p.killCommands == nil:
		p.killCommands = p.child.StopAll(grace)
	default:
		p.child.Stop(grace)
	}
}

// stopAtSignIn spares a run with nobody present agy's minute of waiting.
func (p *process) stopAtSignIn() {
	if p.Unattended && !p.steps.began && p.stderr.facts().signIn {
		p.stop(judgement(Auth, signInReason), time.Second)
	}
}

// begun reports whether a turn has begun. With stream input, steps can also come
// between turns, as when a background task ends.
func (p *process) begun() bool { return p.steps.prompted || (p.steps.began && p.turns == 0) }

// owesResult reports, with stream input, whether a turn is open.
func (p *process) owesResult() bool { return p.begun() || p.asked.Load() > int64(p.turns) }
