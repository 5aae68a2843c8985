package prompt

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stdin"
	"agy-wrap/internal/text"
)

// A Question is the prompt of the ask command.
type Question struct {
	// Preset is a profile's prompt, which comes before the Words of the command line.
	Preset, Words string
	// System is added to the instructions.
	System string
	// Files are the paths of text files and images. "-" is stdin.
	Files []string
	// Check, if not nil, returns an error for an answer that will not do.
	Check func(answer string) error
}

// readQuestion is [Read] for c.Question.
func (c Caller) readQuestion(notes *note.List) (Input, error) {
	q, s := c.Question, c.Settings
	given, err := c.composeQuestion(notes)
	if err != nil {
		return Input{}, err
	}

	// The flags that do not bring the message are read as for any run. That read
	// must not find a stdin to refuse, so it gets one that cannot be looked at.
	others := s.Clone()
	settings.PromptFile.Set(others, "")
	settings.Stdin.Set(others, false)
	in, err := Read(Caller{Settings: others, Args: c.Args, Stdin: struct{ io.Reader }{c.Stdin}}, notes)
	if err != nil {
		return Input{}, err
	}
	in.Source, in.Message, in.Literal = FromData, given.message, true
	if given.message == q.Words {
		in.Source = FromArgument
	}
	byFlag, fromFile := in.Images, in.System
	in.ImageCount += len(given.images)
	in.Images = func() ([]Image, error) {
		images, err := byFlag()
		return slices.Concat(given.images, images), err
	}
	if q.System != "" {
		in.System = func() (string, error) {
			if fromFile == nil {
				return q.System, nil
			}
			standing, err := fromFile()
			return joined(standing, q.System).Message, err
		}
	}
	return in, nil
}

// A composed is a question's message and images.
type composed struct {
	message string
	images  []Image
}

func (m *composed) add(part string) { m.message = joined(m.message, part).Message }

// composeQuestion joins the words, the prompt file, the files and stdin, in that order.
func (c Caller) composeQuestion(notes *note.List) (composed, error) {
	q, s := c.Question, c.Settings
	m := composed{message: joined(q.Preset, q.Words).Message}
	if settings.PromptFile.In(s) != "" && settings.PromptFile.In(s) != "-" {
		part, err := promptFromFile(settings.PromptFile.In(s), notes)
		if err != nil {
			return m, err
		}
		m.add(part)
	}
	for _, path := range q.Files {
		if err := m.attach(path, c.Stdin); err != nil {
			return m, err
		}
	}
	piped, err := c.pipedText(notes)
	if err != nil {
		return m, err
	}
	m.add(piped)
	if blank(m.message) && settings.Messages.In(s) == "" {
		return m, errors.New("there is nothing to ask; give some words, as in agy-wrap ask 'Why is the sky blue?'")
	}
	return m, nil
}

// attach adds a text file to the message, or an image to the images.
func (m *composed) attach(path string, input io.Reader) error {
	data, path, err := readSource(path, input, maxSourceBytes)
	if err != nil {
		return fileError(path, err)
	}
	kind, _, _ := strings.Cut(http.DetectContentType(data), ";")
	content, notText := text.Decode(data)
	switch {
	case notText == nil && kind != "application/pdf":
		m.add(forReview(fenced(path, content)))
	case strings.HasPrefix(kind, "image/"):
		image, err := newImage(data, path)
		if err != nil {
			return err
		}
		m.images = append(m.images, image)
		m.add(fmt.Sprintf("File %q is attached as an image.", path))
	case strings.HasPrefix(kind, "text/"):
		return fmt.Errorf("%s %w", path, notText)
	default:
		return fmt.Errorf("%s holds %s; -f takes UTF-8 text, and PNG, JPEG, GIF and WebP images", path, kind)
	}
	if len(m.message) > maxSourceBytes || len(m.images) > MaxImages {
		return fmt.Errorf("%s is one file too many; a question takes %d images and %d bytes of text", path, MaxImages, maxSourceBytes)
	}
	return nil
}

// fenced returns content under its name, in a fence that nothing in it can close.
func fenced(name, content string) string {
	if content != "" && !strings.HasSuffix(content, "\n") {
		content += "\n"
	}
	fence := text.Fence(content)
	return fmt.Sprintf("File %q:\n%s\n%s%[2]s", name, fence, content)
}

// pipedText returns what stdin adds to a question.
func (c Caller) pipedText(notes *note.List) (string, error) {
	s := c.Settings
	asked := settings.Stdin.In(s) || settings.PromptFile.In(s) == "-"
	isStdin := func(path string) bool { return path == "-" || path == "/dev/stdin" }
	taken := c.stdinIsNamed() || settings.Messages.In(s) == "-" || slices.ContainsFunc(c.Question.Files, isStdin)
	switch {
	case asked && taken:
		return "", errors.New("stdin cannot be both a file and a part of the question; remove one of its uses")
	case settings.PromptFile.In(s) == "-":
		return promptFromStdin(c.Stdin, notes)
	case asked:
		piped, err := promptFromStdin(c.Stdin, notes)
		return forReview(piped), err
	case taken || settings.Stdin.Given(s):
		return "", nil
	}
	if settings.DryRun.In(s) != "off" && stdin.Await(c.Stdin, FirstByteWait) == stdin.Silent {
		notes.Warnf("stdin stayed silent for %s, so this plan lacks the text that a run would wait for", FirstByteWait)
		return "", nil
	}
	piped, err := c.readPiped(notes)
	if piped != "" {
		notes.Change("append stdin to the question", "it is piped")
	}
	return forReview(piped), err
}
