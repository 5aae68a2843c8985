package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"agy-wrap/internal/ask"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/run"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/view"
)

// An askEnd is how a question went.
type askEnd struct {
	ask.Receipt
	status launch.Status
	// notAsked says that the question was skipped or only planned, and so has no receipt.
	notAsked bool
}

func refusedQuestion(err error) askEnd {
	return askEnd{Receipt: ask.Receipt{Err: exit.Usage.Wrap(err)}}
}

// finish prints the receipt and the error, and returns the exit code.
func (end askEnd) finish(out console, line ask.Line) int {
	if line.JSON && !end.notAsked {
		end.Output = line.OutputFile()
		end.Err = cmp.Or(end.Err, keepOnFailure(out, end.Line(), "receipt", out.print))
	}
	if errors.Is(end.Err, syscall.EPIPE) {
		end.Err, end.status.Signal = nil, cmp.Or(end.status.Signal, syscall.SIGPIPE)
	}
	code := out.finish(line.Named(end.Err), exit.Failed)
	if end.Err == nil || end.status.Signal != 0 {
		return end.status.Mirror()
	}
	return code
}

// answer plans the run for line, and prints the plan or delivers the answer.
func answer(out console, in plan.Invocation, line ask.Line) askEnd {
	began := time.Now()
	out.json = line.JSON
	skips, err := line.Skips()
	if skips {
		return askEnd{Receipt: ask.Receipt{Err: reportSkip(out, in, line)}, notAsked: true}
	} else if err != nil {
		return refusedQuestion(err)
	}
	line, err = line.WithJob(in.Env)
	if err != nil {
		return refusedQuestion(err)
	}
	schema, output, err := openAskFiles(in, line, began)
	if err != nil {
		return refusedQuestion(err)
	}
	display := &ask.Display{
		Streams: view.IsTerminal(os.Stdout) && schema == nil && output == nil && !line.JSON && !line.Extract,
		Subject: line.OutputFile(),
	}
	shown := run.Presentation{Dialect: display.On, AgyStderr: &display.AgyStderr}
	if output != nil {
		shown.Effects = append(shown.Effects, effect.Waiting("for a reader of the pipe that -o names", output))
	}
	if schema != nil {
		line.Question.Check = schema.Check
	}
	in.Args, in.Flags = line.Run(display.Streams, schema)
	in.Question = &line.Question

	job, err := prepare(out, in, began)
	if err != nil {
		return askEnd{Receipt: ask.Receipt{Err: err}}
	}
	defer job.Close()
	display.Configure(job.Settings, in.Env)
	defer display.Footer()
	job.Present(shown)
	end := askEnd{notAsked: settings.DryRun.In(job.Settings) != "off"}
	end.status, end.Err = carryOut(out, job)
	end.Outcome = display.Outcome()
	// An answer that was whole when a signal came has been paid for, so it is delivered too.
	if end.Err == nil && end.Outcome != nil && end.Outcome.Verdict == turn.OK && !display.Streams {
		end.Extracted, end.Err = deliver(out, line, display, output)
	}
	return end
}

// reportSkip says in a dry run that the question would be skipped.
func reportSkip(out console, in plan.Invocation, line ask.Line) error {
	in.Flags = line.Flags
	s, err := loadSettings(in)
	if err != nil || settings.DryRun.In(s) == "off" {
		return err
	}
	change := note.Change{What: "run no turn", Why: line.Output + " exists"}
	out.json = out.json || settings.DryRun.In(s) == "json"
	r := run.Report{Mode: "skip", Args: []string{}, Changes: []note.Change{change}, Effects: []note.Change{}}
	return out.report(r, "skip: "+text.Line(change.Why)+"\n")
}

// openAskFiles returns the schema and the output that line names. Each may be nil.
func openAskFiles(in plan.Invocation, line ask.Line, began time.Time) (schema *ask.Schema, output *ask.Output, err error) {
	if line.HasSchema() {
		in.Flags = line.Flags
		schema, err = run.ReadBeforePlan(in, began, line.OpenSchema)
	}
	switch {
	case err != nil:
	case schema != nil && line.Extract:
		err = errors.New("-x takes a code block out of text, but with a schema the answer is bare JSON; leave out -x")
	case line.OutputFile() != "":
		output, err = ask.PlanOutput(line.Output)
	case line.JSON && line.Output != "":
		err = errors.New("stdout cannot take both the receipt of --json and the answer of -o; give -o another file")
	}
	return schema, output, err
}

// deliver gives the answer to output, or else to stdout unless that is for the receipt. It
// returns the code that -x has taken out.
func deliver(out console, line ask.Line, display *ask.Display, output *ask.Output) (extracted string, err error) {
	forTerminal := output == nil && !line.JSON && view.IsTerminal(os.Stdout)
	answer := display.Answer(forTerminal)
	if line.Extract {
		var blocks int
		if answer, blocks = ask.Extract(answer); blocks > 1 {
			out.warnOf(line.Named(fmt.Errorf("the answer has %d code blocks, and -x took the longest", blocks)))
		}
		extracted = answer
	}
	switch {
	case output != nil:
		err = keepOnFailure(out, answer, "answer", output.Write)
	case !line.JSON:
		err = keepOnFailure(out, answer, "answer", out.print)
	}
	return extracted, err
}

// keepOnFailure writes content, and puts it on stderr if that fails while it is still wanted.
func keepOnFailure(out console, content, what string, write func(string) error) error {
	err := write(content)
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return err
	}
	fmt.Fprint(out.stderr, text.Harmless(content))
	return fmt.Errorf("%w; the %s is above, on stderr", err, what)
}
