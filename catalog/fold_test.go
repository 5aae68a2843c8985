package catalog

import (
	"bytes"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestNoCharacterIsRuledOutThatFoldsToTheText(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		folded := foldRune(nil, r)
		if utf8.ValidRune(r) && !bytes.Equal(folded, []byte(string(r))) && !newPattern("a"+string(folded)+"z").mayBeIn("A"+string(r)+"Z") {
			t.Errorf("%q is not found as %q", r, folded)
		}
	}
	equal(t, newPattern("connection refused").mayBeIn("connection accepted, naïve"), false)
}

func TestHasAnchorAgreesWithItsSlowForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, anchor := rapid.StringMatching(`[aAbB]{0,40}`).Draw(t, "s"), rapid.StringMatching(`[ab]{0,10}`).Draw(t, "anchor")
		if got := hasAnchor(s, []byte(anchor)); got != strings.Contains(strings.ToLower(s), anchor) {
			t.Fatal(got)
		}
	})
}

func TestHeadline(t *testing.T) {
	full := strings.Repeat("é", 78) + " x"
	for message, want := range map[string]string{"\ta \n\tb\n": "a b", full: full, full + " y z": strings.Repeat("é", 78) + "…"} {
		equal(t, headline(message), want)
	}
}
