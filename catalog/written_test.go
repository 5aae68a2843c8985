package catalog

import (
	"os"
	"strings"
	"testing"

	"agy-wrap/internal/test/agysim/store"
)

func TestContextBytes(t *testing.T) {
	long := store.Tool("cat", "{}", strings.Repeat("x", 100_000))
	for name, c := range map[string]struct {
		steps []store.Step
		want  int64 // in 100 kB
	}{
		"no steps":           {nil, 0},
		"tool results count": {[]store.Step{long, long}, 2},
		"a title cuts none":  {[]store.Step{long, store.Title("t"), long}, 2},
		"a compaction does":  {[]store.Step{long, long, store.Compaction("s"), long}, 1},
		"its summary counts": {[]store.Step{long, long, store.Compaction(long.Text)}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("c", 0, c.steps...)
			f.sql("INSERT INTO gen_metadata VALUES (99, zeroblob(2500000), 2500000)")
			conversation := must(Open(f.Root, "c"))
			defer conversation.Close()
			equal(t, must(conversation.ContextBytes())/100_000, c.want)
		})
	}
}

func TestAWriteUnderAReadIsNoDamage(t *testing.T) {
	f := newFixture(t)
	var steps []store.Step
	for range 40 {
		steps = append(steps, store.User(strings.Repeat("x", 3000)))
	}
	f.write("c", 0, steps...)
	c := must(Open(f.Root, "c"))
	defer c.Close()
	read := 0
	for item, err := range c.Recent() {
		if read == 0 { // This moves every page that is still to be read.
			before := must(os.Stat(c.db.path)).Size()
			f.sql("UPDATE steps SET step_payload = (SELECT step_payload FROM steps WHERE idx = 0), render_info = zeroblob(9000); VACUUM")
			equal(t, must(os.Stat(c.db.path)).Size() > before, true)
		}
		equal(t, must(item, err).Index, 39-read)
		read++
	}
	equal(t, read, 40)
}
