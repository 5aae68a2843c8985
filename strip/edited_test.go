package strip_test

import (
	"strings"
	"testing"

	"agy-wrap/strip"
)

func TestAnEditedMessageIsKept(t *testing.T) {
	inHistory := func(id, line string) strip.Message { return user(info("a", id, "") + history(line) + "text") }
	asPrompt := func(words string) strip.Message { return user(info("a", "7", "") + words) }
	for _, c := range []struct {
		name string
		past []strip.Message
		line string
		kept bool
	}{
		{"a line, unchanged", []strip.Message{inHistory("8", "#7 Ann: at 5")}, "#7 Ann: at 5", false},
		{"a line, edited", []strip.Message{inHistory("8", "#7 Ann: at 5")}, "#7 Ann: at 6, not 5", true},
		{"the edit was sent", []strip.Message{inHistory("8", "#7 Ann: at 5"), inHistory("9", "#7 Ann: at 6")}, "#7 Ann: at 6", false},
		{"edited back", []strip.Message{inHistory("8", "#7 Ann: at 5"), inHistory("9", "#7 Ann: at 6")}, "#7 Ann: at 5", true},
		{"a prompt, unchanged", []strip.Message{asPrompt("at 5\nor 6")}, "#7 Ann: at 5 or 6", false},
		{"a prompt, edited", []strip.Message{asPrompt("at 5")}, "#7 Ann: at 6", true},
		{"a prompt, shortened", []strip.Message{asPrompt("not at 5")}, "#7 Ann: at 5", true},
	} {
		got, _ := strip.Seen(info("a", "10", "")+history(c.line)+"when?", newestFirst(c.past))
		if strings.Contains(got, c.line) != c.kept {
			t.Errorf("%s: kept should be %t in %q", c.name, c.kept, got)
		}
	}
}
