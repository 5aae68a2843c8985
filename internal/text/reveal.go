package text

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Reveal returns s with the characters that agy removes spelled as escapes, such as
// \u202e, and the first of those escapes. Those that are part of ordinary writing stay.
func Reveal(s string) (shown, first string) {
	var b strings.Builder
	copied, flagEnd := 0, 0
	for i, r := range s {
		if r == blackFlag {
			flagEnd = i + flagLength(s[i:])
		}
		end := i + utf8.RuneLen(r)
		if !removed(r) || i < flagEnd || (i == 0 && r == '\ufeff') {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(s[:i])
		after, _ := utf8.DecodeRuneInString(s[end:])
		if ordinary(before, r, after) {
			continue
		}
		escape := strings.Trim(strconv.QuoteRuneToASCII(r), "'")
		b.WriteString(s[copied:i])
		b.WriteString(escape)
		copied, first = end, cmp.Or(first, escape)
	}
	if first == "" {
		return s, ""
	}
	return b.String() + s[copied:], first
}

// ordinary reports whether some script or emoji needs r between these neighbours.
func ordinary(before, r, after rune) bool {
	switch r {
	case '\u200c', '\u200d': // The non-joiner and the joiner.
		return joins(before) || (r == '\u200d' && isEmoji(before) && isEmoji(after))
	case '\u200e', '\u200f', '\u061c': // Marks, which unlike overrides reorder no letters.
		return rightToLeft(before) || rightToLeft(after)
	case '\u200b': // It parts the words of scripts that have no spaces.
		return unspaced(before) && unspaced(after)
	case '\u180e':
		return unicode.Is(unicode.Mongolian, before)
	}
	return unicode.Is(unicode.Prepended_Concatenation_Mark, r) // These are visible.
}

func joins(r rune) bool {
	const firstIndic, lastIndic = '\u0900', '\u0dff'                                  // Devanagari to Sinhala.
	return (firstIndic <= r && r <= lastIndic) || ('\u064b' <= r && r <= '\u0655') || // Arabic's vowel signs are of no script.
		unicode.In(r, unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Myanmar, unicode.Khmer)
}

func rightToLeft(r rune) bool {
	return !removed(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

func unspaced(r rune) bool {
	return unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// isEmoji includes skin tones, arrows and the selector that makes a symbol an emoji.
func isEmoji(r rune) bool {
	return r == '\ufe0f' || ('\u2190' <= r && r <= '\u2bff') || ('\U0001f000' <= r && r <= '\U0001faff')
}

const blackFlag = '\U0001f3f4'

// flagLength returns the length of the region's flag that opens s, such as Scotland's, or
// 0. It is spelled in tag characters, and more of those than a region's code are a hidden text.
func flagLength(s string) int {
	const tagBytes, longestCode, cancelTag = 4, 7, "\U000e007f"
	code := s[utf8.RuneLen(blackFlag):]
	rest := strings.TrimLeftFunc(code, func(r rune) bool { return '\U000e0030' <= r && r <= '\U000e007a' })
	if len(code)-len(rest) > longestCode*tagBytes || !strings.HasPrefix(rest, cancelTag) {
		return 0
	}
	return len(s) - len(rest) + len(cancelTag)
}
