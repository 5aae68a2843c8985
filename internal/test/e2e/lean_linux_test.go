package e2e

import (
	"testing"

	"agy-wrap/internal/gemini"
)

func TestALeanConversationUnderConfinement(t *testing.T) {
	h := confineUser(t)
	model := networkKey(t, h, gemini.Script())
	h.Must(t, 0, "", "ask", "--confine", "read-only", "--lean", "-s", "Be brief.", "hi")
	h.Must(t, 0, "", "ask", "--confine", "read-only", "-c", "again")
	requests := model.Requests()
	if len(requests) != 2 {
		t.Fatalf("the model got %d requests", len(requests))
	}
	for _, r := range requests {
		if got := r.System.Text(); got != "Be brief." {
			t.Errorf("the system prompt is %.100q", got)
		}
	}
}
