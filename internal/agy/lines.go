package agy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"runtime/debug"

	"agy-wrap/internal/rawjson"
)

// maxLine is the longest line that is parsed. A longer one passes in pieces.
const maxLine = 32 << 20

const eventStart = `{"event":`

// A Line is a line of agy's stream-json with its line end, or a piece of one that
// is too long.
type Line struct {
	Data []byte
	// Event is nil if the line is none.
	Event *Event
}

// Torn reports whether the line is an event that agy's death cut short.
func (l Line) Torn() bool {
	return l.Event == nil && len(l.Data) <= maxLine && bytes.HasPrefix(l.Data, []byte(eventStart)) && !bytes.HasSuffix(l.Data, []byte("\n"))
}

// Step returns the step that the line tells of, or nil.
func (l Line) Step() *Step {
	if l.Event == nil {
		return nil
	}
	return l.Event.Step
}

// Delta returns the piece of the answer that the line carries, or "".
func (l Line) Delta() string {
	step := l.Step()
	if step == nil || step.Type != AgentResponse {
		return ""
	}
	return step.Text
}

// ReadLines calls emit for each line of r, until r ends.
func ReadLines(r io.Reader, emit func(Line)) {
	reader := bufio.NewReaderSize(r, 64<<10)
	// The pieces are joined once: a slice that grew would leave several times its size behind.
	var pieces [][]byte
	size, tooLong := 0, false
	for {
		piece, err := reader.ReadSlice('\n')
		size += len(piece)
		partial := errors.Is(err, bufio.ErrBufferFull)
		if partial && !tooLong && size <= maxLine {
			pieces = append(pieces, bytes.Clone(piece))
			continue
		}
		data := bytes.Join(append(pieces, piece), nil)
		pieces, size = nil, 0
		releaseAfter(data)
		if tooLong || partial {
			emit(Line{Data: data})
			tooLong = partial
		} else if len(data) > 0 {
			parseLine(data, emit)
		}
		if err != nil && !partial {
			return
		}
	}
}

// releaseAfter gives back the memory that a step of reading a very long line has left.
// The collector would let the heap double first.
func releaseAfter(line []byte) {
	const veryLong = 8 << 20
	if len(line) > veryLong {
		debug.FreeOSMemory()
	}
}

func parseLine(data []byte, emit func(Line)) {
	// A browser that agy opens can print on the same line, before an event.
	start := 0
	if data[0] != '{' {
		start = max(bytes.Index(data, []byte(eventStart)), 0)
	}
	event := parseEvent(data[start:])
	releaseAfter(data)
	noise := data[:start:start]
	if event != nil && len(bytes.TrimSpace(noise)) > 0 {
		emit(Line{Data: append(noise, '\n')})
		data = data[start:]
	}
	emit(Line{data, event})
}

// parseEvent returns nil if data is no event.
func parseEvent(data []byte) *Event {
	if rawjson.CheckItems(data) != nil {
		return nil
	}
	var e Event
	err := json.Unmarshal(data, &e)
	// A field of an unexpected type leaves the others usable.
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	if (err != nil && !mistyped) || e.Event == "" {
		return nil
	}
	return &e
}
