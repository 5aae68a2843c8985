package prompt

import (
	"errors"
	"fmt"
	"io"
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
	// LeftOnStdin is a message that agy will read itself, or none.
	LeftOnStdin Source = iota
	FromArgument
	// FromData is a message from a file or stdin, which must not show in ps.
	FromData
)

// An Input is what the caller gives for one turn. It may come from pipes, so it
// is read once, and then prepared as often as need be.
type Input struct {
	Source  Source
	Message string
	// Chat is the request of --messages, or nil. ChatName stands for it in errors.
	Chat     *openai.Request
	ChatName string
	// Images returns the ImageCount pictures of --image.
	Images     func() ([]Image, error)
	ImageCount int
	// System, if not nil, returns the text of --system-file.
	System func() (string, error)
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
func Read(s *settings.Settings, args *agy.Args, stdin io.Reader, notes *note.List) (Input, error) {
	_, interactive := args.Lookup("prompt-interactive")
	if interactive && Option(s) != "" {
		return Input{}, fmt.Errorf("%s is for a one-shot run; remove -i", Option(s))
	}
	in, err := readMessage(s, args, stdin, notes)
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
		in.Chat, in.ChatName, err = readChat(s.Messages, stdin)
		if err != nil {
			return Input{}, err
		}
	}
	in.Images = sync.OnceValues(func() ([]Image, error) { return readImages(s.Images) })
	in.ImageCount = len(s.Images)
	return in, nil
}

func readMessage(s *settings.Settings, args *agy.Args, stdin io.Reader, notes *note.List) (Input, error) {
	message, inArgument := args.Lookup("print")
	if s.PromptFile != "" && message != "" {
		return Input{}, errors.New("there are two prompts, -p and --prompt-file; give one, or join a file to -p with --stdin")
	}
	var in Input
	switch {
	case message == "-", s.PromptFile == "-", s.Stdin && message == "" && s.PromptFile == "":
		return in.WithStdin(stdin, "it was asked for", notes)
	case s.PromptFile != "":
		fromFile, err := FromFile(s.PromptFile)
		if err != nil {
			return in, err
		}
		in = Input{Source: FromData, Message: fromFile}
	case inArgument:
		in = Input{Source: FromArgument, Message: message}
	case s.Messages != "":
	case s.SystemFile != "" || s.Instructions != "" || len(s.Images) > 0:
		return in.WithStdin(stdin, "instructions or images must go before it", notes)
	case s.Retries > 0:
		return in.WithStdin(stdin, "a retry must send it again", notes)
	}
	if !s.Stdin {
		return in, nil
	}
	more, err := FromStdin(stdin)
	return Input{Source: FromData, Message: strings.TrimRight(in.Message, "\n") + "\n\n" + more}, err
}

// WithStdin returns in with stdin as its message.
func (in Input) WithStdin(stdin io.Reader, why string, notes *note.List) (Input, error) {
	message, err := FromStdin(stdin)
	in.Source, in.Message = FromData, message
	notes.Change("read the prompt from stdin", why)
	return in, err
}

// Unread reports whether the message is still on stdin.
func (in Input) Unread() bool { return in.Source == LeftOnStdin && in.Chat == nil }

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
