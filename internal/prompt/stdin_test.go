package prompt

import (
	"os"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

func TestAQuestionWaitsForItsPipeAndSaysSo(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var said string
	c := Caller{Settings: settings.New(), Args: &agy.Args{}, Stdin: r, Question: &Question{Words: "Fix these"}}
	c.Args.Set("print", "")
	c.Warn = func(message string) {
		said = message
		_, _ = w.WriteString("FAIL\n")
		w.Close()
	}
	in, err := Read(c, new(note.List))
	if err != nil || in.Message != "Fix these\n\nFAIL\n" || !strings.Contains(said, "--stdin=false") {
		t.Errorf("got %q, %v, after saying %q", in.Message, err, said)
	}
}
