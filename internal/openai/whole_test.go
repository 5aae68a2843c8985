package openai

import (
	"fmt"
	"strings"
	"testing"

	"agy-wrap/internal/prompt/frame"
)

func TestNewResultsAndToolsAreNeverCut(t *testing.T) {
	r := request(user("go"), Message{Role: Assistant, Calls: []Call{{"1", "f", "{}"}}})
	r.Tools = []Tool{{Name: "f", Description: "Finds a plant."}}
	want := []string{"Finds a plant."}
	for i := range longResults + 2 {
		result := fmt.Sprint(i, strings.Repeat("x", 28_000), i)
		r.Messages, want = append(r.Messages, Message{Role: ToolResult, Text: result}), append(want, result)
	}
	composed, err := r.Compose(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range []*Draft{composed, r.CatchUp("and now?", nil)} {
		for _, room := range []int{1000, 1_000_000} {
			blocks, _ := d.Blocks(room)
			holds(t, frame.Join(blocks, ""), want...)
		}
	}
}
