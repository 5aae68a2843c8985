// Package prompt reads what the model is to be given, and fits it into one
// message of a size that agy will not cut.
package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// maxSourceBytes is far above what agy takes, for the sake of --oversize file.
const maxSourceBytes = 32 << 20

// errEmpty reads well after the name of a prompt's source.
var errEmpty = errors.New("is empty, so there is nothing to send")

// FromFile reads a prompt from a file.
func FromFile(path string, notes *note.List) (string, error) {
	data, err := safefile.Read(path, maxSourceBytes)
	if err != nil {
		return "", fileError(path, err)
	}
	return promptText(data, path, notes)
}

// FromStdin reads a prompt from standard input.
func FromStdin(stdin io.Reader, notes *note.List) (string, error) {
	data, err := safefile.ReadAll(stdin, "stdin", maxSourceBytes)
	if err != nil {
		return "", err
	}
	return promptText(data, "stdin", notes)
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

const notUTF8 = "%s has bytes that are not UTF-8; each is sent as U+FFFD, as agy would send it"

func decode(data []byte, name string) (string, error) {
	s, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	return s, nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot read %q: %w", path, pathErr.Err)
	}
	return err
}
