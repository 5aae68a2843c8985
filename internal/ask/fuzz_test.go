package ask

import (
	"strings"
	"testing"
)

func FuzzExtract(f *testing.F) {
	for _, answer := range []string{"no code", "Here:\n```go\nx := 1\n```\n", "- a\n  ~~~\n\tb\n  ~~~\n", "```md\n# A\n```sh\nls\n```\n```\n> ```\n> c"} {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		code, blocks := Extract(answer)
		if blocks == 0 && code != answer {
			t.Errorf("an answer without a block became %q", code)
		}
		for word := range strings.FieldsSeq(code) {
			if !strings.Contains(answer, word) {
				t.Errorf("%q is not in the answer", word)
			}
		}
		// No line can close a fence that is longer than itself.
		if fence := strings.Repeat("`", len(answer)+3); strings.TrimSpace(answer) != "" {
			if code, blocks := Extract(fence + "\n" + answer + "\n" + fence + "\n"); code != answer+"\n" || blocks != 1 {
				t.Errorf("in a fence it became %q, of %d blocks", code, blocks)
			}
		}
	})
}
