package markdown

import (
	"slices"
	"strings"
	"unicode"

	"agy-wrap/internal/view"
)

// A flow breaks a line into rows, at spaces and between Chinese or Japanese letters.
// A word that is wider than a row, such as a long URL, stays whole for the terminal to
// fold, so that it can still be opened and copied.
type flow struct {
	screen view.Screen
	emit   func(row string)
	// margin stands before this row and later before the others. They leave room columns.
	margin, later string
	room          int
	// style is that of the whole line.
	style view.Style

	// row has used columns. The spaces of gap stand between it and the unfinished word.
	row, gap, word  []span
	used, wordBytes int
	last            rune
	// broke says that a row has been emitted.
	broke bool
}

func (f *flow) add(spans []span) {
	for _, s := range spans {
		s.style = join(f.style, s.style)
		start := 0
		for i, r := range s.text {
			isSpace := r == ' ' || r == '\t'
			if isSpace || (isWideLetter(r) && !unicode.In(f.last, unicode.Ps, unicode.Pi)) {
				f.extend(s.text[start:i], s.style)
				f.place()
				start = i
			}
			if isSpace {
				if start++; len(f.gap) < f.room {
					f.gap = append(f.gap, span{" ", s.style})
				}
			}
			f.last = r
		}
		f.extend(s.text[start:], s.style)
	}
}

func (f *flow) extend(s string, style view.Style) {
	if s != "" {
		f.word, f.wordBytes = append(f.word, span{s, style}), f.wordBytes+len(s)
	}
}

// place ends the word.
func (f *flow) place() {
	if len(f.word) == 0 {
		return
	}
	width := widthOf(f.word)
	if f.used+len(f.gap)+width > f.room {
		if f.gap = nil; f.used > 0 {
			f.breakRow()
		}
	}
	f.row, f.used = append(append(f.row, f.gap...), f.word...), f.used+len(f.gap)+width
	f.gap, f.word, f.wordBytes = nil, nil, 0
}

func (f *flow) breakRow() {
	f.emit(strings.TrimRight(f.margin+paint(f.screen, f.row), " "))
	f.margin, f.row, f.used, f.broke = f.later, nil, 0, true
}

func (f *flow) end() {
	if f.place(); len(f.row) > 0 || !f.broke {
		f.breakRow()
	}
}

// copyTo returns a flow that goes on from f without changing it.
func (f flow) copyTo(emit func(string)) *flow {
	f.emit, f.row, f.gap, f.word = emit, slices.Clip(f.row), slices.Clip(f.gap), slices.Clip(f.word)
	return &f
}

func textOf(spans []span) string {
	var all strings.Builder
	for _, s := range spans {
		all.WriteString(s.text)
	}
	return all.String()
}

func widthOf(spans []span) int { return view.Width(textOf(spans)) }

func paint(screen view.Screen, spans []span) string {
	var row strings.Builder
	for len(spans) > 0 {
		n := 1
		for n < len(spans) && spans[n].style == spans[0].style {
			n++
		}
		row.WriteString(screen.Paint(spans[0].style, textOf(spans[:n])))
		spans = spans[n:]
	}
	return row.String()
}
