package prompt

import (
	"cmp"
	"iter"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/strip"
)

// A Past is what a conversation has seen, newest first. The zero Past is that of
// a new conversation.
type Past struct {
	// ID is the conversation's.
	ID string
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

// A bookmark is the instructions that stood in a conversation as of one of its prompts.
// With it a stream's turn reads only what was stored since the turn before.
type bookmark struct {
	conversation string
	prompt       catalog.Item
	standing     *standing
}

func (b *bookmark) isAt(conversation string, item catalog.Item) bool {
	return b != nil && b.standing != nil && b.conversation == conversation &&
		b.prompt.Index == item.Index && b.prompt.Time.Equal(item.Time) && b.prompt.Text == item.Text
}

// instructions returns what the conversation was given as instructions since its
// latest compaction, or nil if that is nothing or in doubt. It reads back no further
// than the last full copy, or than mark if they have not changed since. It moves mark,
// which may be nil, to the newest prompt.
func (p Past) instructions(mark *bookmark) (found *standing) {
	if p.Recent == nil {
		return nil
	}
	var newest catalog.Item
	if mark != nil {
		defer func() { *mark = bookmark{p.ID, newest, found} }()
	}
	var amendments []string
	for message := range p.Recent {
		if message.Role == catalog.RoleCompaction {
			return nil
		}
		if message.Role != catalog.RoleUser {
			continue
		}
		newest = cmp.Or(newest, message)
		if len(amendments) == 0 && mark.isAt(p.ID, message) {
			return mark.standing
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
