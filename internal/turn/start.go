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
	p := &process{Turn: t, supervisor: r.Supervisor, log: findLog(t.Home, t.LogFile, time.Now())}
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
	if t.Prompt != nil || (t.Stream && t.StartTimeout+t.IdleTimeout > 0) {
		childStdin, stdin, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer childStdin.Close()
		streams.In = childStdin
		go p.feed(stdin, r.Stdin)
	}

	p.child, err = r.Supervisor.Start(t.Command, streams)
	if err != nil {
		p.closePipes()
		return nil, err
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

// feed writes the prompt to agy, or else copies the caller's stream and counts
// the turns in it.
func (p *process) feed(to io.WriteCloser, caller io.Reader) {
	defer to.Close()
	if p.Prompt != nil {
		_, _ = to.Write(p.Prompt) // If agy does not read it, its own end says why.
		return
	}
	agy.ReadLines(io.TeeReader(caller, to), func(l agy.Line) {
		if l.Event != nil && l.Event.Event == "user" {
			p.asked.Add(1)
		}
	})
}

func (p *process) closePipes() {
	p.stdoutPipe.Close()
	p.stderrPipe.Close()
}
