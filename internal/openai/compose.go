package openai

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/strip"
)

const (
	// unplacedChars bounds the history for a resumed conversation that has no turn in
	// common with the transcript. It may hold all of it already, in other words.
	unplacedChars = 8000
	// restateChars bounds the repeat of a request that the model already has.
	restateChars = 4000
	// carriedMessages is more than any host's history lines reach back.
	carriedMessages = 256
)

// A Draft is what a conversation has to be told, before it is cut to size.
type Draft struct {
	// Message is the user's new message, which never shrinks.
	Message string
	// Images holds the URLs of the images that come with what is new.
	Images []string

	mark    string
	tag     string
	tools   []Tool
	resumed bool
	// unplaced says that history is a guess at what a resumed conversation lacks.
	unplaced bool
	history  []Message
	results  []Message
	// whole is how many of the last tool results in history stay long if it is pruned.
	whole int
	rules []string
}

// Continues reports whether the request goes on from the conversation whose
// steps past yields.
func (r *ChatRequest) Continues(past iter.Seq[catalog.Item]) bool {
	_, ok := locate(r.Messages, past)
	return ok
}

// Compose returns the draft for a request that ends with what is to be
// answered. past yields the conversation's steps newest first, across
// compactions, and is nil for a new conversation. Unless the request
// [ChatRequest.Continues] that conversation, the draft is for a new one.
func (r *ChatRequest) Compose(past iter.Seq[catalog.Item]) (*Draft, error) {
	if len(r.Messages) == 0 {
		return nil, errors.New("it has no user message; add one, or give the prompt with -p")
	}
	at, ok := locate(r.Messages, past)
	if !ok {
		at = position{tools: noTools}
	}
	m := mark{len(r.Messages), digest(r.Messages), noTools}
	d := &Draft{resumed: at.resumed, tag: m.digest[:8]}
	switch {
	case len(r.Tools) > 0:
		sum := sha256.Sum256([]byte(encode(r.Tools)))
		m.tools = fmt.Sprintf("%x", sum[:8])
		if m.tools != at.tools || at.forgot {
			d.tools = r.Tools
		}
	case r.HostTools || at.tools != noTools:
		d.rules = append(d.rules, noCalls)
	}
	d.mark = m.String()

	news := max(at.seen, afterLast(Assistant, r.Messages))
	d.history = slices.Clone(r.Messages[at.seen:news])
	var texts []string
	for _, m := range r.Messages[news:] {
		d.Images = append(d.Images, m.Images...)
		if m.Role == User {
			texts = append(texts, m.Text)
		} else {
			d.results = append(d.results, m)
		}
	}
	d.whole = longResults - len(d.results)
	request := afterLast(User, r.Messages) - 1
	if d.resumed {
		// Only results that the request in hand led to are worth the budget.
		d.whole = min(d.whole, countResults(r.Messages[min(max(request, at.seen), news):news]))
	}

	switch {
	case texts != nil:
		d.Message = strings.Join(texts, "\n\n")
	case d.results == nil || request < 0:
		d.Message = "Continue."
	default:
		d.rules = append(d.rules, "Use the results to go on with the user's request, which follows again.")
		d.Message = clip(r.Messages[request].Text, restateChars)
		if request >= at.seen {
			d.Message, d.Images = r.Messages[request].Text, slices.Concat(r.Messages[request].Images, d.Images)
			d.history[request-at.seen] = Message{Role: User, Text: "(the request that follows below)"}
		}
	}
	if strings.TrimSpace(d.Message) == "" {
		if texts != nil && d.Images == nil {
			return nil, errors.New("its last user message is empty")
		}
		d.Message = "(The message is an image, with no text.)"
	}
	d.rules = append(d.rules, r.rules...)
	return d, nil
}

const noCalls = "Call no tool in this reply, neither the application's nor your own."

