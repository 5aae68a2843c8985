package jsonc

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"agy-wrap/internal/text"
)

// MaxBytes limits a document. A source, as this file uses the word, is a
// document's path or else the document itself.
const MaxBytes = 4 << 20

// IsInline reports whether a source is JSON itself: whether it starts with a
// brace, after any comments.
func IsInline(source string) bool {
	p := parser{src: text.From([]byte(source))}
	p.skip()
	return p.peek() == '{'
}

// Load parses a source. The name stands for it in messages.
func Load(source string) (name string, doc *Doc, err error) {
	name, content := "inline JSON", source
	if !IsInline(source) {
		name = source
		content, err = text.ReadFile(source, MaxBytes)
		if err != nil {
			return "", nil, err
		}
	} else if len(source) > MaxBytes {
		return "", nil, fmt.Errorf("%s is larger than the limit of %d bytes", name, MaxBytes)
	}
	doc, err = Parse([]byte(content))
	if err != nil {
		return "", nil, fmt.Errorf("%s: %w", name, err)
	}
	return name, doc, nil
}

// Lasting returns a source in a form that another process can read again, from
// another folder: a file's absolute path, or the contents of a pipe.
func Lasting(source string) (string, error) {
	if IsInline(source) {
		return source, nil
	}
	info, err := os.Stat(source)
	if err != nil {
		return "", err
	}
	ownDescriptor := source == "/dev/stdin" || strings.HasPrefix(source, "/dev/fd/") || strings.HasPrefix(source, "/proc/self/")
	switch {
	case ownDescriptor || !info.Mode().IsRegular():
		return drain(source)
	case filepath.IsAbs(source):
		return source, nil
	case runtime.GOOS == "windows":
		return filepath.Abs(source)
	}
	// Not filepath.Abs, whose cleaning sends ".." astray after a symbolic link.
	dir, err := os.Getwd()
	return dir + "/" + source, err
}

// drain returns a pipe's contents as an inline source.
func drain(pipe string) (string, error) {
	_, doc, err := Load(pipe)
	if err != nil {
		return "", err
	}
	if doc.Root == nil {
		return "{}", nil
	}
	return string(doc.Data), nil
}
