package strip

import (
	"strings"
	"time"

	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

const (
	marker     = "⟦openclaw:ctx⟧"
	goalPrefix = "Active goal: "
	// goalRule is what the host appends to an objective, and a user does not.
	goalRule = " — advance; keep active until "

	// Past these limits the rest of a prompt is left as it is.
	maxHeader = 512
	maxBlocks = 512
)

// A span is a range of bytes in a prompt.
type span struct{ start, end int }

// A block is a marked header and its body. Its span includes the blank line
// that follows.
type block struct {
	span
	body    span // Without the newlines around it: start is end+1 if there is none.
	label   string
	json    bool
	section int
}

// info is what "Conversation info" says about a message.
type info struct {
	chat, id string
	at       int64 // Seconds on the host's clock; 0 is unknown.
}

// A run is the blocks that lead a prompt.
type run struct {
	blocks []block
	// sections has an entry for each message: several in a batch of queued ones.
	sections []info
	queued   bool
	end      int
	// repeated is the block whose label came again and ended the run, or -1.
	repeated int
}

func parse(prompt string) run { return parseFrom(prompt, skipFrames(prompt)) }

// parseFrom is parse for a prompt whose first start bytes are the wrapper's blocks.
func parseFrom(prompt string, start int) run {
	at := skipPreamble(prompt, start)
	r := run{end: start, repeated: -1, queued: strings.Contains(prompt[start:at], "Queued #")}
	first := 0 // The first block of this section.
	for len(r.blocks) < maxBlocks {
		b, ok := blockAt(prompt, at)
		if !ok && r.queued && first < len(r.blocks) {
			next := at + hostGoal(prompt[at:])
			if n := leadIn(prompt[next:]); n > 0 {
				at, first = next+n, len(r.blocks)
				continue
			}
		}
		if !ok {
			break
		}
		for i := first; i < len(r.blocks); i++ {
			if r.blocks[i].label == b.label {
				r.repeated = i
				return r
			}
		}
		if first == len(r.blocks) {
			r.sections = append(r.sections, info{})
		}
		b.section = len(r.sections) - 1
		if b.json && b.label == "Conversation info" {
			r.sections[b.section] = parseInfo(prompt[b.body.start:b.body.end])
		}
		if r.blocks == nil {
			r.blocks = make([]block, 0, 2)
		}
		r.blocks = append(r.blocks, b)
		at, r.end = b.end, b.end
	}
	return r
}

// skipFrames returns the length of the wrapper's own blocks.
func skipFrames(prompt string) int {
	_, message := frame.Split(prompt)
	return len(prompt) - len(message)
}

// skipPreamble returns the offset behind the notes that may precede blocks.
func skipPreamble(prompt string, at int) int {
	for _, note := range [...]string{"[Inter-session message]", "OpenClaw resumed this CLI session", "[OpenClaw room event]"} {
		at += paragraph(prompt[at:], note)
	}
	return at + leadIn(prompt[at:])
}

// paragraph returns the length of the first paragraph of s with the blank line
// after it, if it opens with prefix and is not the last. Otherwise it returns 0.
func paragraph(s, prefix string) int {
	if !strings.HasPrefix(s, prefix) {
		return 0
	}
	if i := strings.Index(s, "\n\n"); i >= 0 {
		return i + 2
	}
	return 0
}

// leadIn returns the length of the line that introduces one message's blocks.
func leadIn(s string) int {
	rest, ok := strings.CutPrefix(s, "Room")
	if !ok {
		rest, ok = strings.CutPrefix(s, "Queued #")
		if !ok {
			return 0
		}
		rest = strings.TrimLeft(rest, digits)
	}
	rest, ok = strings.CutPrefix(rest, " context:\n")
	if !ok {
		return 0
	}
	return len(s) - len(rest)
}

const digits = "0123456789"

// hostGoal returns the length of a goal paragraph in the host's own wording.
func hostGoal(s string) int {
	n := paragraph(s, goalPrefix)
	if line, _, _ := strings.Cut(s[:n], "\n"); len(line)+2 != n || !strings.Contains(line, goalRule) {
		return 0
	}
	return n
}

// header returns the label of the marked header that s opens with.
func header(s string) (label string, ok bool) {
	line, _, _ := strings.Cut(s[:min(len(s), maxHeader)], "\n")
	label, ok = strings.CutSuffix(line, ": "+marker)
	return label, ok && label != "" && (len(line) == len(s) || s[len(line)] == '\n')
}

// blockAt parses the block at an offset. A "Context:" block does not count,
// because nothing marks its end.
func blockAt(prompt string, at int) (block, bool) {
	label, ok := header(prompt[at:])
	if !ok || label == "Context" {
		return block{}, false
	}
	eol := at + len(label) + len(": "+marker)
	b := block{span: span{at, len(prompt)}, body: span{eol + 1, len(prompt)}, label: label}
	if i := strings.Index(prompt[eol:], "\n\n"); i >= 0 {
		b.body.end, b.end = eol+i, eol+i+2
	}
	body := prompt[eol:b.body.end]
	b.json = strings.HasPrefix(body, "\n```")
	// A fence that a blank line interrupts, or that text follows, is the user's.
	return b, !b.json || (strings.HasPrefix(body, "\n```json\n") && strings.HasSuffix(body, "\n```"))
}

func parseInfo(json string) info {
	json = text.Comparable(json)
	_, stamp, _ := strings.Cut(field(json, `"timestamp":`), " ") // The weekday comes first.
	return info{chat: field(json, `"chat_id":`), id: field(json, `"message_id":`), at: seconds(stamp)}
}

// field returns the string or number under a quoted key, still escaped. Quotes
// inside a JSON string have a backslash before them, so none is taken for a key.
func field(json, key string) string {
	_, value, _ := strings.Cut(json, key)
	value, quoted := strings.CutPrefix(strings.TrimLeft(value, " "), `"`)
	if !quoted {
		return value[:len(value)-len(strings.TrimLeft(value, "-"+digits))]
	}
	var scanner rawjson.Scanner
	scanner.Step('"')
	for i := range len(value) {
		scanner.Step(value[i])
		if !scanner.InString() {
			return value[:i]
		}
	}
	return ""
}

// seconds reads the date and time that s opens with, or returns 0. The zone is
// ignored: times are only compared with others from the same host.
func seconds(s string) int64 {
	if len(s) < len(time.DateTime) || s[4] != '-' {
		return 0
	}
	t, err := time.Parse(time.DateTime, s[:len(time.DateTime)])
	if err != nil {
		return 0
	}
	return t.Unix()
}
