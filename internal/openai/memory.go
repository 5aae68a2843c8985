package openai

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
	"agy-wrap/strip"
)

// The blocks that this package puts before a message.
const (
	ToolsBlock      frame.Kind = "tools"
	TranscriptBlock frame.Kind = "transcript"
)

// A mark opens every transcript block. It says how much of the host's
// transcript the conversation holds once it has that prompt. Conversations
// store this format: later releases must keep reading it.
type mark struct {
	messages int
	digest   string
	tools    string
}

const (
	markFormat = "(v1 messages=%d digest=%s tools=%s )"
	noTools    = "none"
)

func (m mark) String() string { return fmt.Sprintf(markFormat, m.messages, m.digest, m.tools) }

func markOf(prompt string) (m mark, ok bool) {
	blocks, _ := frame.Split(prompt)
	for _, b := range blocks {
		if b.Kind == TranscriptBlock {
			_, err := fmt.Sscanf(b.Body, markFormat, &m.messages, &m.digest, &m.tools)
			return m, err == nil && m.messages > 0
		}
	}
	return m, false
}

// digest leaves out what hosts change without meaning to: call ids, line ends,
// outer blanks and the layout of arguments.
func digest(messages []Message) string {
	h := sha256.New()
	add := func(s string) { _, _ = fmt.Fprintf(h, "%d:%s", len(s), s) }
	for _, m := range messages {
		add(string(m.Role))
		add(strings.TrimSpace(text.Unix(m.Text)))
		for _, c := range m.Calls {
			add(c.Name + " " + canonical(c.Arguments))
		}
		for _, url := range m.Images {
			add(url)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// A turn is a stored prompt and the texts that answered it, oldest first.
type turn struct {
	prompt string
	steps  []string
	// compacted is set if agy has compacted since the prompt.
	compacted bool
}

// turns groups prompts, answers and compactions, which come newest first. The command
// /compact is no turn, and a note to carry on belongs to the turn before it.
func turns(past iter.Seq[catalog.Item]) iter.Seq[turn] {
	return func(yield func(turn) bool) {
		if past == nil {
			return
		}
		var t turn
		for s := range past {
			switch s.Role {
			case catalog.RoleCompaction:
				t.compacted = true
			case catalog.RoleUser:
				if carriesOn(s.Text) {
					continue
				}
				t.prompt = s.Text
				slices.Reverse(t.steps)
				if !strings.HasPrefix(s.Text, "/compact") && !yield(t) {
					return
				}
				t = turn{compacted: t.compacted}
			default:
				if strings.TrimSpace(s.Text) != "" {
					t.steps = append(t.steps, s.Text)
				}
			}
		}
	}
}

func carriesOn(prompt string) bool {
	blocks, _ := frame.Split(prompt)
	return len(blocks) > 0 && blocks[0].Kind == frame.CarryOn
}

// squeeze returns s as it is compared with stored text. It also drops white space,
// which hosts trim and join in ways of their own.
func squeeze(s string) string { return strings.Join(strings.Fields(text.Comparable(s)), "") }

// identity is equal for a reply and the host's record of it, whichever of the
// reply's tags were taken for calls and whichever for text.
func identity(content string, calls []Call) string {
	s := Splitter{lenient: true}
	content, tagged := s.Feed(content)
	rest, last, _ := s.Close() // A call that was cut off is in no record.
	var parts []string
	for _, c := range slices.Concat(calls, tagged, last) {
		parts = append(parts, c.Name+" "+text.Comparable(canonical(c.Arguments)))
	}
	slices.Sort(parts)
	return strings.Join(append(parts, squeeze(content+rest)), " ")
}

// replies returns the identities that the host's record of the reply may have.
func (t turn) replies() []string {
	if len(t.steps) == 0 {
		return nil
	}
	whole := strings.Join(t.steps, "\n")
	return []string{identity(whole, nil), identity(t.steps[len(t.steps)-1], nil)}
}

func (m Message) isReply(ids []string) bool {
	return m.Role == Assistant && slices.Contains(ids, identity(m.Text, m.Calls))
}

// A position is where a conversation stands in a transcript.
type position struct {
	// seen counts the messages that it holds.
	seen int
	// resumed is false for a conversation that holds nothing.
	resumed bool
	// tools is the fingerprint of the tools that it was last told of, and
	// forgot says that a compaction came after that.
	tools  string
	forgot bool
}

// locate finds where a conversation stands, or reports false if the transcript
// does not go on from it. The newest mark settles the part before it; prompts
// that reached agy some other way are looked up by their text.
func locate(messages []Message, past iter.Seq[catalog.Item]) (position, bool) {
	p := position{tools: noTools}
	var unmarked []turn
	answered := false
	for t := range turns(past) {
		if !p.resumed {
			p.resumed, answered = true, len(t.steps) > 0
		}
		m, ok := markOf(t.prompt)
		if !ok {
			unmarked = append(unmarked, t)
			if len(unmarked) > len(messages) {
				return p, false
			}
			continue
		}
		if m.messages > len(messages) || digest(messages[:m.messages]) != m.digest {
			return p, false
		}
		p.seen, p.tools, p.forgot = m.messages, m.tools, t.compacted
		if p.seen < len(messages) && messages[p.seen].isReply(t.replies()) {
			p.seen++
		}
		break
	}
	for _, t := range slices.Backward(unmarked) {
		_, whole := frame.Split(t.prompt)
		asked := []string{squeeze(whole), squeeze(strip.UserText(t.prompt))}
		i := slices.IndexFunc(messages[p.seen:], func(m Message) bool {
			return m.Role == User && slices.Contains(asked, squeeze(m.Text))
		})
		if i < 0 {
			return p, false
		}
		p.seen += i + 1
		replies := t.replies()
		for j := p.seen; j < len(messages) && messages[j].Role != User; j++ {
			if messages[j].isReply(replies) {
				p.seen = j + 1
			}
		}
	}
	if p.seen == len(messages) && p.seen > 0 && messages[p.seen-1].Role != Assistant {
		// The same request again. After a failure that is a retry; after an
		// answer the host has thrown that answer away.
		p.seen = afterLast(Assistant, messages)
		return p, !answered
	}
	return p, true
}

// afterLast returns the index behind the last message of a role, or 0 if there is none.
func afterLast(role Role, messages []Message) int {
	i := len(messages)
	for i > 0 && messages[i-1].Role != role {
		i--
	}
	return i
}

// lastAnswered returns how many messages reach to the last turn that the
// conversation took part in. Unlike [locate] it forgives a transcript that has
// lost its start, or was edited.
func lastAnswered(messages []Message, past iter.Seq[catalog.Item]) (seen int, resumed bool) {
	// An exchange is a user's message and the replies up to the next one.
	type exchange struct {
		asked   string
		replies []string
		start   int // Behind the user's message.
		end     int // Behind the last reply.
	}
	all := []exchange{{}}
	for i, m := range messages {
		if m.Role == User {
			all = append(all, exchange{asked: squeeze(m.Text), start: i + 1, end: i + 1})
		} else if e := &all[len(all)-1]; m.Role == Assistant {
			e.replies, e.end = append(e.replies, identity(m.Text, m.Calls)), i+1
		}
	}
	const lookBack = 16
	var stored []exchange
	for t := range turns(past) {
		stored = append(stored, exchange{asked: squeeze(strip.UserText(t.prompt)), replies: t.replies()})
		if len(stored) == lookBack {
			break
		}
	}
	agreement := func(s, e exchange) (score int) {
		if s.asked != "" && s.asked == e.asked {
			score++
		}
		if slices.ContainsFunc(e.replies, func(id string) bool { return slices.Contains(s.replies, id) }) {
			score += 2
		}
		return score
	}
	for age, s := range stored {
		// Of equal exchanges, the one that the turns before it bear out wins,
		// and then the earliest: repeating a turn is better than losing one.
		best := 0
		for i, e := range all {
			score := agreement(s, e)
			end := e.end
			if score == 1 {
				end = e.start // Someone else answered.
			}
			for k := 1; score > 0 && k <= i && age+k < len(stored) && agreement(stored[age+k], all[i-k]) > 0; k++ {
				score += agreement(stored[age+k], all[i-k])
			}
			if score > best {
				best, seen = score, end
			}
		}
		if best > 0 {
			break
		}
	}
	return seen, len(stored) > 0
}
