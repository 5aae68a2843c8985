package turn

import (
	"cmp"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/chat"
)

// OpenAI is what a request asks of --dialect openai.
type OpenAI struct {
	// Stream prints chunks, as --output-format stream-json does too, and
	// UsageChunk gives the usage in one of its own.
	Stream, UsageChunk bool
	// Tools turns the model's tool call tags into tool_calls.
	Tools bool
}

// openAIDialect writes a chat completion for each turn, or its chunks.
type openAIDialect struct {
	stderr *sink
	// blank is what each turn starts from.
	blank    chat.Completion
	turn     *chat.Completion
	said     said
	textStep int
	openLine bool // The text so far does not end in a newline.
}

func newOpenAIDialect(o *Options, out, stderr *sink) dialect {
	return &openAIDialect{stderr: stderr, blank: chat.Completion{
		Out: out, Model: "agy", Tools: o.OpenAI.Tools,
		Stream: o.OpenAI.Stream || o.Format == "stream-json", UsageChunk: o.OpenAI.UsageChunk,
	}}
}

func (d *openAIDialect) completion() *chat.Completion {
	if d.turn == nil {
		d.turn = new(d.blank)
		d.turn.Created = time.Now().Unix()
	}
	return d.turn
}

func (d *openAIDialect) flush() {}

func (d *openAIDialect) pass(l agy.Line) {
	switch e := l.Event; {
	case e == nil:
		_, _ = d.stderr.Write(l.Data) // On stdout it would break the host's parser.
	case e.Init != nil:
		d.blank.Model, d.blank.Conversation = cmp.Or(e.Init.Model, d.blank.Model), e.Conversation()
	case l.Delta() != "":
		if d.openLine && e.Step.Index != d.textStep {
			d.completion().Text("\n\n")
		}
		d.textStep, d.openLine = e.Step.Index, !strings.HasSuffix(l.Delta(), "\n")
		d.said.add(l.Delta())
		d.completion().Text(l.Delta())
	}
}

func (d *openAIDialect) finish(o *outcome) {
	c := d.completion()
	d.turn, d.openLine = nil, false
	c.Conversation = cmp.Or(o.conversation, c.Conversation)
	if rest := d.said.missing(o.response); o.Verdict == OK {
		c.Text(rest)
		if err := c.Finish(o.Usage); err != nil {
			o.Verdict, o.Reason = Incomplete, err.Error()
		}
	}
	if o.Verdict != OK {
		c.Fail(o.Verdict.String(), o.Reason)
	}
}
