// Package dialect gives the caller agy's events and the outcome of each turn in
// the format that they asked for. It never changes a verdict.
package dialect

import (
	"cmp"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/turn"
)

// Options choose a dialect.
type Options struct {
	// Name is agy, gemini, openclaw or openai.
	Name string
	// Format is the output format that the caller asked agy for.
	Format string
	// Schema says that the answer is structured output, so that gemini and openai
	// leave out what the model says on the way.
	Schema bool
	// WholeResponses has plain text wait for the end of each response, so that one which
	// agy cuts off and begins again can be left out.
	WholeResponses bool
	// Model is the one to name if agy names none.
	Model    string
	OpenAI   OpenAI
	OpenClaw OpenClaw
	// SignIn is the way for which gemini words a failure to sign in.
	SignIn config.SignIn
}

// StreamsText reports whether the model's text reaches the caller as it comes.
func (o Options) StreamsText() bool {
	switch o.Name {
	case "gemini", "openclaw":
		return !o.Schema && !o.geminiIsWhole()
	case "openai":
		return o.chunks() && !o.Schema
	}
	return o.Format != "json"
}

// MayBeCall reports whether a response that starts like this may open with a call of
// a host's tool, of which the caller gets nothing until it is whole.
func (o Options) MayBeCall(start string) bool { return o.takesCalls() && openai.MayOpenCall(start) }

// WithoutBrokenCall returns an answer without the part of such a call that it ends in.
func (o Options) WithoutBrokenCall(answer string) string {
	if !o.takesCalls() {
		return answer
	}
	splitter := openai.Splitter{Tools: o.OpenAI.Tools}
	splitter.Feed(answer)
	return answer[:len(answer)-splitter.BreakOff()]
}

func (o Options) takesCalls() bool { return o.Name == "openai" && len(o.OpenAI.Tools) > 0 }

func (o Options) geminiIsWhole() bool {
	return o.Name == "gemini" && (o.Format == "json" || o.Format == "text")
}

func (o Options) chunks() bool { return o.OpenAI.Stream || o.Format == "stream-json" }

// A Dialect formats a run. It need not check its writes: whoever owns the
// [Writer]'s destination learns of a failure there.
type Dialect interface {
	// Pass takes every line but a result. Of the inits of a run, the caller gets the first.
	Pass(agy.Line)
	// Tick is called every [turn.Tick], for output that was held back.
	Tick()
	// Finish ends a turn that is judged, or has a result of agy's.
	Finish(*turn.Outcome)
}

// unknownModel stands in a field that hosts require.
const unknownModel = "agy"

// New returns the dialect that o names.
func New(o Options, stdout, stderr *Writer) Dialect {
	switch {
	case o.geminiIsWhole():
		return geminiWhole{out: stdout, asJSON: o.Format == "json", model: o.Model, signIn: o.SignIn}
	case o.Name == "gemini":
		return newGeminiDialect(o, stdout)
	case o.Name == "openclaw":
		return &openClawDialect{geminiDialect: newGeminiDialect(o, stdout), OpenClaw: o.OpenClaw, unread: -1}
	case o.Name == "openai":
		return newOpenAIDialect(o, stdout, stderr)
	case o.Format == "stream-json":
		return &agyStream{out: stdout}
	case o.Format == "json":
		return agyJSON{stdout}
	}
	return &agyText{out: stdout, whole: o.WholeResponses}
}

func newGeminiDialect(o Options, stdout *Writer) *geminiDialect {
	return &geminiDialect{out: stdout, schema: o.Schema, signIn: o.SignIn, model: cmp.Or(o.Model, unknownModel)}
}

// isNoise reports whether l is output that is no event. Half an event does not
// count, as it is of no use to a caller who did not ask for events.
func isNoise(l agy.Line) bool { return l.Event == nil && !l.Torn() }
