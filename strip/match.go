package strip

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

const (
	// sparePrompts is how many stored prompts may be missing from a window, as
	// heartbeats and other chats are, before its older lines are given up.
	sparePrompts = 8
	// stepsPerPrompt is the average number of messages read for each of those.
	stepsPerPrompt = 64
	// slack is the seconds by which two stamps of one message may differ.
	slack = 5
)

// A window is the history that came with one message, oldest line first.
//
// It ends the host's transcript, of which the conversation holds a part in the
// same order. So the stored messages are taken newest first, and each claims
// the last line that shows it and stands before those already claimed.
type window struct {
	info
	lines  []line
	bound  int // Lines from here on are past being claimed.
	claims []claim
	// reply is the line of the reply that was taken last, and nextReply that of
	// the turn after it. They are 0 for a reply that has no line.
	reply, nextReply int
	// byID and byTime have the places of the lines, once [window.index] has run.
	byID   map[string][]int
	byTime map[int64][]int
}

// A claim pairs a stored message with a line.
type claim struct {
	line int
	turn moment
}

// A moment places a stored turn: when its prompt was sent, and the next one.
type moment struct{ at, next int64 }

// A turn is a stored prompt and the steps of its reply, newest first.
type turn struct {
	moment
	prompt string
	run    run
	steps  []string
}

// A delivery is a history line as it came with an earlier message of a chat.
type delivery struct{ chat, raw string }

// match marks the lines that past has.
func match(windows []*window, past iter.Seq[Message]) {
	prompts := 0
	for _, w := range windows {
		prompts = max(prompts, len(w.lines)+sparePrompts)
	}
	messages := prompts * stepsPerPrompt

	var t turn
	taken := map[delivery]bool{}
	for m := range past {
		if m.Role == Assistant && m.Text != "" {
			t.steps = append(t.steps, m.Text)
		}
		if m.Role == User {
			t.read(m.Text)
			t.deliver(windows, taken)
			open := false
			for _, w := range windows {
				w.take(&t)
				open = w.open(&t) || open
			}
			t = turn{moment: moment{next: t.at}, steps: t.steps[:0]}
			prompts--
			if !open || prompts == 0 {
				break
			}
		}
		messages--
		if messages == 0 {
			break
		}
	}
	for _, w := range windows {
		w.takeReply(&t) // A compaction can part a reply from its prompt.
		w.settle()
	}
}

func (t *turn) read(prompt string) {
	t.prompt = unwrap(prompt)
	t.run = parseFrom(t.prompt, 0)
	for _, s := range t.run.sections {
		t.at = max(t.at, s.at)
	}
}

// deliver marks what the history in t's own prompt delivered. Prompts that were stored
// unstripped repeat most of each other's lines, so those in taken are not parsed again.
func (t *turn) deliver(windows []*window, taken map[delivery]bool) {
	room, section := 0, -1
	for _, b := range slices.Backward(t.run.blocks) {
		if b.json || b.body.start >= b.body.end {
			continue
		}
		if b.section != section {
			room, section = maxLines, b.section
		}
		message, body := t.run.sections[section], t.prompt[b.body.start:b.body.end]
		room -= strings.Count(body, "\n") + 1
		excess := -room // Only the last maxLines of a message count.
		for raw := range strings.SplitSeq(body, "\n") {
			excess--
			if excess >= 0 || taken[delivery{message.chat, raw}] {
				continue
			}
			d := parseLine(raw)
			// History is older than its message. A later id is from a block that someone
			// pasted, and must not hide the message that goes on to get that id.
			pasted := !d.session && follows(d.id, message.id)
			for _, w := range windows {
				if !d.session && !pasted {
					w.takeID(message.chat, d.id, func(words string) bool { return words == d.words() })
				}
				w.takeLine(message.chat, &d)
			}
			taken[delivery{message.chat, raw}] = !pasted
		}
	}
}

func (w *window) take(t *turn) {
	w.takeReply(t)
	w.takePrompt(t)
	for _, s := range t.run.sections {
		w.takeID(s.chat, s.id, t.has)
	}
}

