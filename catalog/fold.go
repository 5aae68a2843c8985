package catalog

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"agy-wrap/internal/text"
)

// A pattern is a text to find whatever its case: folded, and with its accents
// both composed and apart, as macOS writes file names. It is also found without
// the characters that agy removes from a prompt.
type pattern struct {
	forms [][]byte
	// anchors has the [anchor] of each form.
	anchors [][]byte
}

func newPattern(s string) pattern {
	p := pattern{forms: formsOf(s)}
	if kept := text.Comparable(s); kept != s && strings.TrimSpace(kept) != "" {
		p.forms = append(p.forms, formsOf(kept)...)
	}
	slices.SortFunc(p.forms, bytes.Compare)
	p.forms = slices.CompactFunc(p.forms, bytes.Equal)
	for _, form := range p.forms {
		p.anchors = append(p.anchors, anchor(form))
	}
	return p
}

func formsOf(s string) [][]byte {
	return [][]byte{fold(nil, s), fold(nil, norm.NFC.String(s)), fold(nil, norm.NFD.String(s))}
}

// smallBits has the bit that makes an ASCII letter small, in each of eight bytes.
const smallBits = ones * 0x20

const ones, highBits = 0x0101010101010101, 0x8080808080808080

// anchor returns what a text has, but for smallBits, if it has this form and none of
// [foldsToASCII]: the form's longest run of ASCII and caseless characters.
func anchor(form []byte) (longest []byte) {
	for run := range bytes.FieldsFuncSeq(form, func(r rune) bool { return r >= utf8.RuneSelf && !caseless(r) }) {
		if len(run) > len(longest) {
			longest = run
		}
	}
	const most = 32 // More would only make a near match dear.
	return longest[:min(len(longest), most)]
}

// hasAnchor reports whether s has anchor, but for smallBits. It tries eight places at
// a time by the anchor's first and last byte.
func hasAnchor(s string, anchor []byte) bool {
	if len(anchor) == 0 {
		return true
	}
	end := len(anchor) - 1
	first, last := ones*uint64(anchor[0])|smallBits, ones*uint64(anchor[end])|smallBits
	for ; len(s) > end; s = s[min(8, len(s)):] {
		if len(s) >= end+8 {
			differs := ((word(s) | smallBits) ^ first) | ((word(s[end:]) | smallBits) ^ last)
			if (differs-ones)&^differs&highBits == 0 { // None of its bytes is 0.
				continue
			}
		}
		for at := range min(8, len(s)-end) {
			same := 0
			for same <= end && s[at+same]|0x20 == anchor[same]|0x20 {
				same++
			}
			if same > end {
				return true
			}
		}
	}
	return false
}

func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

// hasChar is [strings.Contains] that looks for a character's last byte, since its first
// is shared with many common ones.
func hasChar(s, char string) bool {
	for end := 0; ; {
		i := strings.IndexByte(s[end:], char[len(char)-1])
		end += i + 1
		if i < 0 || strings.HasSuffix(s[:end], char) {
			return i >= 0
		}
	}
}

// foldsToASCII are the characters that are not ASCII until they are folded. The last is
// the kelvin sign.
var foldsToASCII = [...]string{"ß", "ẞ", "İ", "ı", "ſ", "\u212a"}

// mayBeIn rules out most texts without folding them.
func (p pattern) mayBeIn(s string) bool {
	return slices.ContainsFunc(p.anchors, func(anchor []byte) bool { return hasAnchor(s, anchor) }) ||
		slices.ContainsFunc(foldsToASCII[:], func(char string) bool { return hasChar(s, char) })
}

// find returns the bounds of the first occurrence in s, or -1.
func (p pattern) find(s string, scratch *[]byte) (start, end int) {
	if !p.mayBeIn(s) {
		return -1, -1
	}
	*scratch = fold((*scratch)[:0], s)
	from, to := -1, -1
	for _, form := range p.forms {
		if i := bytes.Index(*scratch, form); i >= 0 && (from < 0 || i < from) {
			from, to = i, i+len(form)
		}
	}
	if from < 0 {
		return -1, -1
	}
	// Folding changes the length of a few characters, so count again.
	var one [utf8.UTFMax]byte
	for folded := 0; folded < to; {
		if folded <= from {
			start = end
		}
		if s[end] < utf8.RuneSelf {
			folded, end = folded+1, end+1
			continue
		}
		r, size := utf8.DecodeRuneInString(s[end:])
		folded, end = folded+len(foldRune(one[:0], r)), end+size
	}
	return start, end
}

// fold appends s in lower case. ASCII goes eight bytes at a time; x/text's folding
// would set the pace of a search.
func fold(dst []byte, s string) []byte {
	dst = slices.Grow(dst, len(s))
	for len(s) > 0 {
		if len(s) >= 8 {
			if word := binary.LittleEndian.Uint64([]byte(s[:8])); word&highBits == 0 {
				// Adding carries into a byte's high bit from 'A' on, and from past 'Z' on.
				upper := (word + ones*(0x80-'A')) &^ (word + ones*(0x7f-'Z')) & highBits
				dst, s = binary.LittleEndian.AppendUint64(dst, word|upper>>2), s[8:]
				continue
			}
		}
		for len(s) > 0 && s[0] < utf8.RuneSelf {
			c := s[0]
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			dst, s = append(dst, c), s[1:]
		}
		for len(s) > 0 && s[0] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s)
			dst, s = foldRune(dst, r), s[size:]
		}
	}
	return dst
}

// foldRune goes by way of upper case, which joins Greek's two sigmas and
// Turkish's four letters i.
func foldRune(dst []byte, r rune) []byte {
	switch {
	case r == 'ß' || r == 'ẞ':
		return append(dst, "ss"...)
	case caseless(r):
		return utf8.AppendRune(dst, r)
	}
	return utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
}

// caseless reports whether r is in the blocks of Chinese, Japanese and others without case.
func caseless(r rune) bool { return 0x2e00 <= r && r < 0xa640 }
