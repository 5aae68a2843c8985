// Package strip takes a chat host's repeated context out of a prompt.
//
// OpenClaw opens each prompt with marked blocks: facts about the message, and a
// window of chat history that a resumed conversation mostly has already. Only
// the run of blocks that leads a prompt is parsed. The user's text is neither
// escaped nor delimited, so everything behind that run stays byte for byte,
// whatever it looks like and whether or not it is UTF-8.
//
// No function here leaves a prompt empty, or turns it into a slash command or a
// lone flag. Such a prompt is returned as it came.
//
// # What is parsed
//
// A block runs from a line that ends in ": ⟦openclaw:ctx⟧" to the next blank line.
// The leading blocks may follow OpenClaw's inter-session, resume and room-event
// notes, and each message of a queued batch has its own. Parsing stops at other
// text, at a label that repeats within one message, and at a "Context:" block,
// whose end is not marked.
//
// A block that the user pasted at the start of a message looks like the host's
// if its label is new: [All] removes it, and [Seen] removes only the lines that
// the conversation has. One that repeats a label is safe, since parsing stops
// there. If need be the original header stays, without its lines, so that the
// copy never leads the prompt.
package strip

import (
	"iter"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
)

// A Role says who wrote a [Message].
type Role int

// The two sides of a conversation.
const (
	User Role = iota + 1
	Assistant
)

// A Message is a step that a conversation has stored.
type Message struct {
	Role Role
	// Text is the whole stored prompt, blocks included, or one step of a reply.
	Text string
}

// HasBlocks reports whether OpenClaw's blocks lead the prompt.
func HasBlocks(prompt string) bool {
	_, ok := header(prompt[skipPreamble(prompt, skipFrames(prompt)):])
	return ok
}

// All removes every leading block, and the one-line "Active goal:" paragraph
// right after them. That loses the sender and any message that the model has
// not seen; [Seen] does not. A message that opens with its own one-line "Active
// goal:" paragraph loses that too. A prompt without a leading block is unchanged.
func All(prompt string) string {
	stripped := withoutBlocks(prompt)
	if stripped == prompt || !sendable(stripped) || withoutBlocks(stripped) != stripped {
		return prompt
	}
	return stripped
}

func withoutBlocks(prompt string) string {
	r := parse(prompt)
	if len(r.blocks) == 0 || !hasMessage(prompt[r.end:]) {
		return prompt
	}
	cuts := make([]span, 0, len(r.blocks)+1)
	for i, b := range r.blocks {
		if i == r.repeated {
			// The message opens with a copy of this header. The bare original
			// keeps the copy from ever being taken for the host's.
			cuts = append(cuts, span{b.body.start - 1, b.body.end})
		} else {
			cuts = append(cuts, b.span)
		}
	}
	goal, rest, _ := strings.Cut(prompt[r.end:], "\n\n")
	if strings.HasPrefix(goal, goalPrefix) && !strings.Contains(goal, "\n") && hasMessage(rest) {
		cuts = append(cuts, span{r.end, len(prompt) - len(rest)})
	}
	return remove(prompt, cuts)
}

// Seen removes the history lines that a conversation has already received or
// said, and any block that is left without lines. It also returns how many
// lines went. Reply targets stay.
//
// past yields the conversation's messages, newest first, back to its last
// compaction. It is ranged over at most once, not at all for a prompt without
// history, and no further back than that history can reach.
//
// A line is removed if:
//
//   - it has a channel's message id, and that message of that chat was an earlier
//     prompt, or a line in one, and has not been edited since. A stored line whose
//     id is above that of its own prompt may have been pasted, so only an identical
//     line matches it.
//   - it is a "#session:" line or the bot's own, and an earlier prompt delivered
//     it, or a stored message has the same role and the same whole body.
//   - it has no id, and an earlier prompt of that chat delivered the same line
//     with the same time.
//
// Bodies are compared as OpenClaw shows them: white space flattened, code fences
// escaped, and cut at 2,000 characters. The invisible characters that agy removes
// do not count. Matching is one to one and in order, by OpenClaw's timestamps where
// there are any, so one "ok" does not stand for a second. A reply that agy stored
// in several steps matches whole or step by step, even if another message arrived
// while it was being written.
//
// A line that does not match is sent once, and recognised by its id from then on.
// That happens to turns that another backend answered, lines with a media note,
// replies that the host reworded, and a message with U+FEFF inside a word.
//
// Seen looks back through as many stored prompts as the history has lines, plus
// eight, and keeps all lines before the last 400. A second pass would remove only
// a line that was kept because it stood out of order, or because it repeats a stored
// message and no timestamp tells the two apart to within five seconds.
func Seen(prompt string, past iter.Seq[Message]) (stripped string, dropped int) {
	r := parse(prompt)
	if past == nil || len(r.blocks) == 0 || !hasMessage(prompt[r.end:]) {
		return prompt, 0
	}
	windows := r.windows(prompt)
	if len(windows) == 0 {
		return prompt, 0
	}
	// Blocks that the user pasted are never cut, but are matched to learn whether
	// a later pass would cut them once they lead the prompt.
	own, last, pasted := len(windows), r.sections[len(r.sections)-1], parse(prompt[r.end:])
	for _, w := range pasted.windows(prompt[r.end:]) {
		if w.chat == "" {
			w.info = last
		}
		windows = append(windows, w)
	}
	match(windows, past)

	// Nor may they lend the host's lines a chat that those did not name, or lead
	// on to what looks like the next message of a batch.
	shield := (r.queued && r.repeated >= 0) ||
		(last.chat == "" && slices.ContainsFunc(pasted.sections, func(s info) bool { return s.chat != "" }))
	for _, w := range windows[own:] {
		shield = shield || len(w.repeats()) > 0
	}
	var repeats []span
	for _, w := range windows[:own] {
		repeats = append(repeats, w.repeats()...)
	}
	if len(repeats) == 0 {
		return prompt, 0
	}
	stripped = remove(prompt, r.widen(repeats, shield))
	if !sendable(stripped) {
		return prompt, 0
	}
	return stripped, len(repeats)
}

// widen replaces the lines of each block that loses them all by the block. With
// shield, the header that ends the run stays.
func (r run) widen(lines []span, shield bool) []span {
	end := r.repeated
	if end < 0 {
		end = len(r.blocks) - 1
	}
	var cuts []span
	for i, b := range r.blocks {
		n, size := 0, 0
		for ; n < len(lines) && lines[n].end <= b.body.end; n++ {
			size += lines[n].end - lines[n].start
		}
		if size > b.body.end-b.body.start && (!shield || i != end) {
			cuts = append(cuts, b.span)
		} else {
			cuts = append(cuts, lines[:n]...)
		}
		lines = lines[n:]
	}
	return cuts
}

// remove returns s without cuts, which are in order and do not overlap.
func remove(s string, cuts []span) string {
	size := len(s)
	for _, c := range cuts {
		size -= c.end - c.start
	}
	var b strings.Builder
	b.Grow(size)
	at := 0
	for _, c := range cuts {
		b.WriteString(s[at:c.start])
		at = c.end
	}
	b.WriteString(s[at:])
	return b.String()
}

// sendable reports whether agy would take prompt as a message to the model.
func sendable(prompt string) bool {
	prompt = strings.TrimFunc(prompt, isBlank)
	loneFlag := strings.HasPrefix(prompt, "-") && !strings.ContainsFunc(prompt, isBlank)
	return prompt != "" && !loneFlag && agy.SlashCommand(prompt) == ""
}
