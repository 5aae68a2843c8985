package export

import (
	"fmt"
	"slices"
	"testing"

	"agy-wrap/catalog"
)

func TestOpenAIPairsEveryCallAndCarriesWhatWasLost(t *testing.T) {
	tool := catalog.Item{Role: catalog.RoleTool, Tool: &catalog.Tool{Name: "ls", Args: []byte("{}"), Output: "out"}}
	var got []string
	for _, m := range OpenAI(catalog.Transcript{Items: []catalog.Item{
		{Role: catalog.RoleUser, Text: "go"}, tool, tool,
		{Role: catalog.RoleCompaction, Text: "repeats the above"},
		{Role: catalog.RoleAssistant, Cleared: true},
		{Role: catalog.RoleCompaction, Text: "gist"},
		{Role: catalog.RoleNotice, Text: "report"},
	}}).Messages {
		if m.Content == nil {
			got = append(got, fmt.Sprint(m.Role, " calls ", m.ToolCalls[0].ID))
		} else {
			got = append(got, fmt.Sprint(m.Role, m.ToolCallID, ": ", *m.Content))
		}
	}
	want := []string{
		"user: go", "assistant calls call_1", "toolcall_1: out", "assistant calls call_2", "toolcall_2: out",
		"user: [Summary of the conversation so far]\ngist", "user: [Notice from agy]\nreport",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
