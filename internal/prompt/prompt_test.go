package prompt

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
)

func TestReadsAsTheAuthorMeant(t *testing.T) {
	for saved, want := range map[string]string{
		"\ufeffé\r\nb\r\n":                  "é\r\nb\r\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00b\x00": "é\r\nb",
		"\xfe\xff\x00\xe9\x00\n":            "é\n",
		"a\ncaf\xe9\xe8\n":                  "a\ncaf\ufffd\ufffd\n",
		"\ufeffcaf\xe9":                     "caf\ufffd",
		"10%\r50%":                          "10%\r50%",
		"diff\n+a\r\n  \n":                  "diff\n+a\r\n  \n",
	} {
		if got, err := promptFromStdin(strings.NewReader(saved), new(note.List)); got != want || err != nil {
			t.Errorf("%q reads as %q, %v; want %q", saved, got, err, want)
		}
	}
	for saved, want := range map[string]string{
		"a\x00b\x00": "UTF-16 without", "\ufeff \r\n": "is empty",
	} {
		if _, err := promptFromStdin(strings.NewReader(saved), new(note.List)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v; want %q", saved, err, want)
		}
	}
}

func TestBlocksShrinkAndTheMessageStays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := Draft{Message: rapid.String().Draw(t, "message")}
		size := rapid.IntRange(0, 800).Draw(t, "size")
		d.AddRecap(func(room int) string { return strings.Repeat("é", min(size, room/2)) })
		d.Add(frame.Images, "a.png")
		limit := d.Least() + rapid.IntRange(0, 2000).Draw(t, "room")
		text := d.Compose(limit)
		blocks, message := frame.Split(text)
		if len(text) > limit || message != d.Message || blocks[len(blocks)-1].Body != "a.png" {
			t.Fatalf("%d bytes for a limit of %d: %q", len(text), limit, text)
		}
	})
}
