// Package markdown shows Markdown on a terminal as it streams.
//
// It writes only whole rows and takes none back, and it decides at places that the text
// itself sets. So the rows do not depend on how the text arrived, and each byte is
// parsed a bounded number of times. The price is that a line of the source stays a line,
// and that no line changes the meaning of an earlier one, except in a table. HTML, reference
// links, emphasis across lines, __bold__ and a table whose rows do not start with a pipe
// stay as they were written.
package markdown

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

const (
	// stride is how much of a line gathers before the next try at showing it.
	stride = 40
	// longestSpan is how far emphasis, code or a link is searched for its end.
	longestSpan = 800
	// longestPiece is the most that goldmark is given at once.
	longestPiece = 2000
)

// A Writer takes Markdown, in whole characters, and writes rows to a screen. Whatever
// in it could steer a terminal is spelt out. It does not check its writes.
type Writer struct {
	screen view.Screen
	parser *parsers

	// line is what has not been laid out of the current line, and next its size at the next try.
	line []byte
	next int
	// afterCR says that a carriage return is held back, since a line feed may follow.
	afterCR bool

	blocks
	// flow is the text of the current line, once that is known to be text.
	flow *flow
}

// New returns a Writer for a screen.
func New(screen view.Screen) *Writer {
	// Some terminals start a new row as soon as the last column is filled.
	screen.Width = max(cmp.Or(screen.Width, 80)-1, 1)
	return &Writer{screen: screen, parser: newParsers(), next: stride}
}

func (w *Writer) Write(p []byte) (int, error) {
	s := string(p)
	if w.afterCR {
		s = "\r" + s
	}
	s, w.afterCR = strings.CutSuffix(s, "\r")
	for _, r := range text.Harmless(text.Unix(s)) {
		if r == '\n' {
			w.endLine()
			continue
		}
		if len(w.line) >= w.next && mayCut(w.line, r) {
			w.advance()
		}
		w.line = utf8.AppendRune(w.line, r)
	}
	return len(p), nil
}

// mayCut reports whether a piece may end between line and r.
func mayCut(line []byte, r rune) bool {
	last, _ := utf8.DecodeLastRune(line)
	return (last == ' ' && r != ' ') || (isWideLetter(last) && isWideLetter(r)) || len(line) >= longestPiece-utf8.UTFMax
}

func isWideLetter(r rune) bool {
	return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// advance lays out the start of an unfinished line, unless its end could change that.
func (w *Writer) advance() {
	if w.flow == nil {
		start := w.classify(string(w.line))
		if !start.isText() || !strings.ContainsFunc(start.rest, unicode.IsLetter) {
			w.next = len(w.line) + stride
			if len(w.line) > longestSpan {
				w.next = math.MaxInt
			}
			return
		}
		w.beginText(start)
	}
	spans, open := w.inline(string(w.line))
	if open && len(w.line) < longestSpan {
		w.next = len(w.line) + stride
		return
	}
	w.flow.add(spans)
	w.line, w.next = w.line[:0], stride
}

func (w *Writer) endLine() {
	if w.flow == nil {
		w.block(w.classify(string(w.line)))
	}
	if w.flow != nil {
		spans, _ := w.inline(string(w.line))
		w.flow.add(spans)
		w.flow.end()
	}
	w.line, w.next, w.flow = w.line[:0], stride, nil
}

// Flush shows all that is held back. What follows starts a row, in the same list or code block.
func (w *Writer) Flush() {
	w.afterCR = false
	if len(w.line) > 0 || w.flow != nil {
		w.endLine()
	}
	w.endTable()
}

// End is Flush for the end of a document. Another may follow.
func (w *Writer) End() {
	w.Flush()
	w.blocks = blocks{}
}

// Pending returns the next row as it would be if the text ended here, or "". A row of
// code may be wider than the screen.
func (w *Writer) Pending() string {
	if len(w.table) > 0 || (w.flow == nil && len(w.line) == 0) || (w.flow != nil && w.flow.wordBytes > longestPiece) {
		return ""
	}
	var rows strings.Builder
	trial := *w
	trial.screen.Writer, trial.open = &rows, slices.Clone(w.open)
	trial.line = []byte(text.Head(string(w.line[:min(len(w.line), longestPiece+utf8.UTFMax)]), longestPiece))
	trial.gap, trial.wrote = false, false
	if w.flow != nil {
		trial.flow = w.flow.copyTo(trial.row)
	}
	trial.endLine()
	first, _, _ := strings.Cut(rows.String(), "\n")
	return first
}

func (w *Writer) row(s string) {
	w.wrote = true
	_, _ = io.WriteString(w.screen, s+"\n")
}
