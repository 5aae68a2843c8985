package dialect

import (
	"hash/maphash"
	"strings"
	"unicode"
	"unicode/utf8"
)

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
	if start.hash.Sum64() != sum || (start.size > 0 && strings.TrimSpace(rest) == "") {
		return ""
	}
	return rest
}
