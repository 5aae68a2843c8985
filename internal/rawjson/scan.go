package rawjson

import "fmt"

// MaxItems is the most members and elements that one decoded text may have.
const MaxItems = 2_000_000

// A Scanner follows JSON text a byte at a time. It builds nothing and checks no
// syntax, so it can measure a text before a parser is trusted with it.
type Scanner struct {
	// Depth is the number of open objects and arrays.
	Depth int
	// Items counts members and elements. An empty array counts as one.
	Items int

	inString, escaped bool
	previous          byte
}

// InString reports whether the bytes so far leave a string open.
func (s *Scanner) InString() bool { return s.inString }

// Step takes the next byte.
func (s *Scanner) Step(c byte) {
	switch {
	case s.escaped:
		s.escaped = false
	case s.inString:
		s.inString, s.escaped = c != '"', c == '\\'
	case c != ' ' && c != '\t' && c != '\r' && c != '\n':
		s.stepOutside(c)
	}
}

func (s *Scanner) stepOutside(c byte) {
	firstMember := s.previous == '{' && c != '}'
	if firstMember || c == '[' || c == ',' {
		s.Items++
	}
	s.previous = c
	switch c {
	case '"':
		s.inString = true
	case '{', '[':
		s.Depth++
	case '}', ']':
		s.Depth--
	}
}

// NestsWithin reports whether JSON nests at most limit deep.
func NestsWithin(data []byte, limit int) bool {
	var s Scanner
	for _, c := range data {
		s.Step(c)
		if s.Depth > limit {
			return false
		}
	}
	return true
}

// CheckItems refuses JSON with more than [MaxItems]; a short text is not read. A
// limit on bytes is not enough: "{}," can decode to a struct of a hundred.
func CheckItems(data []byte) error {
	if len(data) < 2*MaxItems {
		return nil
	}
	var s Scanner
	for _, c := range data {
		s.Step(c)
		if s.Items > MaxItems {
			return fmt.Errorf("its JSON has more than the limit of %d values", MaxItems)
		}
	}
	return nil
}
