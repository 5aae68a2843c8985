package turn

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
)

const (
	// Watchdogs count ticks, not the clock, so time spent stopped by Ctrl-Z or
	// blocked on a slow reader does not count against agy.
	tick = 50 * time.Millisecond
	// lingerGrace lets agy store the conversation after its last result.
	lingerGrace = 5 * time.Second
	stopGrace   = 3 * time.Second
	// settle lets stderr, a pipe of its own, catch up with a result.
	settle = 20 * time.Millisecond
)

// A process is one attempt: one agy, from its start to its end.
type process struct {
	*run
	child     *launch.Child
	outputs   []*launch.Output // stdout, stderr
	tap       *tap
	startedAt time.Time
	oldLog    oldLog
	status    launch.Status

	conversation string
	named        bool
	turn         evidence
	turns        int // finished
	// asked counts the turns that the caller has fed to agy.
	asked atomic.Int64
	// result is the turn's result until it is judged.
	result   *agy.Line
	resultAt time.Time
	// lastError is the latest error in a result, which agy may repeat.
	lastError agy.Text
	// holding keeps output in held while a retry may still replace it.
	holding bool
	held    []agy.Line

	waited time.Duration // since the last sign of progress
	// stopped is why we stopped agy, and lingered that it was only slow to leave.
	stopped  *Judgement
	lingered bool
	// lastReport is what agy had reported before we stopped it for lingering.
	lastReport *errorReport
	// code replaces the exit status if it is not 0.
	code int
	// verdict is that of the last turn that failed, or else OK.
	verdict Verdict
}

func (r *run) start(c launch.Command, mayRetry bool) (*process, error) {
	p := &process{run: r, holding: mayRetry, startedAt: time.Now()}
	p.oldLog = r.findOldLog(p.startedAt)
	files := []*os.File{os.Stdin}
	var ours []*os.File // the child's ends of our pipes
	defer func() {
		for _, f := range ours {
			_ = f.Close()
		}
	}()
	for range 2 {
		output, w, err := launch.NewOutput()
		if err != nil {
			return nil, err
		}
		p.outputs, files, ours = append(p.outputs, output), append(files, w), append(ours, w)
	}
	// Between turns silence is normal, so a watchdog must see them being asked for.
	if r.Stdin != nil || r.Many && r.StartTimeout+r.IdleTimeout > 0 {
		stdin, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		files[0], ours = stdin, append(ours, stdin)
		go p.feed(w)
	}
	var err error
	if p.child, err = r.supervisor.Start(c, launch.Streams{In: files[0], Out: files[1], Err: files[2]}); err != nil {
		return nil, err
	}
	p.tap = newTap(p.outputs[1], r.stderr)
	return p, nil
}

func (p *process) feed(to io.WriteCloser) {
	defer to.Close()
	if p.Stdin != nil {
		_, _ = to.Write(p.Stdin) // If agy does not read it, its own end says why.
		return
	}
	agy.ReadLines(io.TeeReader(os.Stdin, to), func(l agy.Line) {
		if l.Event != nil && l.Event.Event == "user" {
			p.asked.Add(1)
		}
	})
}

