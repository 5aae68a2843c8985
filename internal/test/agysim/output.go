package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"agy-wrap/internal/test/agysim/store"
)

type event struct {
	Event        string     `json:"event"`
	Conversation string     `json:"conversation_id,omitempty"`
	Init         *initEvent `json:"init,omitempty"`
	Step         *stepEvent `json:"step_update,omitempty"`
	Result       *result    `json:"result,omitempty"`
	Command      *command   `json:"command,omitempty"`
}

type initEvent struct {
	Model          string            `json:"model,omitempty"`
	Agent          string            `json:"agent,omitempty"`
	Cwd            string            `json:"cwd"`
	Tools          []string          `json:"tools"`
	PermissionMode string            `json:"permission_mode"`
	Schema         json.RawMessage   `json:"json_schema,omitempty"`
	Expanded       []expandedCommand `json:"expanded_commands,omitempty"`
}

type expandedCommand struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type stepEvent struct {
	Conversation string        `json:"conversation_id"`
	Index        int           `json:"step_index"`
	State        string        `json:"state"`
	Type         string        `json:"step_type"`
	Delta        string        `json:"text_delta,omitempty"`
	ToolName     string        `json:"tool_name,omitempty"`
	Duration     float64       `json:"duration_seconds,omitempty"`
	Tool         *toolInfo     `json:"tool_info,omitempty"`
	Subagents    *subagentInfo `json:"subagent_info,omitempty"`
	Usage        tokens        `json:"usage,omitzero"`
}

type toolInfo struct {
	Name       string          `json:"name"`
	Parameters json.RawMessage `json:"parameters"`
	Output     string          `json:"output,omitempty"`
	Error      *toolError      `json:"error,omitempty"`
}

type toolError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

type result struct {
	Conversation string          `json:"conversation_id"`
	Status       string          `json:"status"`
	Response     string          `json:"response"`
	Error        string          `json:"error,omitempty"`
	Reason       string          `json:"finished_reason,omitempty"`
	Duration     float64         `json:"duration_seconds"`
	Turns        int             `json:"num_turns"`
	Structured   json.RawMessage `json:"structured_output,omitempty"`
	Schema       json.RawMessage `json:"json_schema,omitempty"`
	Usage        tokens          `json:"usage"`
	Denied       []deniedAction  `json:"denied_actions,omitempty"`
	Command      *command        `json:"command,omitempty"`
}

type deniedAction struct {
	Action      string `json:"action"`
	DisplayName string `json:"display_name"`
}

type command struct {
	Name string `json:"name"`
	Data any    `json:"data"`
}

type tokens struct {
	Input     int `json:"input_tokens"`
	Output    int `json:"output_tokens"`
	Thinking  int `json:"thinking_tokens"`
	CacheRead int `json:"cache_read_tokens"`
	Total     int `json:"total_tokens"`
}

func tokensOf(u store.Usage) tokens {
	return tokens{u.Input, u.Output, u.Thinking, u.CacheRead, u.Input + u.Output}
}

// output prints in the format that the caller chose.
type output struct {
	format string
}

func (o output) event(e event) {
	if o.format == "stream-json" {
		stdoutf("%s", jsonLine(e))
	}
}

func (o output) result(r result) {
	r.Status = "SUCCESS"
	if r.Error != "" {
		r.Status = "ERROR"
	}
	switch o.format {
	case "stream-json":
		o.event(event{Event: "result", Result: &r})
	case "json":
		stdoutf("%s", jsonLine(r))
	default:
		stdoutf("%s", r.Response)
	}
}

// command prints what the CLI answers by itself.
func (o output) command(r result, name string, data any) {
	r.Command = &command{name, data}
	o.event(event{Event: "command_result", Command: r.Command})
	o.result(r)
}

func jsonLine(value any) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // raw JSON is checked where it comes in
	}
	return line.Bytes()
}

// A closed pipe ends the process by SIGPIPE, so these two have no error to handle.
func stdoutf(format string, args ...any) { _, _ = fmt.Fprintf(os.Stdout, format, args...) }
func stderrf(format string, args ...any) {
	_, _ = fmt.Fprintln(os.Stderr, fmt.Sprintf(format, args...))
}
