package turn

import (
	"io"
	"os"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
)

// start starts agy for t, and the goroutines that read and write its pipes.
func (r *Runner) start(t Turn) (*process, error) {
	p := &process{Turn: t, startedOn: t.Resume, supervisor: r.Supervisor, log: findLog(t.Home, t.LogFile, time.Now())}
	streams := launch.Streams{In: r.Stdin}
	stdout, childStdout, err := launch.NewOutput()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	stderr, childStderr, err := launch.NewOutput()
	if err != nil {
		return nil, err
	}
	defer childStderr.Close()
	p.stdoutPipe, p.stderrPipe = stdout, stderr
	streams.Out, streams.Err = childStdout, childStderr

	// Between turns silence is normal, so a watchdog must see them being asked for.
	if t.Prompt != nil || t.Fed || (t.Stream && t.StartTimeout+t.IdleTimeout > 0) {
		childStdin, stdin, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer childStdin.Close()
		streams.In = childStdin
		p.stdin = &input{pipe: stdin}
	}

	p.child, err = r.Supervisor.Start(t.Command, streams)
	if err != nil {
		p.closePipes()
		return nil, err
	}
	switch {
	case p.stdin == nil || t.Fed:
	case t.Prompt != nil:
		p.stdin.write(t.Prompt)
		p.stdin.close()
	default:
		go p.copyStream(r.Stdin)
	}
	p.running = p.child.Done()
	p.stderr = scanStderr(stderr, r.Stderr)
	lines := make(chan agy.Line)
	p.lines = lines
	go func() {
		defer close(lines)
		agy.ReadLines(stdout, func(l agy.Line) { lines <- l })
	}()
	return p, nil
}

// An input is agy's stdin. Its methods return at once, and take effect in order.
type input struct {
	pipe io.WriteCloser
	// idle is closed when all that was asked for is done.
	idle chan struct{}
}

func (in *input) write(data []byte) {
	in.queue(func() { _, _ = in.pipe.Write(data) }) // If agy does not read it, its own end says why.
}

func (in *input) close() { in.queue(func() { in.pipe.Close() }) }

func (in *input) queue(action func()) {
	before, done := in.idle, make(chan struct{})
	in.idle = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		action()
	}()
}

// fits reports whether this agy can take the fed turn t.
func (p *process) fits(t Turn) bool {
	sameConversation := t.Resume == "" || t.Resume == p.conversation || t.Resume == p.startedOn
	// An agy that has had no turn and resumes nothing is as fresh as a new one.
	unused := p.asked.Load() == 0 && p.startedOn == ""
	return t.Process == p.Process && sameConversation && (!t.Fresh || unused)
}

// take opens the fed turn t.
func (p *process) take(t Turn) {
	if p.asked.Load() > 0 {
		p.steps = stepFacts{} // Those that came between turns are no part of it.
	}
	p.Turn, p.silence, p.opening, p.opened = t, 0, 0, false
	p.asked.Store(int64(p.turns) + 1)
	p.stdin.write(t.Prompt)
}

// endInput lets a fed agy end.
func (p *process) endInput() {
	p.inputEnded, p.silence = true, 0
	p.stdin.close()
}

// copyStream copies the caller's stream to agy, and counts the turns in it.
func (p *process) copyStream(caller io.Reader) {
	defer p.stdin.pipe.Close()
	agy.ReadLines(io.TeeReader(caller, p.stdin.pipe), func(l agy.Line) {
		if l.Event != nil && l.Event.Event == "user" {
			p.asked.Add(1)
		}
	})
}

func (p *process) closePipes() {
	p.stdoutPipe.Close()
	p.stderrPipe.Close()
	if p.Fed {
		p.stdin.close()
	}
}
