package turn

import (
	"hash/maphash"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"agy-wrap/internal/agy"
)

// A dialect gives the caller agy's stream in the format that they asked for.
// It need not check its writes: the first that fails ends the run.
type dialect interface {
	// pass takes every line but a result.
	pass(l agy.Line)
	// flush is called every tick, for output that was held back.
	flush()
	// finish ends a turn.
	finish(o *outcome)
}

// An outcome is the end of a turn.
type outcome struct {
	Judgement
	conversation string
	// response is the answer, or as much of it as there is.
	response string
	tools    int
	// envelope is agy's result event, corrected if the turn was judged, and
	// result the object inside it.
	envelope, result []byte
}

func newDialect(o *Options, out, stderr *sink) dialect {
	switch {
	case o.Dialect == "gemini":
		return &geminiDialect{out: out}
	case o.Dialect == "openai":
		return newOpenAIDialect(o, out, stderr)
	case o.Format == "stream-json":
		return streamDialect{out}
	case o.Format == "json":
		return jsonDialect{out}
	}
	return &textDialect{out: out}
}

type streamDialect struct{ out *sink }

func (d streamDialect) pass(l agy.Line)   { _, _ = d.out.Write(l.Data) }
func (d streamDialect) flush()            {}
func (d streamDialect) finish(o *outcome) { d.out.line(o.envelope) }

type jsonDialect struct{ out *sink }

func (d jsonDialect) flush()            {}
func (d jsonDialect) finish(o *outcome) { d.out.line(o.result) }

func (d jsonDialect) pass(l agy.Line) {
	if l.Event == nil {
		_, _ = d.out.Write(l.Data)
	}
}

type textDialect struct {
	out  *sink
	said said
}

func (d *textDialect) flush() {}

func (d *textDialect) pass(l agy.Line) {
	if l.Event == nil {
		_, _ = d.out.Write(l.Data)
	} else if delta := l.Delta(); delta != "" {
		d.said.add(delta)
		_, _ = io.WriteString(d.out, delta)
	}
}

func (d *textDialect) finish(o *outcome) {
	_, _ = io.WriteString(d.out, d.said.missing(o.response))
	d.out.endLine()
}

// said remembers, in constant memory, how much of an answer the caller has. It
// leaves white space out, in which a result may differ from its deltas.
type said struct {
	size int
	hash maphash.Hash
	// space counts the bytes of white space at the end.
	space int
}

func (s *said) add(delta string) {
	for word := range strings.FieldsSeq(delta) {
		s.size += len(word)
		_, _ = s.hash.WriteString(word)
	}
	words := strings.TrimRightFunc(delta, unicode.IsSpace)
	if words != "" {
		s.space = 0
	}
	s.space += len(delta) - len(words)
}

// missing returns the end of response that no delta carried, as after a
// rescue, and starts on the next turn.
func (s *said) missing(response string) string {
	left, sum, space := s.size, s.hash.Sum64(), s.space
	rest := strings.TrimLeftFunc(response, func(r rune) bool {
		switch {
		case left > 0 && !unicode.IsSpace(r):
			left -= utf8.RuneLen(r)
		case left > 0:
		case space > 0 && unicode.IsSpace(r):
			space -= utf8.RuneLen(r)
		default:
			return false
		}
		return true
	})
	start := said{}
	start.hash.SetSeed(s.hash.Seed())
	start.add(response[:len(response)-len(rest)])
	*s = said{}
	if start.hash.Sum64() != sum || start.size > 0 && blank(rest) {
		return ""
	}
	return rest
}
