package dialect

import (
	"cmp"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/turn"
)

// OpenAI is what a request asks of --dialect openai.
type OpenAI struct {
	// Stream prints chunks, as --output-format stream-json does too, and
	// UsageChunk gives the usage in one of its own.
	Stream, UsageChunk bool
	// Tools are those whose tags in the model's reply become tool_calls.
	Tools []openai.Tool
}

// openAIDialect writes a chat completion for each turn, or its chunks.
type openAIDialect struct {
	stderr *Writer
	// streams says that the model's text is passed on as it comes.
	streams bool
	// blank is what each turn starts from.
	blank    openai.Completion
	current  *openai.Completion
	said     said
	textStep int
	openLine bool // The text so far does not end in a newline.
}

func newOpenAIDialect(o Options, out, stderr *Writer) Dialect {
	return &openAIDialect{stderr: stderr, streams: o.StreamsText(), blank: openai.Completion{
		Out: out, Model: cmp.Or(o.Model, unknownModel), Tools: o.OpenAI.Tools,
		Stream: o.chunks(), UsageChunk: o.OpenAI.UsageChunk,
	}}
}

func (d *openAIDialect) completion() *openai.Completion {
	if d.current == nil {
		d.current = new(d.blank)
		d.current.Created = time.Now().Unix()
	}
	return d.current
}

func (d *openAIDialect) Tick() {}

func (d *openAIDialect) Pass(l agy.Line) {
	e := l.Event
	switch {
	case l.Torn():
	case e == nil:
		_, _ = d.stderr.Write(l.Data) // On stdout it would break the host's parser.
	case e.Init != nil:
		d.blank.Model, d.blank.Conversation = cmp.Or(e.Init.Model, d.blank.Model), e.Conversation()
		if d.current != nil {
			d.current.Model = d.blank.Model // Another model carries the turn on.
		}
	case l.Delta() != "" && d.streams:
		if e.Step.Index != d.textStep {
			d.completion().BreakOff()
		}
		if d.openLine && e.Step.Index != d.textStep {
			d.completion().Text("\n\n")
		}
		d.textStep, d.openLine = e.Step.Index, !strings.HasSuffix(l.Delta(), "\n")
		d.said.add(l.Delta())
		d.completion().Text(l.Delta())
	}
}

func (d *openAIDialect) Finish(o *turn.Outcome) {
	c := d.completion()
	d.current, d.openLine = nil, false
	c.Conversation = cmp.Or(o.Conversation, c.Conversation)
	c.Model = cmp.Or(o.Model, c.Model)
	rest := d.said.missing(o.Answer)
	if o.Verdict != turn.OK {
		c.Fail(o.Verdict.String(), o.Reason)
		return
	}
	c.Text(rest)
	c.Finish(o.Usage)
}
