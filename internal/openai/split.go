package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
)

const (
	openTag      = "<tool_call>"
	closeTag     = "</tool_call>"
	maxCallBytes = 16 << 20
)

// A Splitter parts a model's reply into text and tool calls while it streams.
// How the reply is cut into deltas makes no difference.
//
// A tag is a call only if it begins a line or follows a finished sentence, has JSON
// behind it that names one of Tools, and has nothing but other calls after it on its
// line. In Markdown code or a quotation it is text.
type Splitter struct {
	Tools []Tool
	// lenient takes every well-formed tag outside fences and code spans for a call,
	// and never fails. It is for comparing replies, whatever was offered at the time.
	lenient bool

	code markdown
	// closed holds the whole tags, each with the blanks after it, that wait for the
	// end of their line.
	closed [][]byte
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

// Feed takes a delta and returns what can be passed on.
func (s *Splitter) Feed(delta string) (text string, calls []Call) {
	for i := 0; i < len(delta) && s.err == nil; i++ {
		s.step(delta[i])
	}
	return s.drain()
}

// BreakOff forgets a call that is not whole, and returns how many bytes it had.
func (s *Splitter) BreakOff() int {
	size := len(s.held)
	if size > 0 {
		s.code = markdown{} // A call could begin there, so the next one can.
	}
	s.held, s.inCall, s.json = nil, false, rawjson.Scanner{}
	return size
}

// MayOpenCall reports whether a reply that starts like this may open with a call.
func MayOpenCall(start string) bool {
	start = strings.TrimSpace(start)
	return strings.HasPrefix(start, openTag) || strings.HasPrefix(openTag, start)
}

// Close returns what was held back, and an error if a call was unusable.
func (s *Splitter) Close() (text string, calls []Call, err error) {
	s.settle()
	switch {
	case s.err != nil:
	case s.inCall:
		// Models often stop just short of the closing tag.
		body := s.held[len(openTag):]
		if i := bytes.LastIndexByte(body, '<'); i >= 0 && strings.HasPrefix(closeTag, string(bytes.TrimSpace(body[i:]))) {
			body = body[:i]
		}
		if json.Valid(body) {
			s.finish(s.held, body)
		} else {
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
	afterCall := n == 0 && len(s.closed) > 0
	switch {
	case s.inCall:
		s.stepInCall(c)
	case n >= len(openTag) && (c == '{' || isSpace(c)):
		s.held = append(s.held, c)
		s.inCall = c == '{'
	case (0 < n && n < len(openTag) && c == openTag[n]) || (afterCall && c == '<'):
		s.held = append(s.held, c)
	case afterCall && c == '\n':
		s.settle()
		s.pass([]byte{c})
	case afterCall && isSpace(c):
		last := len(s.closed) - 1
		s.closed[last] = append(s.closed[last], c)
	default:
		s.release()
		mayOpen := c == '<' && (s.lenient || s.code.betweenSentences())
		inCode := s.code.step(c)
		if mayOpen && !inCode {
			s.held = append(s.held, c)
		} else {
			s.write(c)
		}
	}
}

func (s *Splitter) stepInCall(c byte) {
	s.held = append(s.held, c)
	s.json.Step(c)
	if !s.json.InString() && c == '>' && bytes.HasSuffix(s.held, []byte(closeTag)) {
		s.closed = append(s.closed, s.held)
		s.held, s.inCall, s.json = nil, false, rawjson.Scanner{}
		if s.lenient {
			s.settle()
		}
	} else if len(s.held) > maxCallBytes {
		s.err = fmt.Errorf("the model's tool call is over the limit of %d bytes", maxCallBytes)
	}
}

// settle takes the closed tags for calls.
func (s *Splitter) settle() {
	for _, tag := range s.closed {
		if s.err == nil {
			s.finish(tag, tag[len(openTag):bytes.LastIndex(tag, []byte(closeTag))])
		}
	}
	s.closed = nil
}

// release passes on what turned out not to be a call.
func (s *Splitter) release() {
	for _, tag := range s.closed {
		s.pass(tag)
	}
	s.pass(s.held)
	s.closed, s.held = nil, s.held[:0]
}

func (s *Splitter) pass(text []byte) {
	for _, c := range text {
		s.code.step(c)
		s.write(c)
	}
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

// finish makes a call, text or an error of a tag with this body.
func (s *Splitter) finish(tag, body []byte) {
	var wire wireCall
	err := json.Unmarshal(body, &wire)
	call := wire.call()
	named := err == nil && call.Name != ""
	offered := slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == call.Name })
	switch {
	case s.lenient && named:
		s.found, s.calls = append(s.found, call), true
	case s.lenient || (named && !offered):
		s.pass(tag)
	case err != nil:
		s.err = fmt.Errorf("the model wrote a tool call that is not valid JSON: %.200q", body)
	case !named:
		s.err = fmt.Errorf("the model wrote a tool call with no name: %.200q", body)
	// Nothing is repaired: beside an escape that JSON lacks, \b or \n may be meant as written.
	case call.Arguments[0] != '{' || !json.Valid([]byte(call.Arguments)):
		s.err = fmt.Errorf("the model wrote a tool call whose arguments are not a JSON object: %.200q", body)
	case call.Arguments == "{}" && hasStrayMember(body):
		s.err = fmt.Errorf(`the model wrote a tool call with its arguments outside "arguments": %.200q`, body)
	default:
		s.found, s.calls = append(s.found, call), true
	}
}

// hasStrayMember reports whether a call has a member with a value that [wireCall] drops.
func hasStrayMember(body []byte) bool {
	var wire struct{ Function json.RawMessage }
	_ = json.Unmarshal(body, &wire) // It has been decoded before.
	const known = "id type index name arguments function"
	return unreadMembers(body, known) != nil || unreadMembers(wire.Function, known) != nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
