package run

import (
	"io"
	"os"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/narrate"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/view"
)

// A Presentation is how a checked turn is shown to a person, in place of the plan's
// dialect. A signal that stops such a run also ends the wrapper, whatever agy made
// of it, so that a shell's loop stops.
type Presentation struct {
	Dialect func(stdout, stderr *dialect.Writer) dialect.Presenter
	// AgyStderr is given what agy writes there, once Dialect has been called.
	AgyStderr io.Writer
	// Effects come before the plan's.
	Effects []effect.Effect
}

// Present has the job shown as p says.
func (j *Job) Present(p Presentation) { j.presentation = p }

// present has the printer and the runner write as the job's presentation says, if it
// has one, and else as the setting verbose does.
func (p *printer) present(j *Job, runner *turn.Runner) {
	as := j.presentation
	if as.Dialect == nil && !p.watch.Verbose {
		return
	}
	oneScreen := p.onTerminal && safefile.SameOpen(os.Stdout, os.Stderr)
	if oneScreen {
		p.stderrSpool, p.stderr.To = p.stdoutSpool, p.stdoutSpool // Two spools would not keep the order.
	}
	if as.Dialect == nil {
		narrator := &narrate.Narrator{Screen: view.New(os.Stderr, j.spec.Env), Settings: j.Settings, Command: "agy-wrap"}
		v := verbose{Dialect: p.Dialect, narrator: narrator, stderr: p.stderr}
		if oneScreen {
			v.beside = p.stdout
		}
		p.Dialect = v
		return
	}
	p.presenter = as.Dialect(p.stdout, p.stderr)
	p.Dialect, runner.Stderr = p.presenter, as.AgyStderr
}

// verbose adds the lines of a narrator to a dialect.
type verbose struct {
	dialect.Dialect
	narrator *narrate.Narrator
	stderr   *dialect.Writer
	// beside is stdout if that is the same terminal, or else nil.
	beside *dialect.Writer
}

func (v verbose) Pass(l agy.Line) {
	v.Dialect.Pass(l)
	if step := l.Step(); step != nil && step.IsTool() {
		v.tell(v.narrator.Tool(step))
	}
}

func (v verbose) Finish(o *turn.Outcome) {
	v.Dialect.Finish(o)
	v.tell(append(v.narrator.End(o), v.narrator.Footer(o)...))
}

func (v verbose) tell(lines []string) {
	for _, line := range lines {
		if v.beside != nil {
			v.beside.EndLine()
		}
		v.stderr.Line([]byte(line))
	}
}
