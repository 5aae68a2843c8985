//go:build outside

package outside

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
)

// ccusageTokens are ccusage's counts, whose output leaves thinking out.
type ccusageTokens struct{ InputTokens, CacheReadTokens, OutputTokens, TotalTokens int64 }

func asCcusage(u catalog.Usage) ccusageTokens {
	return ccusageTokens{u.Input, u.CacheRead, u.Output - u.Thinking, u.Total()}
}

func TestUsageAgreesWithCcusage(t *testing.T) {
	modules, err := testkit.NPM("ccusage@20.0.24")
	if err != nil {
		t.Fatal(err)
	}
	// compare wants the same counts for each of n conversations, and in all.
	compare := func(t *testing.T, h *testkit.Home, n int) {
		var ours struct {
			Rows []struct {
				ID    string
				Usage catalog.Usage
			}
			Total struct{ Usage catalog.Usage }
		}
		if err := json.Unmarshal([]byte(h.Must(t, 0, "", "sessions", "usage", "--json").Stdout), &ours); err != nil {
			t.Fatal(err)
		}
		var theirs struct {
			Sessions []struct {
				SessionID string
				ccusageTokens
			}
			Totals ccusageTokens
		}
		cmd := exec.Command(filepath.Join(modules, "node_modules", ".bin", "ccusage"), "antigravity", "session", "--offline", "--json")
		cmd.Env = h.Env
		out, err := cmd.Output()
		if err != nil || json.Unmarshal(out, &theirs) != nil {
			t.Fatalf("ccusage: %v\n%s", err, out)
		}
		got, want := map[string]ccusageTokens{"total": asCcusage(ours.Total.Usage)}, map[string]ccusageTokens{"total": theirs.Totals}
		for _, row := range ours.Rows {
			got[row.ID] = asCcusage(row.Usage)
		}
		for _, s := range theirs.Sessions {
			want[s.SessionID] = s.ccusageTokens
		}
		if !maps.Equal(got, want) || len(got) != n+1 {
			t.Errorf("\nagy-wrap: %v\nccusage:  %v", got, want)
		}
	}

	t.Run("recorded", func(t *testing.T) {
		h := testkit.User(t)
		if err := os.CopyFS(h.Data(), os.DirFS(testkit.Samples(t, "agy-home/irrlicht-1.0.10/antigravity-cli"))); err != nil {
			t.Fatal(err)
		}
		compare(t, h, 3)
	})

	t.Run("cleared, compacted, forked and delegated", func(t *testing.T) {
		h := testkit.User(t)
		usage := store.Usage{Input: 1200, CacheRead: 8000, Output: 300, Thinking: 120}
		cleared, compaction, inherited := store.Reply("a", usage), store.Compaction("gist"), store.Reply("a", usage)
		cleared.Status, compaction.Usage, inherited.InheritedFrom = store.Cleared, store.Usage{Input: 9000, Output: 700}, "a-source"
		for options, steps := range map[store.Options][]store.Step{
			{ID: "a-source"}:                   {store.User("q"), cleared, compaction, store.Reply("b", usage)},
			{ID: "fork", ForkOf: "a-source"}:   {store.User("q"), inherited, store.Reply("c", usage)},
			{ID: "helper", Parent: "a-source"}: {store.User("q"), store.Reply("d", usage)},
		} {
			if _, err := store.Write(h.Data(), options, steps...); err != nil {
				t.Fatal(err)
			}
		}
		compare(t, h, 3)
	})
}
