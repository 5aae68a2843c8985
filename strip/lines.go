package strip

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"agy-wrap/internal/text"
)

// maxLines bounds the matching for one message; older lines are kept. OpenClaw
// sends 200 at most.
const maxLines = 400

// A line is a message in a history block:
//
//	[#ID ][YYYY-MM-DD HH:MM:SS TZ ][[reply target] ][->#ID ]SENDER: BODY
type line struct {
	span    // With the newline before it.
	raw     string
	id      string
	body    string
	said    string // The sender and the body.
	at      int64
	asked   int64 // When the user's message that this is, or answers, was sent.
	role    Role  // Set if the line can be matched by its body.
	session bool  // From the host's transcript; id is not the channel's.
	target  bool

	seen bool
	// edited is set once the conversation is known to hold other words under this id.
	edited bool
	// overtaken is set for a seen reply that stands after a later message.
	overtaken bool
	// passed is set once the messages still to come are older than this one.
	passed bool
}

func parseLine(raw string) line {
	l := line{raw: text.Comparable(raw)}
	rest := l.raw
	if strings.HasPrefix(rest, "#") {
		l.id, rest, _ = strings.Cut(rest[1:], " ")
		l.session = strings.HasPrefix(l.id, "session:")
	}
	l.at = seconds(rest)
	if l.at != 0 {
		_, rest, _ = strings.Cut(strings.TrimPrefix(rest[len(time.DateTime):], " "), " ")
	}
	rest, l.target = strings.CutPrefix(rest, "[reply target] ")
	if strings.HasPrefix(rest, "->#") {
		_, rest, _ = strings.Cut(rest, " ")
	}
	l.said = rest
	sender, body, _ := strings.Cut(rest, ": ")
	l.target = l.target || strings.Contains(sender, "[reply target]")
	switch {
	case l.session && sender == "User":
		l.role, l.body = User, flatten(body)
	case l.session && sender == "OpenClaw", strings.HasSuffix(sender, " (you)"):
		l.role, l.body = Assistant, flatten(body)
	}
	return l
}

// words returns the flat body of any line. It opens with the rest of a name that holds a colon.
func (l *line) words() string {
	_, body, _ := strings.Cut(l.said, ": ")
	return flatten(body)
}

// windows returns the history of each message that has any.
func (r run) windows(prompt string) []*window {
	var windows []*window
	section := -1
	for _, b := range r.blocks {
		if b.json || b.body.start >= b.body.end {
			continue
		}
		if b.section != section {
			section = b.section
			windows = append(windows, &window{info: r.sections[section]})
		}
		w, body := windows[len(windows)-1], prompt[b.body.start:b.body.end]
		w.lines = slices.Grow(w.lines, strings.Count(body, "\n")+1)
		at, asked := b.body.start-1, int64(0)
		for raw := range strings.SplitSeq(body, "\n") {
			l := parseLine(raw)
			if l.role == User {
				asked = l.at
			}
			l.span, l.asked = span{at, at + 1 + len(raw)}, asked
			w.lines, at = append(w.lines, l), l.end
		}
	}
	for _, w := range windows {
		w.lines = w.lines[max(0, len(w.lines)-maxLines):]
		w.bound = len(w.lines)
	}
	return windows
}

// isBlank reports whether either Go or the host's JavaScript calls r white space.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// flatten returns s in the form in which bodies are compared: every run of white
// space is one space, and what agy removes is gone, the host's fence escape included.
func flatten(s string) string {
	// To the host U+FEFF is white space, so it must not just be removed.
	s = text.Comparable(strings.ReplaceAll(s, "\ufeff", " "))
	if isFlat(s) {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for word := range strings.FieldsFuncSeq(s, isBlank) {
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(word)
	}
	return b.String()
}

func isFlat(s string) bool {
	last := ' '
	for _, r := range s {
		if r < ' ' || (r == ' ' && last == ' ') || (r >= utf8.RuneSelf && isBlank(r)) {
			return false
		}
		last = r
	}
	return last != ' '
}

// shows reports whether body is how the host would show the flattened text,
// which it cuts at 2,000 characters.
func shows(body, text string) bool {
	// Flattening may follow the cut, so a cut body can be well under the cap.
	const leastCut = 1000
	if body == text {
		return body != ""
	}
	if len(body) < leastCut {
		return false
	}
	body, truncated := strings.CutSuffix(body, "…[truncated]")
	head, tail, omitted := strings.Cut(body, "…[omitted]…")
	rest, ok := strings.CutPrefix(text, strings.TrimSpace(head))
	tail = strings.TrimSpace(tail)
	if truncated {
		return ok && rest != "" && strings.Contains(rest, tail)
	}
	return ok && omitted && strings.HasSuffix(rest, tail)
}
