package thread

import (
	"testing"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

func TestSubagentsAreLookedForUnlessNoStoredStepCouldStartOne(t *testing.T) {
	for tool, members := range map[string]int{"view_file": 1, "invoke_subagent": 2, "a_later_tool": 2} {
		w := newWorld(t)
		run := w.newScratch(t.TempDir(), true, false)
		run.Began = time.Now().Add(-time.Minute)
		id := w.write(store.Options{}, store.User("go"), store.Tool(tool, "{}", "done"))
		w.write(store.Options{Parent: id}, store.User("help"))
		families, err := run.families([]string{id})
		w.check(err)
		if len(families) != 1 || len(families[0]) != members {
			t.Errorf("after %s: %v", tool, families)
		}
	}
}
