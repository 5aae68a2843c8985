package cli

import (
	"slices"

	"agy-wrap/internal/ask"
	"agy-wrap/internal/plan"
)

// askCmd is for help, the man page and completion. [ask.Parse] reads the line, since
// it holds agy's flags too.
type askCmd struct {
	Words []string `arg:"" optional:"" help:"The question. Piped input is appended."`

	Model  string   `short:"m" placeholder:"MODEL" help:"A model, family or alias, such as flash or flash-high."`
	System string   `short:"s" placeholder:"TEXT" help:"Instructions, delivered once per conversation."`
	File   []string `short:"f" placeholder:"FILE" sep:"none" help:"Attach a text file or an image. Repeatable."`
	Schema string   `placeholder:"FILE" help:"Answer with an object that fits this JSON Schema."`
	Output string   `short:"o" placeholder:"FILE" help:"Replace this file with the answer, if the turn succeeds."`

	SkipExisting bool `help:"Exit 0 without a turn if the file of -o exists."`
	Extract      bool `short:"x" help:"Give only the contents of the answer's code block."`
	JSON         bool `name:"json" help:"Print a receipt: the result, its tokens and its cost."`
}

// Help returns what [writeCommand] puts above the flags.
func (askCmd) Help() string {
	return `Examples:

	agy-wrap ask 'Why is the sky blue?'
	agy-wrap ask -c 'And at sunset?'
	git diff | agy-wrap ask -m flash 'Review this'
	agy-wrap ask -f shot.png -o alt.txt 'Describe it'

Flags, also agy's own, may stand anywhere before "--". A pipe gets only the
final reply, and only on success.`
}

// runAsk runs the ask command. argv is the whole command line, of which in.Args.Rest is the end.
func runAsk(out console, in plan.Invocation, argv []string) int {
	at := len(argv) - len(in.Args.Rest)
	line, err := ask.Parse(slices.Concat(argv[:at], argv[at+1:]))
	if err != nil {
		return refusedQuestion(err).finish(out, line)
	}
	if line.Args.On("help") {
		return printCommandHelp(out, in, []string{"ask"})
	}
	return answer(out, in, line).finish(out, line)
}
