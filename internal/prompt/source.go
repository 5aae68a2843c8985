// Package prompt reads what the model is to be given, and fits it into one
// message of a size that agy will not cut.
package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// maxSourceBytes is far above what agy takes, for the sake of --oversize file.
const maxSourceBytes = 32 << 20

// errEmpty reads well after the name of a prompt's source.
var errEmpty = errors.New("is empty, so there is nothing to send")

// promptFromFile reads a prompt from a file.
func promptFromFile(path string, notes *note.List) (string, error) {
	data, err := safefile.Read(path, maxSourceBytes)
	if err != nil {
		return "", fileError(path, err)
	}
	return promptText(data, path, notes)
}

// promptFromStdin reads a prompt from standard input.
func promptFromStdin(stdin io.Reader, notes *note.List) (string, error) {
	data, err := safefile.ReadAll(stdin, "stdin", maxSourceBytes)
	if err != nil {
		return "", err
	}
	return promptText(data, "stdin", notes)
}

// readSource returns the bytes of a file, or of stdin for "-", and its name for messages.
func readSource(path string, stdin io.Reader, limit int64) (data []byte, name string, err error) {
	if path == "-" {
		data, err = safefile.ReadAll(stdin, "stdin", limit)
		return data, "stdin", err
	}
	data, err = safefile.Read(path, limit)
	return data, path, err
}

// promptText returns the prompt in data, unless that is empty or binary.
func promptText(data []byte, name string, notes *note.List) (string, error) {
	s, mended := text.Mend(data)
	if err := text.CheckNoNUL(s); err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	if blank(s) {
		return "", fmt.Errorf("%s %w", name, errEmpty)
	}
	if mended {
		notes.Warnf(notUTF8, name)
	}
	return s, nil
}

// forReview returns text that the model is to examine, with the characters that agy
// would remove unseen written out. The model is told, or it would take them for escapes
// that the author wrote.
func forReview(s string) string {
	shown, first := text.Reveal(s)
	if first == "" {
		return s
	}
	return joined(shown, "(The text above holds raw invisible characters. Each is shown as an escape; the first is "+first+".)").Message
}

const notUTF8 = "%s has bytes that are not UTF-8; each is sent as U+FFFD, as agy would send it"

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %q: %w", path, pathErr.Err)
	}
	return err
}
