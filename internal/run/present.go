package run

import (
	"bytes"
	"io"
	"sync"

	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// A Presentation is how a checked turn is shown to a person, in place of the plan's
// dialect. A signal that stops such a run also ends the wrapper, whatever agy made
// of it, so that a shell's loop stops.
type Presentation struct {
	Dialect func(stdout, stderr *dialect.Writer) dialect.Dialect
	// AgyStderr is given what agy writes there, once Dialect has been called.
	AgyStderr io.Writer
	// OneScreen says that stdout and stderr are the same terminal.
	OneScreen bool
	// Effects come before the plan's.
	Effects []effect.Effect
}

// Present has the job shown as p says.
func (j *Job) Present(p Presentation) { j.presentation = &p }

// effects returns none for nil.
func (p *Presentation) effects() []effect.Effect {
	if p == nil {
		return nil
	}
	return p.Effects
}

// present does nothing for nil.
func (p *printer) present(as *Presentation, runner *turn.Runner) {
	if as == nil {
		return
	}
	if as.OneScreen {
		p.stderrSpool = p.stdoutSpool // Two spools would not keep the order.
		shared := &screen{to: p.stdoutSpool}
		p.stdout.To, p.stderr.To = &pane{shared}, &pane{shared}
	}
	p.Dialect, p.endsBySignal = as.Dialect(p.stdout, p.stderr), true
	runner.Stderr = as.AgyStderr
}

// A screen is a terminal that two streams share, but never within a line.
type screen struct {
	to io.Writer

	mu      sync.Mutex
	last    *pane
	midLine bool
}

// A pane is one of the streams of a screen.
type pane struct{ *screen }

func (p *pane) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	out := data
	if p.last != p {
		// The other stream has ended this one's line already.
		out = bytes.TrimPrefix(data, []byte("\n"))
	}
	if len(out) == 0 {
		return len(data), nil
	}
	if p.last != p && p.midLine {
		out = append([]byte("\n"), out...)
	}
	p.last, p.midLine = p, !bytes.HasSuffix(out, []byte("\n"))
	if _, err := p.to.Write(out); err != nil {
		return 0, err
	}
	return len(data), nil
}
