package openai

import (
	"strings"
	"unicode/utf8"
)

// markdown follows fenced code, and within a line its code spans and its sentences.
type markdown struct {
	fence     byte // The character of the open fence, or 0.
	fenceSize int
	opening   bool // The open fence began on this line.
	closing   bool // So far this line is a closing fence.
	span      int  // The number of backticks that opened a code span.
	midLine   bool

	indent  int     // The columns of white space before the line's first character.
	tail    [4]byte // The line's last characters that are not white space.
	quoted  bool    // The line is part of a block quotation.
	inQuote bool    // The line has an open quotation mark.

	// A run of backticks or tildes counts once it has ended.
	run      byte
	runSize  int
	runFirst bool
}

// step takes the next byte and reports whether it stands in code.
func (m *markdown) step(c byte) bool {
	if m.runSize > 0 && c != m.run {
		m.endRun()
	}
	m.followLine(c)
	switch {
	case c == '\n':
		if m.closing {
			m.fence = 0
		}
		m.opening, m.closing, m.span, m.midLine = false, false, 0, false
	case c == '`' || c == '~':
		if m.runSize == 0 {
			m.run, m.runFirst = c, !m.midLine
		}
		m.runSize++
		m.midLine, m.closing = true, false
	case !isSpace(c):
		// A fence may follow the marker of a quotation or a list item.
		m.midLine = m.midLine || (m.fence != 0 && c != '>') || !strings.ContainsRune(">-*+.)0123456789", rune(c))
		m.closing = false
	}
	return m.fence != 0 || m.span > 0
}

func (m *markdown) followLine(c byte) {
	switch {
	case c == '\n':
		m.indent, m.tail, m.quoted, m.inQuote = 0, [4]byte{}, false, false
	case !isSpace(c):
		m.tail = [4]byte{m.tail[1], m.tail[2], m.tail[3], c}
		m.quoted = m.quoted || (c == '>' && !m.midLine)
		m.inQuote = m.inQuote != (c == '"')
	case m.tail[3] != 0:
	case c == '\t':
		m.indent += codeIndent
	case c == ' ':
		m.indent++
	}
}

// codeIndent is the number of columns from which a line is indented code.
const codeIndent = 4

// betweenSentences reports whether the next byte would begin a line or follow a
// finished sentence, outside quotations and indented code.
func (m *markdown) betweenSentences() bool {
	tail := string(m.tail[:])
	switch {
	case m.indent >= codeIndent || m.quoted || m.inQuote:
		return false
	case m.tail[3] == 0:
		return true
	case !m.midLine || strings.EqualFold(tail, "e.g.") || strings.EqualFold(tail, "i.e."): // As after the marker "1."
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(tail)
	return strings.ContainsRune(".!?…。！？", last)
}

func (m *markdown) endRun() {
	size := m.runSize
	m.runSize = 0
	switch {
	case m.opening && m.fence == '`' && m.run == '`' && size == m.fenceSize:
		m.fence = 0 // It was a span: no backtick follows an opening fence.
	case m.fence != 0:
		m.closing = m.runFirst && m.run == m.fence && size >= m.fenceSize
	case m.runFirst && size >= 3:
		m.fence, m.fenceSize, m.opening = m.run, size, true
	case m.run != '`':
	case m.span == 0:
		m.span = size
	case m.span == size:
		m.span = 0
	}
}
