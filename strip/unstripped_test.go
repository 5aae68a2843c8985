package strip_test

import (
	"fmt"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/strip"
)

// The line that no prompt has keeps the match going through all of them.
func TestSeenAgainstPromptsStoredUnstripped(t *testing.T) {
	chat := clawchat.Chat{Window: 390}
	var past []strip.Message
	for i := range 300 {
		question := fmt.Sprint("Question ", i)
		past = append(past, user(chat.Prompt(question)), said("ok"))
		chat.Add(question, "ok")
	}
	prompt := strings.Replace(chat.Prompt("And now?"), "Question 105", "Another question", 1)
	stripped, dropped := strip.Seen(prompt, newestFirst(past))
	if dropped != 389 || !strings.HasSuffix(stripped, "User: Another question\n\nAnd now?") {
		t.Errorf("%d lines went, and left %q", dropped, stripped)
	}
}

// A line that counts for nothing with one message can count with an earlier one.
func TestARepeatedLineIsJudgedWithEachMessage(t *testing.T) {
	message := func(id string, lines ...string) string { return info("a", id, "") + history(lines...) + "text" }
	// Message 5 cannot have had 7 in its history. The line with only a time keeps the match going.
	pasted, delivered := user(message("5", "#7 Ann: hello")), user(message("8", "#7 Ann: hello"))
	prompt := message("9", "2026-01-01 00:00:00 UTC Bob: hi", "#7 Ann Lee: hello")
	for want, past := range [][]strip.Message{{pasted}, {delivered, pasted}} {
		if _, dropped := strip.Seen(prompt, newestFirst(past)); dropped != want {
			t.Errorf("%d lines went, want %d", dropped, want)
		}
	}
}