// CatchUp returns the draft for a prompt that comes after the request's
// messages. The prompt is the draft's message, and the conversation is kept
// whatever the transcript says.
func (r *ChatRequest) CatchUp(prompt string, past iter.Seq[catalog.Item]) *Draft {
	seen, resumed := lastAnswered(r.Messages, past)
	d := &Draft{Message: prompt, tools: r.Tools, resumed: resumed, rules: r.rules, history: uncarried(r.Messages[seen:], prompt)}
	d.tag, d.unplaced = digest(d.history)[:8], resumed && seen == 0
	// Results that nobody has answered yet are no history.
	answered := len(d.history)
	for answered > 0 && d.history[answered-1].Role == ToolResult {
		answered--
	}
	d.history, d.results = d.history[:answered], d.history[answered:]
	for _, m := range d.results {
		d.Images = append(d.Images, m.Images...)
	}
	if !resumed {
		d.whole = longResults - len(d.results)
	}
	if r.HostTools && len(r.Tools) == 0 {
		d.rules = append([]string{noCalls}, d.rules...)
	}
	return d
}

// uncarried returns the messages that are not among the prompt's own history
// lines. A message is there if knowing it lets strip drop one line more.
func uncarried(messages []Message, prompt string) []Message {
	if !strip.HasBlocks(prompt) {
		return messages
	}
	var kept []Message
	var known []strip.Message
	dropped := 0
	older := max(0, len(messages)-carriedMessages)
	for _, m := range slices.Backward(messages[older:]) {
		if m.Role != ToolResult {
			stored := strip.Message{Role: strip.Assistant, Text: m.Text}
			if m.Role != Assistant {
				stored = strip.Message{Role: strip.User, Text: frame.Join(nil, m.Text)}
			}
			known = append(known, stored)
			_, n := strip.Seen(prompt, slices.Values(known))
			carried := n > dropped
			dropped = max(dropped, n)
			if !carried {
				known = known[:len(known)-1]
			} else if fitsLine(m.Text, prompt) {
				continue
			}
		}
		kept = append(kept, m)
	}
	slices.Reverse(kept)
	return slices.Concat(messages[:older], kept)
}

// fitsLine reports whether a history line of prompt can stand for a message. OpenClaw
// makes one space of all white space, which spoils code, and cuts long lines.
func fitsLine(message, prompt string) bool {
	holds := func(s string, marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(s, mark) })
	}
	if holds(message, "```", "\n ", "\n\t") {
		return false
	}
	return !holds(prompt, "…[omitted]…", "…[truncated]") || strings.Contains(prompt, strings.Join(strings.Fields(message), " "))
}

// Blocks returns what goes before the message, in at most room bytes if that
// can be done. Only the history gives way, oldest first. It also returns how many
// of its messages were left out.
func (d *Draft) Blocks(room int) (blocks []frame.Block, omitted int) {
	build := func(history string) []frame.Block {
		var blocks []frame.Block
		if len(d.tools) > 0 {
			blocks = append(blocks, frame.Block{Kind: ToolsBlock, Body: describe(d.tools)})
		}
		if body := d.transcript(history); body != "" {
			blocks = append(blocks, frame.Block{Kind: TranscriptBlock, Body: body})
		}
		return blocks
	}
	// The count of messages left out is at its longest when all are.
	least := d.renderHistory(nil)
	spare := room - len(frame.Join(build(least), ""))
	if spare < 0 && len(d.tools)+len(d.results)+len(d.rules) == 0 && !strings.HasPrefix(strings.TrimSpace(d.Message), "/") {
		return nil, len(d.history) // The next turn finds this one by its text.
	}
	chars := math.MaxInt
	if d.unplaced {
		chars = unplacedChars
	}
	entries, ok := d.uncut(min(spare, chars))
	if !ok {
		entries = d.fit(spare, chars)
	}
	return build(d.renderHistory(entries)), len(d.history) - len(entries)
}

func countResults(messages []Message) (n int) {
	for _, m := range messages {
		if m.Role == ToolResult {
			n++
		}
	}
	return n
}
