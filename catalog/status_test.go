package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/test/agysim/store"
)

func TestCompactions(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("hi"), reply("a", 18_000), store.Title("Greeting"),
		store.User("is /compact useful?"), reply("b", 200_000), store.Compaction("1"), reply("c", 21_000),
		store.User("/compact keep the plan"), store.Compaction("2"), reply("d", 20_000), store.Compaction("3"))
	for range 2 { // the database, and then its transcripts
		s := must(f.Status("c"))
		var got []string
		for _, c := range s.Compactions {
			after := "unknown"
			if c.After != nil {
				after = fmt.Sprint(*c.After)
			}
			got = append(got, fmt.Sprintln(c.Index, c.Manual, *c.Before, after))
		}
		equal(t, got, []string{"5 false 200000 21000\n", "8 true 21000 20000\n", "10 false 20000 unknown\n"})
		equal(t, s.Growth, []int64{18_000, 200_000, 21_000, 20_000})
		equal(t, []*int64{s.ContextTokens, s.Headroom}, []*int64{nil, nil})
		equal(t, *s.CacheHitRate, 0.75)
		_ = os.Remove(datadir.Database(f.Root, "c"))
	}
}

func TestAnOldCheckpointIsJudgedByTheContext(t *testing.T) {
	f := newFixture(t)
	request := func(index, tokens int) string {
		return transcriptLine(index, index, "PLANNER_RESPONSE", fmt.Sprintf(`"input_tokens":%d`, tokens))
	}
	writeFile(transcriptPaths(f.Root, "c")[0], request(0, 100)+transcriptLine(1, 1, "CHECKPOINT", `"content":"{{ CHECKPOINT 1 }}"`)+
		request(2, 9000)+transcriptLine(3, 3, "CHECKPOINT", `"content":"{{ CHECKPOINT 0 }}"`)+request(4, 500))
	equal(t, f.read("c"), []string{"3 compaction {{ CHECKPOINT 0 }}"})
}

func TestUsageCountsEachCallOnce(t *testing.T) {
	f := newFixture(t)
	shared, other := reply("a", 1000), reply("b", 40)
	shared.Time, other.Model = at(1), store.Model{ID: "claude-sonnet-4-6"}
	f.write("source", 1, shared)
	shared.InheritedFrom = "source"
	for _, id := range []string{"fork1", "fork2"} {
		other.Time = at(5)
		f.write(id, 2, shared, other)
	}
	byModel := func(filter Filter) map[string]int64 {
		sums := map[string]int64{}
		for _, ledger := range collect(f.Usage(t.Context(), filter)) {
			for _, call := range ledger.Calls {
				sums[call.Model] += call.Usage.Total()
			}
		}
		return sums
	}
	want := map[string]int64{"Gemini 3.8 Flash (High)": 1010, "claude-sonnet-4-6": 100}
	equal(t, byModel(Filter{}), want)
	equal(t, must(f.Status("fork1")).Usage.Total(), 50)

	f.dropDatabase("source") // Its transcript still counts the call.
	equal(t, byModel(Filter{}), map[string]int64{"unknown": 1010, "claude-sonnet-4-6": 100})
	check(os.RemoveAll(filepath.Join(f.Root, "brain", "source")))
	equal(t, byModel(Filter{}), want)
	equal(t, byModel(Filter{Since: at(3)}), map[string]int64{"claude-sonnet-4-6": 100})
	equal(t, byModel(Filter{Before: at(3)}), map[string]int64{"Gemini 3.8 Flash (High)": 1010})
}
