package prompt

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
)

// overrides opens the instructions of a lean conversation whose system prompt has others.
const overrides = "Follow these in place of the instructions in your system prompt.\n\n"

// ForLean returns o for a lean agent with this system prompt. It loads no rules, and opens no file.
func (o Options) ForLean(system string) Options {
	o.Lean, o.System, o.Whereabouts, o.OversizeFile = true, system, "", false
	o.AgyLoadsAgentsFile = func() bool { return false }
	return o
}

// SystemPrompt returns the instructions of in as the system prompt of a lean agent, or "".
func SystemPrompt(in Input, o Options) (string, error) {
	o = o.ForLean("")
	instructions, err := gatherInstructions(in, o, new(note.List)) // Prepare gives the warnings.
	switch limit := min(o.limit(), maxInstructionBytes); {
	case err != nil:
		return "", err
	case len(instructions) > limit:
		return "", fmt.Errorf("the instructions have %d bytes, and a lean agent takes %d (max-prompt-bytes, up to 4 MiB); shorten them", len(instructions), limit)
	case strings.Contains(instructions, "\x00") || !utf8.ValidString(instructions):
		return "", errors.New("the instructions have a NUL byte or invalid UTF-8, which the file of a lean agent cannot hold; remove it")
	}
	return instructions, nil
}

// updateLean is [updateInstructions] for a conversation whose system prompt is system.
// That cannot change, so other instructions go in a block.
func updateLean(instructions, system string, has *standing, room int, notes *note.List) frame.Block {
	if has == nil && instructions == system {
		notes.Change(fmt.Sprintf("leave %d bytes of instructions out of the prompt", len(system)), "they are the system prompt")
		return frame.Block{}
	}
	update := updateInstructions(overrides+instructions, has, room, notes)
	if update.Body != "" && has == nil {
		notes.Warnf("a lean conversation keeps the system prompt that it began with, so these instructions go before the message")
	}
	return update
}
