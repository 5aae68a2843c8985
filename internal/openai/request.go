// Package openai lets a host that owns an OpenAI-style transcript use agy as its
// model. It reads the request, works out what a conversation has not seen, and
// turns the answer into a chat completion. It keeps no state and opens no file.
package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
)

// The limits of a request.
const (
	MaxBytes    = 64 << 20
	maxDepth    = 128
	maxMessages = 100_000
	maxTools    = 1000
)

// A ChatRequest is what a host asks for.
type ChatRequest struct {
	Model  string
	Effort string
	Stream bool
	// UsageChunk asks for a stream's usage in a chunk of its own.
	UsageChunk bool
	// Instructions is a top-level "system" or "instructions", then the system and
	// developer messages.
	Instructions string
	// Messages is all the others.
	Messages []Message
	// Tools is what the model may call; it is empty under tool_choice "none".
	Tools []Tool
	// HostTools reports that the request lists tools, so that agy must run none.
	HostTools bool

	// Unread names the parts of the request that could change an answer and are not passed on.
	Unread []string

	// Demands are tool_choice and its like, and rules says them in sentences for the model.
	Demands Demands
	rules   []string
}

// A Role says who wrote a message.
type Role string

// The roles that are left once instructions are set apart.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one entry of the transcript.
type Message struct {
	Role Role
	Text string
	// Images holds the URL of each image part.
	Images []string
	Calls  []Call
	// Answers is the call that a tool result belongs to, as far as it is known.
	Answers Call
}

// A Call is the model's request that the host run a tool.
type Call struct {
	ID   string
	Name string
	// Arguments is JSON text.
	Arguments string
}

// A Tool is a function that the host offers.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

