package prompt

import (
	"iter"

	"agy-wrap/catalog"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
	"agy-wrap/strip"
)

// A Past is what a conversation has seen, newest first. The zero Past is that of
// a new conversation.
type Past struct {
	// Recent stops at the last compaction. History crosses compactions, because
	// the last transcript mark may be older.
	Recent, History iter.Seq[catalog.Item]
}

// messages yields Recent as stripping takes it.
func (p Past) messages() iter.Seq[strip.Message] {
	return func(yield func(strip.Message) bool) {
		if p.Recent == nil {
			return
		}
		for item := range p.Recent {
			if item.Role == catalog.RoleCompaction {
				return
			}
			message := strip.Message{Role: strip.Assistant, Text: item.Text}
			if item.Role == catalog.RoleUser {
				message.Role = strip.User
			}
			if !yield(message) {
				return
			}
		}
	}
}

// steps yields History as a chat request takes it.
func (p Past) steps() iter.Seq[openai.Step] {
	return func(yield func(openai.Step) bool) {
		if p.History == nil {
			return
		}
		for item := range p.History {
			step := openai.Step{Role: openai.Assistant, Text: item.Text}
			switch item.Role {
			case catalog.RoleUser:
				step.Role = openai.User
			case catalog.RoleCompaction:
				step.Role = openai.Compaction
			}
			if !yield(step) {
				return
			}
		}
	}
}

// hasInstructions reports whether body is what the conversation was given last as
// instructions, since its latest compaction.
func (p Past) hasInstructions(body string) bool {
	for message := range p.messages() {
		blocks, _ := frame.Split(message.Text)
		for _, block := range blocks {
			if block.Kind == frame.Instructions && message.Role == strip.User {
				return text.Comparable(block.Body) == text.Comparable(body)
			}
		}
	}
	return false
}
