package prompt

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/openai"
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
	Chat     *openai.ChatRequest
	ChatName string
	// Images returns the ImageCount pictures of --image.
	Images     func() ([]Image, error)
	ImageCount int
	// ImagesLeftOut says that the message came with pictures which the model is not given.
	ImagesLeftOut bool
	// System, if not nil, returns the text of --system-file.
	System func() (string, error)

	// mark is shared by the turns of a stream, and nil for any other input.
	mark *bookmark
}

// HasImages reports whether --image or any message of the chat has a picture.
func (in Input) HasImages() bool {
	return in.ImageCount > 0 || (in.Chat != nil && slices.ContainsFunc(in.Chat.Messages, func(m openai.Message) bool { return len(m.Images) > 0 }))
}

// Option names the flag of the wrapper's that supplies the prompt, or returns "".
func Option(s *settings.Settings) string {
	switch {
	case settings.PromptFile.In(s) != "":
		return "--prompt-file"
	case settings.Messages.In(s) != "":
		return "--messages"
	case settings.Stdin.In(s):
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
	if settings.SystemFile.In(s) != "" {
		in.System = sync.OnceValues(func() (string, error) { return readSystemFile(settings.SystemFile.In(s)) })
	}
	if settings.Messages.In(s) != "" {
		stdinIsSpent := in.Source == FromData && (settings.PromptFile.In(s) == "" || settings.PromptFile.In(s) == "-" || settings.Stdin.In(s))
		if settings.Messages.In(s) == "-" && stdinIsSpent {
			return Input{}, errors.New("stdin cannot hold both the messages and the prompt; put one of them in a file")
		}
		in.Chat, in.ChatName, err = readChat(settings.Messages.In(s), c.Stdin)
		if err != nil {
			return Input{}, err
		}
		if len(in.Chat.Unread) > 0 {
			notes.Warnf("%s: agy has no place for these, so they have no effect: %s", in.ChatName, strings.Join(in.Chat.Unread, ", "))
		}
	}
	in.Images = sync.OnceValues(func() ([]Image, error) { return readImages(settings.Images.In(s)) })
	in.ImageCount = len(settings.Images.In(s))
	return in, nil
}

// ReadStanding returns the input that all the turns of a stream share.
func ReadStanding(s *settings.Settings) (Input, error) {
	in := Input{mark: new(bookmark)}
	if settings.SystemFile.In(s) == "" {
		return in, nil
	}
	system, err := readSystemFile(settings.SystemFile.In(s))
	in.System = func() (string, error) { return system, nil }
	return in, err
}

func (c Caller) readMessage(notes *note.List) (Input, error) {
	s := c.Settings
	message, inArgument := c.Args.Lookup("print")
	if settings.PromptFile.In(s) != "" && message != "" {
		return Input{}, errors.New("there are two prompts, -p and --prompt-file; give one, or join a file to -p with --stdin")
	}
	var in Input
	switch {
	case message == "-" && c.AsAgy && !settings.Stdin.In(s):
		return c.readDash(notes)
	case message == "-", settings.PromptFile.In(s) == "-", settings.Stdin.In(s) && message == "" && settings.PromptFile.In(s) == "":
		return c.readAll("it was asked for", notes)
	case settings.PromptFile.In(s) != "":
		fromFile, err := promptFromFile(settings.PromptFile.In(s), notes)
		if err != nil {
			return in, err
		}
		in = Input{Source: FromData, Message: fromFile}
	case inArgument:
		in = Input{Source: FromArgument, Message: message}
	case settings.Messages.In(s) != "":
	case settings.SystemFile.In(s) != "" || settings.Instructions.In(s) != "" || len(settings.Images.In(s)) > 0:
		return c.readAll("instructions or images must go before it", notes)
	default:
		return c.readPlain(notes)
	}
	if !settings.Stdin.In(s) {
		return c.withUnasked(in, notes)
	}
	more, err := promptFromStdin(c.Stdin, notes)
	return joined(in.Message, forReview(more)), err
}

func readChat(path string, stdin io.Reader) (*openai.ChatRequest, string, error) {
	data, name, err := readSource(path, stdin, openai.MaxBytes)
	if err != nil {
		return nil, "", err
	}
	body, err := text.Decode(data)
	if err != nil {
		return nil, "", fmt.Errorf("%s %w", name, err)
	}
	request, err := openai.Parse(body)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	return request, name, nil
}