// has reports whether words are the message of t's prompt, as a history line shows it.
func (t *turn) has(words string) bool {
	texts, unbounded := beginnings(nil, trimTrailer(t.prompt[t.run.end:]), t.run)
	// Nothing marks where a message begins after the host's free text, or in a batch.
	if unbounded || t.run.queued {
		rest := texts[len(texts)-1]
		texts = slices.Concat(texts, strings.Split(rest, "\n\n"), strings.Split(rest, "\n"))
	}
	return slices.ContainsFunc(texts, func(text string) bool { return shows(words, flatten(text)) })
}

// takeReply claims a reply as one message, whose steps the host joined with or
// without white space, or else step by step.
func (w *window) takeReply(t *turn) {
	w.reply, w.nextReply = 0, w.reply
	if len(t.steps) > 1 {
		steps := slices.Clone(t.steps)
		slices.Reverse(steps)
		if w.takeSaid(strings.Join(steps, ""), t) || w.takeSaid(strings.Join(steps, " "), t) {
			return
		}
	}
	for _, step := range t.steps {
		w.takeSaid(step, t)
	}
}

func (w *window) takeSaid(text string, t *turn) bool {
	text = flatten(text)
	if w.claimReply(text, t.moment) {
		return true
	}
	// The host removes a directive such as [[reply_to_current]].
	directive, rest, ok := strings.Cut(text, "]]")
	return ok && strings.HasPrefix(directive, "[[reply_to") && w.claimReply(strings.TrimSpace(rest), t.moment)
}

// claimReply also finds a reply that the next message overtook. The host sorts
// by the clock, so that stands between the next message and its own reply.
func (w *window) claimReply(text string, m moment) bool {
	if w.claim(Assistant, text, m, false) {
		w.reply = w.bound
		return true
	}
	for i := cmp.Or(w.reply, w.nextReply) - 1; i > w.bound; i-- {
		if l := &w.lines[i]; l.role == Assistant && shows(l.body, text) {
			w.reply, l.seen, l.overtaken = i, true, true
			return true
		}
	}
	return false
}

// takePrompt claims the user's message. Where that begins is not marked, so
// each place that the grammar allows is tried.
func (w *window) takePrompt(t *turn) {
	rest := trimTrailer(t.prompt[t.run.end:])
	end := t.run.end + len(rest)
	var buffer [8]string
	texts, unbounded := beginnings(buffer[:0], rest, t.run)
	for _, text := range slices.Backward(texts) {
		if w.claim(User, flatten(text), t.moment, false) {
			return
		}
	}
	// Free text of the host's precedes the message. Its last paragraphs count
	// only for a line that was sent in the same second.
	const mostParagraphs = 16
	for text, n := texts[len(texts)-1], 0; unbounded && text != "" && n < mostParagraphs; n++ {
		_, text, _ = strings.Cut(text, "\n\n")
		if w.claim(User, flatten(text), t.moment, true) {
			return
		}
	}
	// The last block may be one that the user pasted.
	if n := len(t.run.blocks); n > 0 {
		last := t.run.blocks[n-1]
		if slices.ContainsFunc(w.lines[:w.bound], func(l line) bool { return strings.HasPrefix(l.body, last.label) }) {
			w.claim(User, flatten(t.prompt[last.start:end]), t.moment, false)
		}
	}
}

func (w *window) claim(role Role, text string, m moment, sameSecond bool) bool {
	for i := w.bound - 1; i >= 0; i-- {
		l := &w.lines[i]
		if l.role == role && shows(l.body, text) && !w.after(l, m) && (!sameSecond || (l.at == m.at && m.at != 0)) {
			if w.claims == nil {
				w.claims = make([]claim, 0, len(w.lines))
			}
			w.bound, w.claims = i, append(w.claims, claim{i, m})
			return true
		}
	}
	return false
}

// after reports whether the clock puts a line after a turn. A stamp that is
// later than the message which brought the window proves nothing.
func (w *window) after(l *line, m moment) bool {
	later := func(stamp, than int64) bool { return than != 0 && stamp > than+slack && stamp <= w.at }
	return later(l.asked, m.at) || (l.role == Assistant && later(l.at, m.next))
}

