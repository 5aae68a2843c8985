package prompt

import (
	"iter"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/prompt/frame"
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

// instructions returns what the conversation was given as instructions since its
// latest compaction, or nil if that is nothing or in doubt. It reads back no further
// than the last full copy.
func (p Past) instructions() *standing {
	var amendments []string
	for message := range p.messages() {
		if message.Role != strip.User {
			continue
		}
		blocks, rest := frame.Split(message.Text)
		if frame.Broken(message.Text, rest, frame.Instructions) || frame.Broken(message.Text, rest, frame.Amendment) {
			return nil
		}
		for _, block := range slices.Backward(blocks) {
			switch block.Kind {
			case frame.Instructions:
				slices.Reverse(amendments)
				return replay(block.Body, amendments)
			case frame.Amendment:
				amendments = append(amendments, block.Body)
			}
		}
		if len(amendments) > maxAmendments {
			return nil
		}
	}
	return nil
}
