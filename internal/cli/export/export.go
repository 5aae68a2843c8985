// Package export writes a conversation in forms that other programs read.
package export

import (
	"fmt"

	"agy-wrap/catalog"
)

// Lost stands for a text that agy has cleared from its files.
const Lost = "(cleared by agy, and in no transcript)"

func result(item catalog.Item) string {
	if item.Cleared {
		return Lost
	} else if item.Tool.Unanswered || (item.Tool.Failed && item.Tool.Output == "") {
		return "(agy stored no result; the call did not finish)"
	}
	return item.Tool.Output
}

// Chat is a conversation in the form of OpenAI's chat completions.
type Chat struct {
	Messages []message `json:"messages"`
}

type message struct {
	Role       string     `json:"role"`
	Content    *string    `json:"content"` // null when there are only calls
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// OpenAI returns what another model needs to carry on: every call is followed
// by its result, and thinking and agy's own errors are left out.
func OpenAI(t catalog.Transcript) Chat {
	messages := []message{}
	say := func(role, content string) { messages = append(messages, message{Role: role, Content: &content}) }
	lost := false
	for i, item := range t.Items {
		lost = lost || item.Cleared
		switch {
		case item.Tool != nil:
			if len(messages) == 0 || messages[len(messages)-1].Role != "assistant" {
				messages = append(messages, message{Role: "assistant"})
			}
			// agy's own ids repeat within a conversation.
			id := fmt.Sprintf("call_%d", i)
			messages[len(messages)-1].ToolCalls = []toolCall{{id, "function", function{item.Tool.Name, string(item.Tool.Args)}}}
			messages = append(messages, message{Role: "tool", Content: new(result(item)), ToolCallID: id})
		case item.Text == "":
		case item.Role == catalog.RoleUser, item.Role == catalog.RoleAssistant:
			say(string(item.Role), item.Text)
		case item.Role == catalog.RoleNotice:
			// Not "system": a subagent's report must not gain that authority.
			say("user", "[Notice from agy]\n"+item.Text)
		case item.Role == catalog.RoleCompaction && lost:
			say("user", "[Summary of the conversation so far]\n"+item.Text)
			lost = false
		}
	}
	return Chat{messages}
}
