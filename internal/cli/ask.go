package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"golang.org/x/term"

	"agy-wrap/internal/ask"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/run"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// askCmd is for help, the man page and completion. [ask.Parse] reads the line, since
// it holds agy's flags too.
type askCmd struct {
	Words []string `arg:"" optional:"" help:"The question. Piped input is appended."`

	Model  string   `short:"m" placeholder:"MODEL" help:"A model, family or alias, such as flash or pro."`
	System string   `short:"s" placeholder:"TEXT" help:"Instructions, delivered once per conversation."`
	File   []string `short:"f" placeholder:"FILE" sep:"none" help:"Attach a text file or an image. Repeatable."`
	Schema string   `placeholder:"FILE" help:"Answer with an object that fits this JSON Schema, or exit 19."`
	Output string   `short:"o" placeholder:"FILE" help:"Replace this file with the answer, if the turn succeeds."`
}

// Help adds to kong's help.
func (askCmd) Help() string {
	return `Examples:

	agy-wrap ask 'Why is the sky blue?'
	agy-wrap ask -c 'And at sunset?'
	git diff | agy-wrap ask -m flash 'Review this'
	agy-wrap ask -f shot.png -o alt.txt 'Describe it'

It also takes the flags of any run, which "agy-wrap help" lists. Flags may stand
anywhere before "--". A pipe gets only the final reply, and only on success.`
}

// ask runs the ask command. argv is the whole command line, of which a.args.Rest is the end.
func (a *app) ask(argv []string) int {
	at := len(argv) - len(a.args.Rest)
	line, err := ask.Parse(slices.Concat(argv[:at], argv[at+1:]))
	if err != nil {
		return a.fail(err, exit.Usage)
	}
	if line.Args.On("help") {
		return a.printCommandHelp([]string{"ask"})
	}
	status, err := a.answer(line)
	if err != nil {
		return a.fail(err, exit.Failed)
	}
	return status.Mirror()
}

// answer plans the run for line, and prints the plan or the answer.
func (a *app) answer(line ask.Line) (launch.Status, error) {
	schema, output, err := openAskFiles(line)
	if err != nil {
		return launch.Status{}, err
	}
	display := &ask.Display{Streams: isTerminal(os.Stdout) && schema == nil && output == nil}
	if isTerminal(os.Stderr) {
		display.Tools = new(view.New(os.Stderr, a.env))
	}
	shown := run.Presentation{
		Dialect: display.On, AgyStderr: &display.AgyStderr,
		OneScreen: display.Streams && safefile.SameOpen(os.Stdout, os.Stderr),
	}
	if output != nil {
		shown.Effects = append(shown.Effects, output)
	}
	if schema != nil {
		line.Question.Check = schema.Check
	}
	a.args, a.flags = line.Run(display.Streams, schema)
	in := a.invocation()
	in.Question = &line.Question

	job, err := run.Prepare(context.Background(), in, os.Stdin, a.warn)
	if err != nil {
		return launch.Status{}, err
	}
	defer job.Close()
	job.Present(shown)
	status, err := a.carryOut(job)
	if err != nil || !status.OK() || job.Settings.DryRun != "off" || display.Streams {
		return status, err
	}
	return a.deliver(display, output)
}

// openAskFiles returns the schema and the output that line names. Each may be nil.
func openAskFiles(line ask.Line) (schema *ask.Schema, output *ask.Output, err error) {
	if line.Schema != "" {
		schema, err = ask.ReadSchema(line.Schema)
	}
	named, _ := os.Stat(line.Output)
	stdout, _ := os.Stdout.Stat()
	if err == nil && line.Output != "" && line.Output != "-" && !os.SameFile(named, stdout) {
		output, err = ask.PlanOutput(line.Output)
	}
	return schema, output, exit.Usage.Wrap(err)
}

// deliver gives the answer to output, or to stdout if that is nil.
func (a *app) deliver(display *ask.Display, output *ask.Output) (launch.Status, error) {
	answer := display.Answer(output == nil && isTerminal(os.Stdout))
	var err error
	if output == nil {
		_, err = io.WriteString(a.stdout, answer)
	} else {
		err = output.Write(answer)
	}
	switch {
	case err == nil:
		return launch.Status{}, nil
	case errors.Is(err, syscall.EPIPE):
		return launch.Status{Signal: syscall.SIGPIPE}, nil
	}
	fmt.Fprint(a.stderr, text.Harmless(answer))
	return launch.Status{}, fmt.Errorf("%w; the answer is above, on stderr", err)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
