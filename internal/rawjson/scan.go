package rawjson

import (
	"cmp"
	"fmt"
)

// MaxItems is the most members and elements that one decoded text may have.
const MaxItems = 2_000_000

// A Scanner follows JSON text a byte at a time. It builds nothing and checks no
// syntax, so it can measure a text before a parser is trusted with it.
type Scanner struct {
	// Comments makes it pass over // and /* */ comments.
	Comments bool

	// Depth is the number of open objects and arrays.
	Depth int
	// Items counts members and elements. An empty array counts as one.
	Items int
	// First is the first byte outside white space and comments, or 0.
	First byte

	state    scanState
	previous byte
}

type scanState uint8

const (
	outside scanState = iota
	inString
	afterBackslash
	afterSlash
	inLineComment
	inBlockComment
	afterStar
)

// InString reports whether the bytes so far leave a string open.
func (s *Scanner) InString() bool { return s.state == inString || s.state == afterBackslash }

// Step takes the next byte.
func (s *Scanner) Step(c byte) {
	if s.state == afterSlash && c != '/' && c != '*' {
		s.state, s.First = outside, cmp.Or(s.First, '/') // The slash began no comment.
	}
	if s.state == outside {
		s.stepOutside(c)
	} else {
		s.state = s.state.after(c)
	}
}

func (s *Scanner) stepOutside(c byte) {
	if c == ' ' || c == '\t' || c == '\r' || c == '\n' {
		return
	}
	if c == '/' && s.Comments {
		s.state = afterSlash
		return
	}
	if s.First == 0 {
		s.First = c
	}
	firstMember := s.previous == '{' && c != '}'
	if firstMember || c == '[' || c == ',' {
		s.Items++
	}
	s.previous = c
	switch c {
	case '"':
		s.state = inString
	case '{', '[':
		s.Depth++
	case '}', ']':
		s.Depth--
	}
}

// after returns the state that follows c within a string or a comment.
func (state scanState) after(c byte) scanState {
	switch {
	case state == inString && c == '\\':
		return afterBackslash
	case state == afterBackslash:
		return inString
	case state == afterSlash && c == '/':
		return inLineComment
	case state == afterSlash && c == '*':
		return inBlockComment
	case state == inString && c == '"', state == inLineComment && c == '\n', state == afterStar && c == '/':
		return outside
	case state == inBlockComment && c == '*':
		return afterStar
	case state == afterStar && c != '*':
		return inBlockComment
	}
	return state
}

// TooDeep scans data, and returns the offset at which it first nests deeper than
// limit, or -1.
func (s *Scanner) TooDeep(data []byte, limit int) int {
	for i, c := range data {
		s.Step(c)
		if s.Depth > limit {
			return i
		}
	}
	return -1
}

// NestsWithin reports whether plain JSON nests at most limit deep.
func NestsWithin(data []byte, limit int) bool { return new(Scanner).TooDeep(data, limit) < 0 }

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
