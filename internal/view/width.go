package view

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// ruler does not go by the locale, under which bars and ellipses may count double.
func ruler() *runewidth.Condition { return &runewidth.Condition{StrictEmojiNeutral: true} }

// Width returns the columns that s takes.
func Width(s string) int { return ruler().StringWidth(s) }

// Clip returns s cut to n columns, with an ellipsis in place of its end.
func Clip(s string, n int) string {
	if n < 1 {
		return ""
	}
	return ruler().Truncate(s, n, "…")
}

// ClipStart is [Clip] for text whose end matters most, such as a path.
func ClipStart(s string, n int) string {
	if n < 1 {
		return ""
	}
	return ruler().TruncatePrefix(s, n, "…")
}

// Fit clips a line to the screen, of which used columns are taken.
func (s Screen) Fit(line string, used int) string {
	if s.Width == 0 {
		return line
	}
	return Clip(line, s.Width-used)
}

// Wrap is [Screen.Fit] for figures, which clipping would change: it breaks the
// line between words.
func (s Screen) Wrap(line string, used int) (lines []string) {
	for word := range strings.SplitSeq(line, " ") {
		if last := len(lines) - 1; last >= 0 && (s.Width == 0 || Width(lines[last])+1+Width(word) <= s.Width-used) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
