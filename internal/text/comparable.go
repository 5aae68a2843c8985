package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Comparable returns s in the form in which it is compared with text that agy has
// stored; both sides must go through it. agy takes the characters of Unicode
// category C out of a prompt, but for tabs and line ends, and turns invalid UTF-8
// into U+FFFD. Whether it stores the prompt before or after that is unknown, and
// Comparable gives the same result for both.
func Comparable(s string) string {
	first := strings.IndexFunc(s, func(r rune) bool { return r == utf8.RuneError || removed(r) })
	if first < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	b.WriteString(s[:first])
	var last rune
	for _, r := range s[first:] {
		// Decoders differ in how many U+FFFD they make of a run of invalid bytes.
		repeated := r == utf8.RuneError && last == r
		if !repeated && !removed(r) {
			b.WriteRune(r)
			last = r
		}
	}
	return b.String()
}

func removed(r rune) bool {
	if ' ' <= r && r <= '~' {
		return false
	}
	return unicode.Is(unicode.C, r) && !unicode.IsSpace(r)
}
