package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/rawjson"
)

const (
	openTag      = "<tool_call>"
	closeTag     = "</tool_call>"
	maxCallBytes = 16 << 20
)

// A Splitter parts a model's reply into text and tool calls while it streams.
// How the reply is cut into deltas makes no difference. Tags in Markdown code,
// or with no JSON behind them, are text. The zero value is ready to use.
type Splitter struct {
	code markdown
	// held is what may become a tag, or the call so far with its tag.
	held   []byte
	inCall bool
	json   rawjson.Scanner
	// blank is white space that is text only if more text follows.
	blank        []byte
	spoke, calls bool

	text  []byte
	found []Call
	err   error
}

// CheckCalls fails if a whole reply has a tool call that cannot be used.
func CheckCalls(reply string) error {
	var s Splitter
	s.Feed(reply)
	_, _, err := s.Close()
	return err
}

// Feed takes a delta and returns what can be passed on.
func (s *Splitter) Feed(delta string) (text string, calls []Call) {
	for i := 0; i < len(delta) && s.err == nil; i++ {
		s.step(delta[i])
	}
	return s.drain()
}

// Close returns what was held back, and an error if a call was unusable.
func (s *Splitter) Close() (text string, calls []Call, err error) {
	switch {
	case s.err != nil:
	case s.inCall:
		// Models often stop just short of the closing tag.
		body := s.held[len(openTag):]
		if i := bytes.LastIndexByte(body, '<'); i >= 0 && strings.HasPrefix(closeTag, string(bytes.TrimSpace(body[i:]))) {
			body = body[:i]
		}
		s.finish(body)
		if s.err != nil {
			s.err = errors.New("the model's reply ends in the middle of a tool call")
		}
	default:
		s.release()
	}
	if !s.calls {
		s.text = append(s.text, s.blank...)
	}
	s.blank = nil
	text, calls = s.drain()
	return text, calls, s.err
}

func (s *Splitter) drain() (string, []Call) {
	text, calls := string(s.text), s.found
	s.text, s.found = s.text[:0], nil
	return text, calls
}

func (s *Splitter) step(c byte) {
	n := len(s.held)
	switch {
	case s.inCall:
		s.held = append(s.held, c)
		s.json.Step(c)
		if !s.json.InString() && c == '>' && bytes.HasSuffix(s.held, []byte(closeTag)) {
			s.finish(s.held[len(openTag) : n+1-len(closeTag)])
		} else if n >= maxCallBytes {
			s.err = fmt.Errorf("the model's tool call is over the limit of %d bytes", maxCallBytes)
		}
	case n >= len(openTag) && (c == '{' || isSpace(c)):
		s.held, s.inCall = append(s.held, c), c == '{'
	case 0 < n && n < len(openTag) && c == openTag[n]:
		s.held = append(s.held, c)
	default:
		s.release()
		inCode := s.code.step(c)
		if !inCode && c == '<' {
			s.held = append(s.held, c)
		} else {
			s.write(c)
		}
	}
}

// release passes on what turned out not to be a call.
func (s *Splitter) release() {
	for i, c := range s.held {
		if i > 0 { // The first has been through step.
			s.code.step(c)
		}
		s.write(c)
	}
	s.held = s.held[:0]
}

func (s *Splitter) write(c byte) {
	if isSpace(c) {
		s.blank = append(s.blank, c)
		return
	}
	if s.spoke || !s.calls {
		s.text = append(s.text, s.blank...)
	}
	s.text, s.blank, s.spoke = append(s.text, c), s.blank[:0], true
}

func (s *Splitter) finish(body []byte) {
	var wire wireCall
	err := json.Unmarshal(body, &wire)
	call := wire.call()
	switch {
	case err != nil:
		s.err = fmt.Errorf("the model wrote a tool call that is not valid JSON: %.200q", body)
	case call.Name == "":
		s.err = fmt.Errorf("the model wrote a tool call with no name: %.200q", body)
	default:
		s.found, s.calls = append(s.found, call), true
	}
	s.held, s.inCall, s.json = s.held[:0], false, rawjson.Scanner{}
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// markdown follows fenced code, and code spans within a line.
type markdown struct {
	fence     byte // The character of the open fence, or 0.
	fenceSize int
	opening   bool // The open fence began on this line.
	closing   bool // So far this line is a closing fence.
	span      int  // The number of backticks that opened a code span.
	midLine   bool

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
