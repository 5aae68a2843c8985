package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/view"
)

const usualHeartbeat = 30 * time.Second

// A printer gives a run's turns to a caller on stdout and stderr. It does not wait
// for them to read.
type printer struct {
	dialect.Dialect
	watch                    *plan.Watch
	stdout, stderr           *dialect.Writer
	stdoutSpool, stderrSpool *spool
	// quiet is how long ago the caller last heard from us.
	quiet time.Duration
	// stdoutQuiet is how long a wait has left stdout silent.
	stdoutQuiet time.Duration
	// onTerminal says that stderr is one, and countdown is what it shows of a wait.
	onTerminal bool
	countdown  string
	// presenter is the Dialect of a [Presentation], or nil.
	presenter dialect.Presenter
}

func newPrinter(w *plan.Watch, stdout, stderr io.Writer) *printer {
	mustKeepUp := w.Turn.Watch != nil
	p := &printer{watch: w, stdoutSpool: newSpool(stdout, mustKeepUp), stderrSpool: newSpool(stderr, mustKeepUp)}
	p.onTerminal = view.IsTerminal(stderr)
	p.stdout = &dialect.Writer{To: p.stdoutSpool}
	p.stderr = &dialect.Writer{To: p.stderrSpool}
	options := w.Dialect
	options.WholeResponses = w.Turn.Check && !view.IsTerminal(stdout)
	p.Dialect = dialect.New(options, p.stdout, p.stderr)
	return p
}

func (p *printer) Err() error { return p.stdoutSpool.Err() }

// Tick also gives the heartbeat.
func (p *printer) Tick() {
	p.Dialect.Tick()
	if p.watch.Heartbeat > 0 {
		p.beat(p.watch.Heartbeat)
	}
}

// Wait counts down on a terminal. A host gets heartbeats, even if it asked for none.
func (p *printer) Wait(left time.Duration) {
	if p.presenter != nil {
		p.presenter.Rest()
	} else {
		p.Dialect.Tick()
	}
	if p.watch.Turn.Fed && p.watch.Dialect.Name == "agy" {
		p.keepStdoutAlive()
	}
	if !p.onTerminal {
		p.beat(cmp.Or(p.watch.Heartbeat, usualHeartbeat))
		return
	}
	var countdown string
	if left >= time.Second {
		countdown = "agy-wrap: going on in " + left.Round(time.Second).String()
	}
	if countdown != p.countdown {
		// Past the Writer, which would take the cleared line for an open one. A Ctrl-C
		// leaves its echo after the countdown.
		_, _ = fmt.Fprintf(p.stderrSpool, "\r%*s\r%s", len(p.countdown+"^C"), "", countdown)
		p.countdown = countdown
	}
}

// keepStdoutAlive is called once a tick of a wait. Hermes and pi kill a stream whose
// stdout is silent for minutes, and both pass over an empty line.
func (p *printer) keepStdoutAlive() {
	p.stdoutQuiet += turn.Tick
	if p.stdoutQuiet >= min(cmp.Or(p.watch.Heartbeat, usualHeartbeat), usualHeartbeat) {
		p.stdoutQuiet = 0
		p.stdout.Beat()
		p.stdout.Used() // This line is no reason to leave out the one on stderr.
	}
}

// beat is called once a tick, and shows a sign of life after this much silence.
func (p *printer) beat(silence time.Duration) {
	usedStdout := p.stdout.Used()
	usedStderr := p.stderr.Used()
	p.quiet += turn.Tick
	if usedStdout || usedStderr {
		p.quiet = 0
	}
	if p.quiet >= silence {
		p.stderr.Beat()
	}
}

func (p *printer) Finish(o *turn.Outcome) {
	if o.Judged || o.Result != nil {
		p.Dialect.Finish(o)
	}
	if !o.Judged || (o.Verdict == turn.OK && o.Reason == "") {
		return
	}
	// On one terminal, the verdict belongs below the answer.
	p.stdoutSpool.Await(turn.Tick)
	switch {
	case p.Err() != nil:
		// The rest of the turn went unread, so agy is not to blame.
	case o.Verdict == turn.Error:
		p.say("error", o.Reason)
	case o.Verdict != turn.OK:
		label := o.Verdict.String() + ": "
		p.say("error", label+strings.TrimPrefix(o.Reason, label))
	default:
		p.Warn(o.Reason)
	}
}

func (p *printer) Warn(message string) { p.say("warning", message) }

func (p *printer) say(level, message string) {
	if p.presenter != nil {
		p.presenter.Say(level, message)
		return
	}
	p.stderr.Line([]byte("agy-wrap: " + level + ": " + text.Line(text.Head(message, 2000))))
}

// end waits until the caller has read everything, and returns the status to end with.
func (p *printer) end(summary turn.Summary, runErr error) (launch.Status, error) {
	if p.presenter != nil {
		p.presenter.Rest()
	}
	err := p.stdoutSpool.Close()
	if p.watch.Dialect.Format == "text" && summary.Unexplained() {
		p.say("error", summary.AgyError)
	}
	_ = p.stderrSpool.Close() // A broken stderr is no reason to fail the run.
	switch {
	case p.presenter != nil && summary.Signal != 0:
		return launch.Status{Signal: summary.Signal}, runErr
	case runErr != nil:
		return launch.Status{}, runErr
	case errors.Is(err, syscall.EPIPE):
		return launch.Status{Signal: syscall.SIGPIPE}, nil
	case err != nil:
		return launch.Status{}, fmt.Errorf("cannot pass on agy's output: %w", err)
	}
	return summary.ExitStatus(), nil
}
