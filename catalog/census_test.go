package catalog

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
)

func (f *fixture) compactionsIn(transcript string) int {
	writeFile(transcriptPaths(f.Root, "t")[1], transcript)
	return len(must(f.Status("t")).Compactions)
}

func TestRecordedCheckpoints(t *testing.T) {
	for name, want := range map[string]int{"title-only.jsonl": 0, "one-compaction.jsonl": 1} {
		recorded := must(os.ReadFile(testkit.Samples(t, "agy-home/checkpoints/"+name)))
		equal(t, newFixture(t).compactionsIn(string(recorded)), want)
	}
}

func TestACheckpointWithoutASummaryIsATitle(t *testing.T) {
	const opening = "# Resuming from a compaction\n\nGo on.\n\n"
	for _, c := range []struct {
		content     string
		after, want int
	}{
		{opening + "# User Requests\n1. hi", 0, 0},
		{opening + "# User Requests\n1. hi", 9500, 0},
		{opening + "# User Requests\n1. Fix <summary>this</summary>", 0, 0},
		{opening + "# User Requests\n1. hi", 2000, 1}, // The context shrank all the same.
		{opening + "<summary>\nAll of it.\n</summary>", 0, 1},
	} {
		const reply = `{"step_index":%d,"type":"PLANNER_RESPONSE","content":"ok","input_tokens":%d}` + "\n"
		checkpoint := fmt.Sprintf(`{"step_index":1,"type":"CHECKPOINT","status":"DONE","content":%s}`+"\n", must(json.Marshal(c.content)))
		equal(t, newFixture(t).compactionsIn(fmt.Sprintf(reply, 0, 9000)+checkpoint+fmt.Sprintf(reply, 2, c.after)), c.want)
	}
}

func TestACheckpointsOnlyCopyOfItsUsageCounts(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("a"), reply("b", 1000), store.Compaction("s"), with(store.Cleared, store.Title("t")))
	for index, input := range map[int]uint64{2: 70_000, 3: 46} {
		metadata := field(28, field(2, number(2, input), number(3, 5)))
		f.sql("UPDATE steps SET metadata = ? WHERE idx = ?", []byte(metadata), index)
		if index == 3 {
			f.sql("UPDATE steps SET step_payload = ? WHERE idx = 3", []byte(field(5, metadata)))
		}
	}
	equal(t, *must(f.Status("c")).Usage, Usage{Input: 250 + 70_000 + 46, CacheRead: 750, Output: 20, Thinking: 4})

	c := must(Open(f.Root, "c"))
	defer c.Close()
	equal(t, brief(collect(c.Recent())), []string{"2 compaction s"}) // Its few tokens show the cleared one to be a title.
}

func TestAnInvalidCallHasFailed(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.Tool("ls", "{}", "no such argument"))
	f.sql("UPDATE steps SET status = 4")
	writeFile(transcriptPaths(f.Root, "t")[0], `{"step_index":0,"source":"MODEL","type":"GENERIC","status":"INVALID","content":"bad"}`)
	equal(t, f.read("c"), []string{"0 tool ls {} no such argument (failed)"})
	equal(t, f.read("t"), []string{"0 tool generic {} bad (failed)"})
}

func TestTheLevelComesFromTheTurn(t *testing.T) {
	levels := []string{"gemini-3.8-flash-high", "gemini-3.8-flash-low", "model-1016"}
	for generation, want := range map[string][]string{
		"":                            levels,
		field(19, "gemini-3.8-flash"): levels,
		field(19, "gemini-3.8-flash") + field(21, "Gemini 3.8 Flash"): levels,
		field(19, "alias") + field(21, "Pro (High)"):                  {"Pro (High)", "Pro (High)", "model-1016"},
	} {
		f := newFixture(t)
		low, title := reply("d", 1000), store.Title("t")
		low.Model, title.Usage.Input = store.Model{ID: "gemini-3.8-flash-low"}, 46
		f.write("c", 0, store.User("a"), reply("b", 1000), store.User("c"), low, title)
		f.sql("UPDATE gen_metadata SET data = ?", []byte(field(1, generation)+field(2, "\x01\x03")))
		var got []string
		for _, call := range collect(f.Usage(t.Context(), Filter{}))[0].Calls {
			got = append(got, call.Model)
		}
		equal(t, got, want)
	}
}

func TestWhatWasTypedIsFoundHoweverAgyStoredIt(t *testing.T) {
	const typed = "I am a 👩\u200d💻"
	for _, stored := range []string{typed, "I am a 👩💻"} {
		f := newFixture(t)
		f.write("c", 0, store.User(stored))
		writeFile(f.Root+"/history.jsonl", fmt.Sprintf(`{"display":"%s","timestamp":%d,"workspace":"/w"}`, typed, at(0).UnixMilli()))
		equal(t, len(collect(f.Search(t.Context(), Query{Text: typed}))), 1)
		equal(t, must(f.Read("c")).Workspace, "/w")
	}
}
