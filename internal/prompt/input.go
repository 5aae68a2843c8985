package prompt

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// A Source is where a message came from.
type Source int

// The sources of a message.
const (
	// Nowhere is for a run without a message.
	Nowhere Source = iota
	FromArgument
	// FromData is a message from a file or stdin, which must not show in ps.
	FromData
	// FromPlainStdin is a message that agy would have read from stdin by itself. If it
	// needs no change, it goes back there.
	FromPlainStdin
)

// An Input is what the caller gives for one turn. It may come from pipes, so it
// is read once, and then prepared as often as need be.
type Input struct {
	Source  Source
	Message string
	// Literal says that Message is no command, whatever its first word.
	Literal bool
	// Event is the line of stream input that holds the message, or nil.
	Event *agy.Input
	// Chat is the request of --messages, or nil. ChatName stands for it in errors.
	Chat     *openai.Request
	ChatName string
	// Images returns the ImageCount pictures of --image.
	Images     func() ([]Image, error)
	ImageCount int
	// ImagesLeftOut says that the message came with pictures which the model is not given.
	ImagesLeftOut bool
	// System, if not nil, returns the text of --system-file.
	System func() (string, error)
}

// HasImages reports whether --image or any message of the chat has a picture.
func (in Input) HasImages() bool {
	return in.ImageCount > 0 || (in.Chat != nil && slices.ContainsFunc(in.Chat.Messages, func(m openai.Message) bool { return len(m.Images) > 0 }))
}

// Option names the flag of the wrapper's that supplies the prompt, or returns "".
func Option(s *settings.Settings) string {
	switch {
	case s.PromptFile != "":
		return "--prompt-file"
	case s.Messages != "":
		return "--messages"
	case s.Stdin:
		return "--stdin"
	}
	return ""
}

// Read returns the input of a one-shot run.
func Read(c Caller, notes *note.List) (Input, error) {
	if c.Question != nil {
		return c.readQuestion(notes)
	}
	s := c.Settings
	_, interactive := c.Args.Lookup("prompt-interactive")
	if interactive && Option(s) != "" {
		return Input{}, fmt.Errorf("%s is for a one-shot run; remove -i", Option(s))
	}
	in, err := c.readMessage(notes)
	if err != nil {
		return Input{}, err
	}
	if s.SystemFile != "" {
		in.System = sync.OnceValues(func() (string, error) { return readSystemFile(s.SystemFile) })
	}
	if s.Messages != "" {
		stdinIsSpent := in.Source == FromData && (s.PromptFile == "" || s.PromptFile == "-" || s.Stdin)
		if s.Messages == "-" && stdinIsSpent {
			return Input{}, errors.New("stdin cannot hold both the messages and the prompt; put one of them in a file")
		}
		in.Chat, in.ChatName, err = readChat(s.Messages, c.Stdin)
		if err != nil {
			return Input{}, err
		}
		if len(in.Chat.Unread) > 0 {
			notes.Warnf("%s: agy has no place for these, so they have no effect: %s", in.ChatName, strings.Join(in.Chat.Unread, ", "))
		}
	}
	in.Images = sync.OnceValues(func() ([]Image, error) { return readImages(s.Images) })
	in.ImageCount = len(s.Images)
	return in, nil
}

// ReadStanding returns the input that all the turns of a stream share.
func ReadStanding(s *settings.Settings) (Input, error) {
	if s.SystemFile == "" {
		return Input{}, nil
	}
	system, err := readSystemFile(s.SystemFile)
	return Input{System: func() (string, error) { return system, nil }}, err
}

func (c Caller) readMessage(notes *note.List) (Input, error) {
	s := c.Settings
	message, inArgument := c.Args.Lookup("print")
	if s.PromptFile != "" && message != "" {
		return Input{}, errors.New("there are two prompts, -p and --prompt-file; give one, or join a file to -p with --stdin")
	}
	var in Input
	switch {
	case message == "-" && c.AsAgy && !s.Stdin:
		return c.readDash(notes)
	case message == "-", s.PromptFile == "-", s.Stdin && message == "" && s.PromptFile == "":
		return c.readAll("it was asked for", notes)
	case s.PromptFile != "":
		fromFile, err := FromFile(s.PromptFile, notes)
		if err != nil {
			return in, err
		}
		in = Input{Source: FromData, Message: fromFile}
	case inArgument:
		in = Input{Source: FromArgument, Message: message}
	case s.Messages != "":
	case s.SystemFile != "" || s.Instructions != "" || len(s.Images) > 0:
		return c.readAll("instructions or images must go before it", notes)
	default:
		return c.readPlain(notes)
	}
	if !s.Stdin {
		return c.withUnasked(in, notes)
	}
	more, err := FromStdin(c.Stdin, notes)
	return joined(in.Message, more), err
}

func readChat(path string, stdin io.Reader) (request *openai.Request, name string, err error) {
	var body string
	if path == "-" {
		name = "stdin"
		body, err = readStdin(stdin, openai.MaxBytes)
	} else {
		name = path
		body, err = text.ReadFile(path, openai.MaxBytes)
	}
	if err != nil {
		return nil, "", err
	}
	request, err = openai.Parse(body)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	return request, name, nil
}

func readStdin(stdin io.Reader, limit int64) (string, error) {
	data, err := safefile.ReadAll(stdin, "stdin", limit)
	if err != nil {
		return "", err
	}
	return decode(data, "stdin")
}