// watch handles agy's output until agy has ended and all of it is read.
func (p *process) watch() {
	lines := make(chan agy.Line)
	go func() {
		defer close(lines)
		agy.ReadLines(p.outputs[0], func(l agy.Line) { lines <- l })
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for open, running := lines, p.child.Done(); open != nil || running != nil; {
		select {
		case l, ok := <-open:
			if !ok {
				open = nil
				continue
			}
			p.handle(l)
			if p.stdout.err() != nil {
				_ = p.outputs[0].Close() // agy meets a broken pipe, as it would without us.
				if p.Forbid != nil {
					p.child.Stop(0) // Its steps can no longer be watched.
				}
			}
		case <-running:
			running, p.status = nil, p.child.Wait()
			p.outputs[0].ChildEnded()
			p.outputs[1].ChildEnded()
		case <-p.tap.news:
			p.stopAtSignIn()
		case <-ticker.C:
			p.dialect.flush()
			p.keepAlive()
			if running != nil {
				p.checkProgress()
			}
		}
	}
	<-p.tap.done
	_ = errors.Join(p.outputs[0].Close(), p.outputs[1].Close())
}

func (p *process) handle(l agy.Line) {
	e := l.Event
	if e == nil {
		if !p.turn.began && isSignInPrompt(string(l.Data[:min(len(l.Data), 64)])) {
			p.tap.read(string(l.Data))
			p.stopAtSignIn()
		}
		// Half an event is of no use to a caller who did not ask for events.
		if !l.Torn() || p.Format == "stream-json" && p.Dialect == "" {
			p.pass(l)
		}
		return
	}
	// A subagent's steps may name its own conversation; the first id is ours.
	p.conversation = cmp.Or(p.conversation, e.Conversation())
	p.name()
	switch {
	case p.stopped != nil && p.stopped.Verdict == Denied:
		return // Nothing that agy did after a forbidden step reaches the caller.
	case e.Result != nil && p.lingered:
		return // It answers our signal, not the caller's prompt.
	case e.Result != nil:
		p.handleResult(l)
		return
	case e.Step != nil:
		p.waited = 0
		p.release()
		p.turn.add(e.Step)
		if p.Forbid != nil {
			if err := p.Forbid(e.Step); err != nil {
				p.stopped = nil
				p.stop(judgement(Denied, err.Error()), 0)
				p.code = int(exit.CodeOf(err, exit.Code(Denied)))
				return
			}
		}
	case p.Many && e.Init != nil:
		p.waited = 0
	}
	p.pass(l)
}

func (p *process) pass(l agy.Line) {
	const mostHeld = 64
	if p.holding && len(p.held) < mostHeld {
		p.held = append(p.held, l)
		return
	}
	p.release()
	p.dialect.pass(l)
}

// release gives up on retrying and passes on what was held back for it.
func (p *process) release() {
	for _, l := range p.held {
		p.dialect.pass(l)
	}
	p.holding, p.held = false, nil
	p.name()
}

// name reports the conversation, once no retry can replace it with another.
func (p *process) name() {
	if p.Named != nil && !p.named && !p.holding && p.conversation != "" {
		p.named = p.Named(p.conversation)
	}
}

func (p *process) handleResult(l agy.Line) {
	p.result, p.resultAt, p.waited = &l, time.Now(), 0
	switch {
	case p.stopped != nil || p.holding:
	case p.Many:
		if p.Check {
			time.Sleep(settle)
		}
		// agy may have ended already, but over a later turn.
		p.deliver(p.outcome(""))
	case !p.judged():
		p.deliver(p.outcome(""))
	}
	// Otherwise the result waits for agy's end: its last words on stderr count.
}

func (p *process) stop(why Judgement, grace time.Duration) {
	if p.stopped == nil {
		p.stopped = &why
		p.child.Stop(grace)
	}
}

// stopAtSignIn spares a run with nobody present agy's minute of waiting.
func (p *process) stopAtSignIn() {
	if (p.Check || p.Retries > 0) && !p.turn.began && p.tap.peek().signIn != "" {
		p.stop(judgement(Auth, signInReason), time.Second)
	}
}

// begun reports whether a turn has begun. With stream input, steps can also come
// between turns, as when a background task ends.
func (p *process) begun() bool { return p.turn.prompted || p.turn.began && p.turns == 0 }

// owesResult reports, with stream input, whether a turn is open.
func (p *process) owesResult() bool { return p.begun() || p.asked.Load() > int64(p.turns) }

// checkProgress is called once a tick while agy runs.
func (p *process) checkProgress() {
	if p.stderr.blocked() {
		return // agy may be waiting for the caller to read.
	}
	finished := !p.Many && (p.result != nil || p.turns > 0)
	unanswered := !p.Many || p.owesResult()
	// agy's wait for its background tasks is work. One that it announced well
	// before its result is over.
	since := p.tap.peek().waitingSince
	background := !since.IsZero() && (!finished || p.resultAt.Sub(since) < time.Second)
	if background || len(p.turn.running) > 0 && !finished || !unanswered && p.conversation != "" {
		p.waited = 0
		return
	}
	switch p.waited += tick; {
	case finished:
		if p.waited >= lingerGrace && !p.lingered && p.stopped == nil {
			p.lingered, p.lastReport = true, p.tap.peek().report
			p.child.Stop(stopGrace)
		}
	case !p.begun() && p.StartTimeout > 0:
		if p.waited > p.StartTimeout {
			p.stop(judgement(Timeout, fmt.Sprintf("the turn had not begun after %s", p.StartTimeout)), stopGrace)
		}
	case p.IdleTimeout > 0 && p.waited > p.IdleTimeout:
		p.stop(judgement(Timeout, fmt.Sprintf("agy made no progress for %s", p.IdleTimeout)), stopGrace)
	}
}