// takeID marks the lines that are a message of a chat. A message keeps its id when it is
// edited, so the newest stored form of it must also have the line's words.
func (w *window) takeID(chat, id string, has func(words string) bool) {
	if chat == "" || chat != w.chat || id == "" {
		return
	}
	w.index()
	for _, i := range w.byID[id] {
		if l := &w.lines[i]; !l.session && !l.seen && !l.edited {
			l.seen = has(l.words())
			l.edited = !l.seen
		}
	}
}

// takeLine marks the first line that an earlier message of a chat delivered as d.
func (w *window) takeLine(chat string, d *line) {
	w.index()
	first := len(w.lines)
	for _, places := range [...][]int{w.byID[d.id], w.byTime[d.at]} {
		at := slices.IndexFunc(places, func(i int) bool { return !w.lines[i].edited && same(&w.lines[i], d, chat == w.chat) })
		if at >= 0 {
			first = min(first, places[at])
		}
	}
	if first < len(w.lines) {
		w.lines[first].seen = true
	}
}

// same reports whether two lines are one message. If so, they share an id or a time.
func same(l, d *line, sameChat bool) bool {
	switch {
	case l.session && d.session:
		return l.id == d.id && (l.raw == d.raw || (l.role != 0 && l.role == d.role && l.body == d.body))
	case l.at == 0 || l.at != d.at:
		return false
	case l.session != d.session: // One reply, from the transcript and from the channel.
		return l.role == Assistant && d.role == Assistant && l.body == d.body
	}
	return l.raw == d.raw && sameChat
}

func (w *window) index() {
	if w.byID != nil {
		return
	}
	w.byID, w.byTime = make(map[string][]int, len(w.lines)), make(map[int64][]int, len(w.lines))
	for i := range w.lines {
		l := &w.lines[i]
		if l.id != "" {
			w.byID[l.id] = append(w.byID[l.id], i)
		}
		if l.at != 0 {
			w.byTime[l.at] = append(w.byTime[l.at], i)
		}
	}
}

// open reports whether a turn older than t could still have one of the lines.
func (w *window) open(t *turn) bool {
	newest := ""
	for _, s := range t.run.sections {
		if s.chat == w.chat {
			newest = s.id
		}
	}
	open := false
	for i := range w.lines {
		l := &w.lines[i]
		switch {
		case l.seen || l.passed || l.target:
		case l.role == Assistant && w.bound < i && i < w.reply:
			open = true
		case l.role != 0:
			l.passed = i >= w.bound || w.after(l, moment{t.at, t.at})
			open = open || !l.passed
		default:
			l.passed = (l.id == "" && l.at == 0) || (!l.session && w.chat == "") || follows(l.id, newest) ||
				(t.at != 0 && l.at > t.at+slack && l.at <= w.at)
			open = open || !l.passed
		}
	}
	return open
}

// follows reports whether both ids are numbers and the first is the greater.
func follows(id, other string) bool {
	if other == "" || strings.Trim(id, digits) != "" || strings.Trim(other, digits) != "" {
		return false
	}
	return len(id) > len(other) || (len(id) == len(other) && id > other)
}

// settle marks the claimed lines. A claim first moves to the earliest equal
// line that the order allows, unless the clock confirms it where it is: of two
// "ok" lines, the one that the conversation lacks is the later.
func (w *window) settle() {
	free := 0
	for _, c := range slices.Backward(w.claims) {
		claimed, i := &w.lines[c.line], free
		for ; i < c.line; i++ {
			l := &w.lines[i]
			confirmed := c.turn.at != 0 && claimed.asked == c.turn.at && l.asked != c.turn.at
			if l.role == claimed.role && l.body == claimed.body && !confirmed && !l.overtaken {
				break
			}
		}
		w.lines[i].seen, free = true, i+1
	}
}

// repeats returns the lines that can go.
func (w *window) repeats() []span {
	spans := make([]span, 0, len(w.lines))
	for i := range w.lines {
		if l := &w.lines[i]; l.seen && !l.target {
			spans = append(spans, l.span)
		}
	}
	return spans
}
