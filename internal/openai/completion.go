package openai

import (
	"crypto/rand"
	"io"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
)

// A Completion prints one turn as a chat completion, or as its chunks, one
// JSON object a line. Set its fields, then call Text for each delta and end
// with Finish or Fail. Noticing a write that fails is left to Out.
type Completion struct {
	Out     io.Writer
	Model   string
	Created int64
	// Conversation is printed as conversation_id, for the host's next request.
	Conversation string
	Stream       bool
	UsageChunk   bool
	// Tools are those whose tags in the reply count as calls.
	Tools []Tool

	id       string
	started  bool
	splitter Splitter
	content  strings.Builder
	calls    []toolCall
}

type completion struct {
	ID           string   `json:"id"`
	Object       string   `json:"object"`
	Created      int64    `json:"created"`
	Model        string   `json:"model"`
	Choices      []choice `json:"choices"`
	Usage        *usage   `json:"usage,omitempty"`
	Conversation string   `json:"conversation_id,omitempty"`
}

type choice struct {
	Index    int       `json:"index"`
	Message  *reply    `json:"message,omitempty"`
	Delta    *delta    `json:"delta,omitempty"`
	Logprobs *struct{} `json:"logprobs"`
	Finish   *string   `json:"finish_reason"`
}

type reply struct {
	Role    Role       `json:"role"`
	Content *string    `json:"content"`
	Refusal *string    `json:"refusal"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
}

type delta struct {
	Role    Role       `json:"role,omitempty"`
	Content string     `json:"content,omitempty"`
	Calls   []toolCall `json:"tool_calls,omitempty"`
}

type toolCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type usage struct {
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	Total         int64 `json:"total_tokens"`
	PromptDetails struct {
		Cached int64 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// Text takes the next piece of the model's reply.
func (c *Completion) Text(piece string) {
	var calls []Call
	if len(c.Tools) > 0 {
		c.splitter.Tools = c.Tools
		piece, calls = c.splitter.Feed(piece)
	}
	c.add(piece, calls)
}

// BreakOff drops a call that is not whole, since no later response can complete it.
func (c *Completion) BreakOff() { c.splitter.BreakOff() }

func (c *Completion) add(text string, calls []Call) {
	if !c.Stream {
		c.content.WriteString(text)
	} else if text != "" {
		c.chunk(delta{Content: text}, nil, nil)
	}
	for _, call := range calls {
		t := toolCall{ID: call.ID, Type: "function"}
		if t.ID == "" || slices.ContainsFunc(c.calls, func(other toolCall) bool { return other.ID == t.ID }) {
			t.ID = "call_" + rand.Text()
		}
		t.Function.Name, t.Function.Arguments = call.Name, call.Arguments
		c.calls = append(c.calls, t)
		if c.Stream {
			t.Index = new(len(c.calls) - 1)
			c.chunk(delta{Calls: []toolCall{t}}, nil, nil)
		}
	}
}

// Finish ends a turn that used the given tokens, and whose reply has passed
// [Demands.Check]. Should its pieces differ from that reply and hold a call that
// cannot be used, it fails the completion.
func (c *Completion) Finish(tokens agy.Usage) {
	text, calls, err := c.splitter.Close()
	if err != nil {
		c.Fail("incomplete", err.Error())
		return
	}
	c.add(text, calls)
	// agy counts cache reads beside the input, and OpenAI as a part of it.
	u := &usage{Prompt: tokens.Input + tokens.CacheRead, Completion: tokens.Output}
	u.Total, u.PromptDetails.Cached, u.CompletionDetails.Reasoning = u.Prompt+u.Completion, tokens.CacheRead, tokens.Thinking
	reason := "stop"
	if len(c.calls) > 0 {
		reason = "tool_calls"
	}
	switch {
	case !c.Stream:
		message := reply{Role: Assistant, Calls: c.calls}
		if c.content.Len() > 0 || len(c.calls) == 0 {
			message.Content = new(c.content.String())
		}
		c.print([]choice{{Message: &message, Finish: &reason}}, u)
	case c.UsageChunk:
		c.chunk(delta{}, &reason, nil)
		c.print([]choice{}, u)
	default:
		c.chunk(delta{}, &reason, u)
	}
}

// Fail ends a turn with an error object. code is the wrapper's verdict. In a stream the object
// is a chunk too, since some readers take every line for one and would lose the message.
func (c *Completion) Fail(code, message string) {
	var failure struct {
		Error struct {
			Message string  `json:"message"`
			Type    string  `json:"type"`
			Param   *string `json:"param"`
			Code    string  `json:"code"`
		} `json:"error"`
		*completion
		Conversation string `json:"conversation_id,omitempty"`
	}
	failure.Error.Message, failure.Error.Type, failure.Error.Code = message, "agy_error", code
	failure.Conversation = c.Conversation
	if c.Stream {
		failure.completion = new(c.object([]choice{{Delta: &delta{Role: Assistant}, Finish: new("error")}}, nil))
	}
	c.write(failure)
}

func (c *Completion) chunk(d delta, reason *string, u *usage) {
	if !c.started {
		c.started, d.Role = true, Assistant
	}
	c.print([]choice{{Delta: &d, Finish: reason}}, u)
}

func (c *Completion) print(choices []choice, u *usage) { c.write(c.object(choices, u)) }

func (c *Completion) object(choices []choice, u *usage) completion {
	if c.id == "" {
		c.id = "chatcmpl-" + rand.Text()
	}
	object := "chat.completion"
	if c.Stream {
		object += ".chunk"
	}
	return completion{c.id, object, c.Created, c.Model, choices, u, c.Conversation}
}

func (c *Completion) write(v any) {
	_ = rawjson.NewEncoder(c.Out).Encode(v)
}
