package catalog

import (
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"agy-wrap/internal/test/agysim/store"
)

func kindsOfSteps() []store.Step {
	thought := reply("so", 500)
	thought.Thinking = "hm"
	return []store.Step{
		store.User("hi"), reply("yes", 9000), thought, reply("", 10), store.Ephemeral("note"), store.Title("t"), store.Compaction("s"),
		calling(store.Call{Name: "a", Args: "{}"}, store.Call{Name: "b", Args: "{}"}), store.Tool("a", "{}", "one"), store.Tool("b", "{}", "two"),
		with(store.Running, store.Tool("a", "{}", "")), with(store.Cleared, reply("gone", 10)), with(store.Cleared, store.Compaction("gone")),
	}
}

func TestReadEndIsTheEndOfRead(t *testing.T) {
	kinds := kindsOfSteps()
	f := newFixture(t)
	rapid.Check(t, func(r *rapid.T) {
		check(os.RemoveAll(f.Root))
		f.write("c", 0, rapid.SliceOfN(rapid.SampledFrom(kinds), 0, 30).Draw(r, "steps")...)
		f.sql("DELETE FROM steps WHERE idx = ?", rapid.IntRange(0, 60).Draw(r, "gap"))
		n := rapid.IntRange(1, 6).Draw(r, "n")
		whole, end := must(f.Read("c")), must(f.ReadEnd("c", n))
		shown := slices.DeleteFunc(slices.Clone(end.Items), func(item Item) bool { return item.Role == RoleThinking })
		if len(shown) < n && len(end.Items) < len(whole.Items) {
			r.Fatalf("only %q", brief(end.Items))
		}
		whole.Items = whole.Items[len(whole.Items)-len(end.Items):]
		equal(t, end, whole)
	})
	f.write("long", 0, slices.Repeat(kinds[:2], 50)...)
	equal(t, brief(must(f.ReadEnd("long", 1)).Items), []string{"99 assistant yes"})
}

func TestReadFromIsAPartOfRead(t *testing.T) {
	kinds := kindsOfSteps()
	f := newFixture(t)
	rapid.Check(t, func(r *rapid.T) {
		check(os.RemoveAll(f.Root))
		// The last kinds need a transcript, so that a part with one of them is the whole.
		drawn := kinds[:rapid.SampledFrom([]int{len(kinds) - 3, len(kinds)}).Draw(r, "kinds")]
		f.write("c", 0, rapid.SliceOfN(rapid.SampledFrom(drawn), 0, 30).Draw(r, "steps")...)
		f.sql("DELETE FROM steps WHERE idx = ?", rapid.IntRange(0, 60).Draw(r, "gap"))
		whole := must(f.Read("c"))
		for first := range whole.Steps + 2 {
			n := 1 + first%4
			earlier := func(item Item) bool { return item.Index < first }
			part := must(f.ReadFrom("c", first, n))
			got, want := slices.DeleteFunc(part.Items, earlier), slices.DeleteFunc(slices.Clone(whole.Items), earlier)
			equal(t, part.Summary, whole.Summary)
			equal(t, got, want[:min(len(got), len(want))])
			steps := map[int]bool{}
			for _, item := range got {
				if item.Role != RoleThinking {
					steps[item.Index] = true
				}
			}
			if rest := want[min(len(got), len(want)):]; len(rest) > 0 && (len(steps) < n || steps[rest[0].Index]) {
				r.Fatalf("from %d only %q", first, brief(got))
			}
		}
	})
}

func TestReadFromLeavesTheRestUnread(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, slices.Repeat(kindsOfSteps()[:2], 50)...)
	f.sql("UPDATE steps SET step_payload = x'ff' WHERE idx IN (40, 60)")
	equal(t, brief(must(f.ReadFrom("c", 50, 2)).Items), []string{"50 user hi", "51 assistant yes"})
	equal(t, f.warnings, nil)
	must(f.ReadFrom("c", 59, 2))
	equal(t, len(f.warnings), 1)
}
