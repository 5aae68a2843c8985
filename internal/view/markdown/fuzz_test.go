package markdown

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzWriter(f *testing.F) {
	for _, source := range []string{"# A\n**b** `c` [d](./e)\n", "> 1. a\n>    - [x] b\n", "|a|b|\n|-|:-:|\n|c<br>d|天空|\n", "- a\n  ```go\nx\r\n  ```\n\x1b[2J"} {
		f.Add(source, uint16(5), uint8(20), true)
	}
	f.Fuzz(func(t *testing.T, source string, cut uint16, width uint8, color bool) {
		runes := []rune(source)
		at := int(cut) % (len(runes) + 1)
		whole := render(int(width), color, string(runes))
		if inTwo := render(int(width), color, string(runes[:at]), string(runes[at:])); inTwo != whole {
			t.Errorf("whole %q\n  cut %q", whole, inTwo)
		}
		if strings.ContainsFunc(styles.ReplaceAllString(whole, ""), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("a control character in %q", whole)
		}
	})
}