type wireRequest struct {
	Model           string
	ReasoningEffort string `json:"reasoning_effort"`
	Stream          bool
	StreamOptions   struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	N                    int
	Messages             []json.RawMessage
	System, Instructions json.RawMessage
	Tools                []json.RawMessage
	FunctionCall         json.RawMessage `json:"function_call"`
	Functions            []Tool
	ToolChoice           json.RawMessage `json:"tool_choice"`
	Parallel             *bool           `json:"parallel_tool_calls"`
	ResponseFormat       struct {
		Type       string
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

// A wireTool has its function nested, or spelled out beside the type.
type wireTool struct {
	Type     string
	Function *Tool
	Tool
}

func (w wireTool) tool() Tool {
	if w.Function != nil {
		return *w.Function
	}
	return w.Tool
}

// Parse reads a request body, or a bare array of messages.
func Parse(body string) (*ChatRequest, error) {
	data := []byte(body)
	start := bytes.TrimSpace(data)
	if len(start) == 0 {
		return nil, errors.New(`it is empty; write {"messages": [...]} or an array of messages`)
	}
	if !rawjson.NestsWithin(data, maxDepth) {
		return nil, fmt.Errorf("its JSON is nested more than %d deep", maxDepth)
	}
	if err := rawjson.CheckItems(data); err != nil {
		return nil, err
	}
	var wire wireRequest
	var into any = &wire
	if start[0] == '[' {
		into = &wire.Messages
	}
	if err := json.Unmarshal(data, into); err != nil {
		return nil, explain(err, data)
	}
	switch {
	case wire.Messages == nil:
		return nil, errors.New(`it has no "messages"; write {"messages": [...]} or an array of messages`)
	case len(wire.Messages) > maxMessages:
		return nil, fmt.Errorf("it has %d messages, over the limit of %d; leave out the oldest", len(wire.Messages), maxMessages)
	case wire.N > 1:
		return nil, fmt.Errorf(`"n" is %d, but agy gives one answer a turn; leave it out`, wire.N)
	}
	r := &ChatRequest{
		Model: strings.TrimSpace(wire.Model), Effort: keyword(wire.ReasoningEffort),
		Stream: wire.Stream, UsageChunk: wire.StreamOptions.IncludeUsage,
	}
	if start[0] == '{' {
		r.noteUnread(data, requestMembers, "")
	}
	if err := r.readMessages(&wire); err != nil {
		return nil, err
	}
	if err := r.readTools(&wire); err != nil {
		return nil, err
	}
	format := keyword(wire.ResponseFormat.Type)
	if strings.HasPrefix(format, "json") {
		r.Demands.JSON, r.Demands.Object = true, format == "json_object"
		r.rules = append(r.rules, "Give your final answer as one JSON value, with no other text and no code fence.")
		if r.Demands.Object {
			r.rules = append(r.rules, "It must be an object.")
		}
		if schema := wire.ResponseFormat.JSONSchema.Schema; schema != nil && string(schema) != "null" {
			r.Demands.Schema = schema
			r.rules = append(r.rules, "It must fit this JSON Schema: "+encode(schema))
		}
	} else if format != "" && format != "text" {
		r.addUnread(fmt.Sprintf(`"response_format" of the type %.40q`, format))
	}
	return r, nil
}

func (r *ChatRequest) readTools(wire *wireRequest) error {
	r.Tools = wire.Functions
	for i, data := range wire.Tools {
		var t wireTool
		if err := json.Unmarshal(data, &t); err != nil {
			return fmt.Errorf("tool %d: %w", i+1, explain(err, data))
		}
		var nested struct{ Function json.RawMessage }
		_ = json.Unmarshal(data, &nested) // It has just been decoded.
		r.noteUnread(data, toolMembers, " of a tool")
		r.noteUnread(nested.Function, toolMembers, " of a tool")
		if kind := keyword(t.Type); kind != "" && kind != "function" {
			return fmt.Errorf(`tool %d has the type %.40q; only "function" is supported`, i+1, t.Type)
		}
		r.Tools = append(r.Tools, t.tool())
	}
	if len(r.Tools) > maxTools {
		return fmt.Errorf("it has %d tools, over the limit of %d", len(r.Tools), maxTools)
	}
	if i := slices.IndexFunc(r.Tools, func(t Tool) bool { return t.Name == "" }); i >= 0 {
		return fmt.Errorf(`tool %d has no "name"`, i+1)
	}
	r.HostTools = len(r.Tools) > 0

	if wire.ToolChoice == nil || string(wire.ToolChoice) == "null" {
		wire.ToolChoice = wire.FunctionCall // Its older name.
	}
	var choice string
	var named wireTool
	if wire.ToolChoice != nil && json.Unmarshal(wire.ToolChoice, &choice) != nil {
		if json.Unmarshal(wire.ToolChoice, &named) != nil || named.tool().Name == "" {
			choice = encode(wire.ToolChoice)
		}
	}
	name := named.tool().Name
	switch keyword(choice) {
	case "", "auto":
		if name == "" {
			break
		}
		if !slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == name }) {
			return fmt.Errorf(`"tool_choice" names %.80q, which is not among "tools"`, name)
		}
		r.Demands.Call, r.Demands.Tool = true, name
		r.rules = append(r.rules, "In this reply you must call the tool "+encode(name)+".")
	case "none":
		r.Tools = nil
	case "required":
		if !r.HostTools {
			return errors.New(`"tool_choice" is "required", but there are no "tools"`)
		}
		r.Demands.Call = true
		r.rules = append(r.rules, "In this reply you must call a tool.")
	default:
		return fmt.Errorf(`"tool_choice" is %.80q; use "auto", "none", "required" or one function`, choice)
	}
	if len(r.Tools) > 0 && wire.Parallel != nil && !*wire.Parallel {
		r.Demands.OneCall = true
		r.rules = append(r.rules, "Call at most one tool in this reply.")
	}
	return nil
}

// keyword returns a word of the format trimmed and in lower case.
func keyword(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

// explain rewords a decoder's error in the terms of the file, not of Go.
func explain(err error, data []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return fmt.Errorf("it is not JSON on line %d: %w", line, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(strings.ToLower(wrong.Field), "it")
		return fmt.Errorf("%s cannot be a JSON %s in a chat request", field, wrong.Value)
	}
	return err
}

// encode returns v as one line of JSON that a model can read.
func encode(v any) string { return string(rawjson.Encode(v)) }
