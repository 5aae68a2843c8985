// Package text turns people's bytes into text, and text into something that
// fits a budget or is safe to show.
package text

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"agy-wrap/internal/safefile"
)

// From returns the text of bytes that are UTF-8, or UTF-16 with a byte order mark,
// without that mark. Line ends, and bytes that are not UTF-8, stay as they are.
func From(data []byte) string {
	decoded, _, _ := transform.Bytes(decoder(), data) // Neither decoder fails.
	return string(decoded)
}

// NewReader is [From] for a stream.
func NewReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return xunicode.BOMOverride(transform.Nop) }

// Decode is [From] for bytes that must be text. Its error reads well after the
// name of their file.
func Decode(data []byte) (string, error) {
	s := From(data)
	if err := CheckNoNUL(s); err != nil {
		return "", err
	}
	number := 0
	for line := range strings.Lines(s) {
		number++
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("is not UTF-8 on line %d; save it as UTF-8 text", number)
		}
	}
	return s, nil
}

// Mend is [From] for bytes that are to be sent whatever they are. Each byte that is
// not UTF-8 becomes U+FFFD, and mended reports whether there was one.
func Mend(data []byte) (s string, mended bool) {
	s = From(data)
	if utf8.ValidString(s) {
		return s, false
	}
	return string([]rune(s)), true
}

// CheckNoNUL refuses what is most likely no text. Its error reads well after the
// name of a file.
func CheckNoNUL(s string) error {
	if strings.Contains(s, "\x00") {
		return errors.New("holds NUL bytes, so it is binary or UTF-16 without a byte order mark; save it as UTF-8 text")
	}
	return nil
}

// ReadFile returns the decoded text of a file of at most limit bytes.
func ReadFile(path string, limit int64) (string, error) {
	data, err := safefile.Read(path, limit)
	if err != nil {
		return "", err
	}
	s, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s %w", path, err)
	}
	return s, nil
}

// Unix returns s with CRLF line ends as LF.
func Unix(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// Head returns the longest prefix of s that has at most n bytes and does not
// split a character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail is [Head] for the end of s.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	i := len(s) - max(n, 0)
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}

// First returns the first n characters of s.
func First(s string, n int) string {
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Last returns the last n characters of s.
func Last(s string, n int) string {
	i := len(s)
	for ; n > 0 && i > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:i])
		i -= size
	}
	return s[i:]
}

// Harmless returns s with whatever could steer a terminal spelled as an escape
// sequence. Newlines and tabs stay.
func Harmless(s string) string { return escape(s, "\n\t") }

// Line is [Harmless] for text that must stay on one line.
func Line(s string) string { return escape(s, "") }

func escape(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		invalid := r == utf8.RuneError && size == 1
		reorders := ('\u202a' <= r && r <= '\u202e') || ('\u2066' <= r && r <= '\u2069')
		if invalid || reorders || (unicode.IsControl(r) && !strings.ContainsRune(keep, r)) {
			quoted := strconv.QuoteToASCII(s[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// ShellQuote returns s as one word for a POSIX shell.
func ShellQuote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+:,./_-"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Fence returns a Markdown code fence that nothing in content can close.
func Fence(content string) string {
	longest, run := 2, 0
	for _, c := range []byte(content) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
