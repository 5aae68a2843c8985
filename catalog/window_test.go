package catalog

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"agy-wrap/internal/test/agysim/store"
)

func TestWindowOfATranscript(t *testing.T) {
	request := transcriptLine(1, 1, "PLANNER_RESPONSE", `"input_tokens":1000,"cache_read_tokens":8000`)
	call := transcriptLine(1, 1, "PLANNER_RESPONSE", `"input_tokens":500,"tool_calls":[{"name":"ls"}]`)
	output := func(size int) string {
		return transcriptLine(2, 2, "GENERIC", `"content":"`+strings.Repeat("x", size)+`"`)
	}
	for name, c := range map[string]struct {
		lines string
		want  Window
	}{
		"a reply":            {request, Window{9000, 125_000, false}},
		"no counters":        {transcriptLine(1, 1, "PLANNER_RESPONSE", `"content":"Many words."`), Window{0, 125_000, false}},
		"after a title":      {request + transcriptLine(2, 2, "CHECKPOINT", `"content":"{{ CHECKPOINT 0 }}","input_tokens":46`), Window{9000, 125_000, false}},
		"after a compaction": {request + transcriptLine(2, 2, "CHECKPOINT", `"content":"<summary>s</summary>"`), Window{0, 125_000, false}},
		"behind long output": {call + output(1<<20), Window{500, 125_000, true}},
		"out of reach":       {call + output(9<<20), Window{0, 125_000, false}},
		"prompted again":     {call + transcriptLine(2, 2, "USER_INPUT", `"content":"b"`) + `{"step_in`, Window{500, 125_000, false}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ContextLimit = 125_000
			writeFile(transcriptPaths(f.Root, "c")[1], c.lines)
			equal(t, must(f.Window("c")), c.want)
		})
	}
	if _, err := newFixture(t).Window("c"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("without files: %v", err)
	}
}

func TestACompactionIsManualThoughTheModelLookedFirst(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("/compact"), calling(store.Call{Name: "view_file", Args: "{}"}), store.Tool("view_file", "{}", ""), store.Compaction("s"))
	equal(t, must(f.Status("c")).Compactions[0].Manual, true)
}

func TestModelIsThatOfTheLatestReply(t *testing.T) {
	f := newFixture(t)
	other := reply("d", 40)
	other.Model = store.Model{ID: "claude-sonnet-4-6"}
	f.write("c", 0, store.User("a"), reply("b", 9000), store.User("c"), other)
	model := func() string {
		conversation := must(Open(f.Root, "c"))
		defer conversation.Close()
		return must(conversation.Model())
	}
	equal(t, model(), "claude-sonnet-4-6")
	f.sql("DELETE FROM executor_metadata WHERE idx = (SELECT max(idx) FROM executor_metadata)") // The turn has not ended.
	equal(t, model(), "claude-sonnet-4-6")
	f.sql("DELETE FROM gen_metadata WHERE idx = (SELECT max(idx) FROM gen_metadata)")
	equal(t, model(), "")
}

func TestPercentOfAWindow(t *testing.T) {
	for w, want := range map[Window]struct {
		down    int64
		rounded *float64
	}{
		{Tokens: 7996, Limit: 10_000}: {79, new(80.0)},
		{Tokens: 1234, Limit: 10_000}: {12, new(12.3)},
		{Tokens: 150, Limit: 100}:     {150, new(150.0)},
		{Tokens: 150}:                 {},
		{Limit: 100}:                  {},
	} {
		equal(t, w.Percent(), want.down)
		equal(t, w.RoundedPercent(), want.rounded)
	}
}
