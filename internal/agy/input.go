package agy

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// An Input is a line of stream input.
type Input struct {
	// Data is the line, with a line end.
	Data []byte
	// Message is the text of a user event, and "" for any other event.
	Message string
	// Err says why agy would end at this line.
	Err error
}

// IsTurn reports whether the line is owed a result.
func (in Input) IsTurn() bool { return in.Message != "" || in.Err != nil }

// With returns a user event with another message. Its other fields stay.
func (in Input) With(message string) []byte {
	if message == in.Message {
		return in.Data
	}
	event := rawjson.ParseObject(in.Data)
	return append(event.With("message", event.Object("message").With("content", message)).JSON(), '\n')
}

// ReadInput calls emit for each line of r that is not blank, until r ends.
func ReadInput(r io.Reader, emit func(Input)) {
	reader := bufio.NewReaderSize(text.NewReader(r), 64<<10)
	var line []byte
	for {
		piece, err := reader.ReadSlice('\n')
		if len(line) <= maxLine {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		switch {
		case len(line) > maxLine:
			emit(Input{Err: fmt.Errorf("a line of stream input is longer than the limit of %d MiB", maxLine>>20)})
		case len(bytes.TrimSpace(line)) > 0:
			emit(parseInput(append(bytes.TrimSpace(line), '\n')))
		}
		if err != nil {
			return
		}
		line = nil
	}
}

func parseInput(line []byte) Input {
	message, err := userMessage(line)
	if err != nil {
		err = fmt.Errorf("a line of stream input %w", err)
	}
	return Input{Data: line, Message: message, Err: err}
}

// userMessage returns "" and no error for an event of another kind.
func userMessage(line []byte) (string, error) {
	if err := rawjson.CheckItems(line); err != nil {
		return "", fmt.Errorf("is too large: %w", err)
	}
	var event struct{ Event string }
	err := json.Unmarshal(line, &event)
	switch {
	case err != nil:
		return "", fmt.Errorf("is no JSON event: %w", err)
	case event.Event == "":
		return "", errors.New(`lacks the field "event"`)
	case event.Event == "control_request":
		return "", errors.New("is a control_request, which agy does not take")
	case event.Event != "user":
		return "", nil
	}
	message, err := contentText(rawjson.ParseObject(line).Object("message").Get("content"))
	if err == nil && strings.TrimSpace(message) == "" {
		return "", errors.New("has no text in message.content")
	}
	return message, err
}

func contentText(content json.RawMessage) (string, error) {
	if !bytes.HasPrefix(content, []byte("[")) {
		return rawjson.Text(content), nil
	}
	var blocks []struct{ Type, Text string }
	if err := json.Unmarshal(content, &blocks); err != nil {
		return "", fmt.Errorf("has content that is no list of text blocks: %w", err)
	}
	var texts []string
	for _, block := range blocks {
		if block.Type != "text" {
			return "", fmt.Errorf("has a content block of the type %.40q, but agy takes only text", block.Type)
		}
		texts = append(texts, block.Text)
	}
	return strings.Join(texts, "\n"), nil
}
