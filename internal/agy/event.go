package agy

import (
	"cmp"
	"encoding/json"
)

// An Event is one line of agy's stream-json output, as far as the wrapper
// reads it.
type Event struct {
	Event          string  `json:"event"`
	ConversationID string  `json:"conversation_id,omitempty"`
	Init           *Init   `json:"init,omitempty"`
	Step           *Step   `json:"step_update,omitempty"`
	Result         *Result `json:"result,omitempty"`
}

// Conversation returns the id that the event names, or "".
func (e *Event) Conversation() string {
	switch {
	case e.Init != nil:
		return cmp.Or(e.ConversationID, e.Init.ConversationID)
	case e.Step != nil:
		return e.Step.ConversationID
	case e.Result != nil:
		return e.Result.ConversationID
	}
	return ""
}

// Init opens a process's stream.
type Init struct {
	ConversationID string `json:"conversation_id,omitempty"`
	Model          string `json:"model,omitempty"`
}

// The states of a step.
const (
	Active = "ACTIVE"
	Done   = "DONE"
	Failed = "ERROR"
)

// The types of step that the wrapper tells apart.
const (
	UserInput     = "user_input"
	AgentResponse = "agent_response"
	ToolStep      = "tool"
	SubagentStep  = "subagent"
	ErrorMessage  = "error_message"
	SystemMessage = "system_message"
	Checkpoint    = "checkpoint"
)

// A Step is news about one step of a turn.
type Step struct {
	ConversationID string `json:"conversation_id"`
	Index          int    `json:"step_index"`
	State          string `json:"state"`
	Type           string `json:"step_type"`
	Text           string `json:"text_delta"`
	ToolName       string `json:"tool_name"`
	Tool           Tool   `json:"tool_info"`
	Subagents      struct {
		List []struct {
			ConversationID string `json:"conversation_id"`
		} `json:"subagents"`
	} `json:"subagent_info"`
	// Usage is that of one model call.
	Usage Usage `json:"usage"`
}

// IsTool reports whether the step is the work of a tool or a subagent.
func (s *Step) IsTool() bool { return (s.Type == ToolStep || s.Type == SubagentStep) && !s.IsFinish() }

// IsFinish reports whether the step hands in structured output. It begins as a tool
// named finish, and ends under a type of that name.
func (s *Step) IsFinish() bool { return s.Name() == "finish" }

// SubagentIDs returns the conversations of the subagents that a [SubagentStep] started.
// There is at least one, which is "" if the step names none.
func (s *Step) SubagentIDs() []string {
	ids := make([]string, max(len(s.Subagents.List), 1))
	for i, subagent := range s.Subagents.List {
		ids[i] = subagent.ConversationID
	}
	return ids
}

// Name returns the name of the step's tool.
func (s *Step) Name() string { return cmp.Or(s.ToolName, s.Tool.Name, s.Type) }

// A Tool is a tool call and what came of it.
type Tool struct {
	Name       string          `json:"name"`
	Parameters json.RawMessage `json:"parameters"`
	Output     Text            `json:"output"`
	Error      Text            `json:"error"`
}

// MCPCall is the tool through which agy calls the tools of MCP servers.
const MCPCall = "call_mcp_tool"

// MCPParameters are the parameters of [MCPCall].
type MCPParameters struct {
	ServerName string
	ToolName   string
	Arguments  json.RawMessage
}

// Text is a field that agy writes as a string in some places and as an object
// with a message in others.
type Text string

// UnmarshalJSON takes any value, so that a new shape never hides an event.
func (t *Text) UnmarshalJSON(data []byte) error {
	var object struct{ Message string }
	if err := json.Unmarshal(data, (*string)(t)); err == nil {
		return nil
	}
	_ = json.Unmarshal(data, &object) // Any other value stands for itself.
	*t = Text(cmp.Or(object.Message, string(data)))
	return nil
}

// The statuses that recorded results have.
const (
	StatusSuccess = "SUCCESS"
	StatusError   = "ERROR"
)

// A Result ends a turn. Its status, error, usage and denied actions describe
// the whole conversation, not that turn.
type Result struct {
	ConversationID   string          `json:"conversation_id"`
	Status           string          `json:"status"`
	Response         string          `json:"response"`
	Error            Text            `json:"error,omitempty"`
	FinishedReason   string          `json:"finished_reason,omitempty"`
	DurationSeconds  float64         `json:"duration_seconds"`
	NumTurns         int             `json:"num_turns"`
	Usage            Usage           `json:"usage"`
	StructuredOutput json.RawMessage `json:"structured_output,omitempty"`
	Command          json.RawMessage `json:"command,omitempty"`
	DeniedActions    []DeniedAction  `json:"denied_actions,omitempty"`
}

// A DeniedAction is a permission that nobody was there to grant.
type DeniedAction struct {
	Action string `json:"action"`
}

// Usage counts tokens. Output includes thinking; input excludes cache reads.
type Usage struct {
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
	Thinking  int64 `json:"thinking_tokens"`
	CacheRead int64 `json:"cache_read_tokens"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.Thinking + v.Thinking, u.CacheRead + v.CacheRead}
}

// UserEvent returns the line that starts a turn under --input-format
// stream-json.
func UserEvent(prompt string) []byte {
	content, _ := json.Marshal(prompt) // A string always encodes.
	return []byte(`{"event":"user","message":{"content":` + string(content) + "}}\n")
}
