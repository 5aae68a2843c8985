// Package prompt reads what the model is to be given, and fits it into one
// message of a size that agy will not cut.
package prompt

import (
	"errors"
	"fmt"
	"io"
	"io/fs"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// maxSourceBytes is far above what agy takes, for the sake of --oversize file.
const maxSourceBytes = 32 << 20

// FromFile reads a prompt from a file.
func FromFile(path string) (string, error) {
	data, err := safefile.Read(path, maxSourceBytes)
	if err != nil {
		return "", fileError(path, err)
	}
	s, err := decode(data, path)
	if err != nil {
		return "", err
	}
	return nonEmpty(s, path)
}

// FromStdin reads a prompt from standard input.
func FromStdin(stdin io.Reader) (string, error) {
	s, err := readStdin(stdin, maxSourceBytes)
	if err != nil {
		return "", err
	}
	return nonEmpty(s, "stdin")
}

func nonEmpty(s, name string) (string, error) {
	if blank(s) {
		return "", fmt.Errorf("%s is empty, so there is nothing to send", name)
	}
	return s, nil
}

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
