package catalog

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"testing"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/test/agysim/store"
)

func TestIDsNeverLeaveTheFolder(t *testing.T) {
	f := newFixture(t)
	f.write("ok", 0, store.User("hi"))
	for _, id := range []string{"", ".", "..", "../conversations/ok", `a\b`, "a\x00", "-rf", "c:ok", "ok.", "ok ", strings.Repeat("a", 129)} {
		_, openErr := Open(f.Root, id)
		_, readErr := f.Read(id)
		if ValidID(id) || Exists(f.Root, id) || !errors.Is(openErr, fs.ErrNotExist) || !errors.Is(readErr, fs.ErrNotExist) {
			t.Errorf("%q passed for an id: %v, %v", id, openErr, readErr)
		}
	}
	equal(t, []bool{Exists(f.Root, "ok"), Exists(f.Root, "other"), ValidID(store.NewID())}, []bool{true, false, true})
}

func TestRecentEndsAtTheLatestCompaction(t *testing.T) {
	f := newFixture(t)
	speaking := calling(store.Call{Name: "ls", Args: "{}"})
	speaking.Text = "looking"
	f.write("c", 0, store.User("old"), store.Compaction("first"), store.Compaction("summary"), with(store.Cleared, store.User("one")),
		store.Title("a title"), speaking, store.Tool("ls", "{}", "x"), reply("", 1), reply("done", 1), with(store.Generating, reply("half", 1)))
	c := must(Open(f.Root, "c"))
	defer c.Close()
	for range c.Recent() {
		break
	}
	got := collect(c.Recent())
	equal(t, brief(got), []string{"9 assistant half", "8 assistant done", "5 assistant looking", "3 user one", "2 compaction summary"})
	equal(t, []bool{got[0].Final, got[1].Final, got[2].Final}, []bool{false, true, false})
}

func TestRecentReadsNoFurtherThanPulled(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("one"), store.User("two"))
	f.sql("UPDATE steps SET step_payload = x'ff' WHERE idx = 0")
	c := must(Open(f.Root, "c"))
	defer c.Close()
	var errs []bool
	for _, err := range c.Recent() {
		errs = append(errs, err != nil)
	}
	equal(t, errs, []bool{false, true})
	for r, err := range c.db.rows("EXPLAIN QUERY PLAN " + backwards) {
		equal(t, must(r, err).text(3), "SCAN steps") // and no sorting
	}
}

func TestRowsInTheWALAreSeenAndNoFileChanges(t *testing.T) {
	for _, state := range []string{"closed", "live", "killed", "killed without its index"} {
		t.Run(state, func(t *testing.T) {
			f := newFixture(t)
			writer := must(store.Create(f.Root, store.Options{ID: "c", NoTranscript: true}, store.User("first")))
			check(writer.Append(store.User(strings.Repeat("x", 200_000)), reply("newest", 500)))
			switch state {
			case "closed":
				check(writer.Close())
			case "live":
				defer writer.Close()
			default:
				check(writer.Abandon())
			}
			shm := datadir.Database(f.Root, "c") + "-shm"
			if state == "killed without its index" {
				check(os.Remove(shm))
			}
			before := f.files()

			c := must(Open(f.Root, "c"))
			equal(t, collect(c.Recent())[0].Text, "newest")
			if size := must(c.Size()); size < 400_000 || size != must(f.Status("c")).Bytes {
				t.Errorf("the size %d leaves out the WAL", size)
			}
			copied := c.db.copyDir
			check(c.Close())
			if _, err := os.Stat(copied); err == nil {
				t.Error("the private copy was left behind")
			}
			equal(t, len(collect(f.Search(t.Context(), Query{Text: "newest"}))), 1)

			after := f.files()
			if state == "live" { // Within one process, SQLite shares the writer's index.
				before[shm] = after[shm]
			}
			if !maps.Equal(before, after) {
				t.Error("reading changed agy's files")
			}
		})
	}
}

func TestADamagedWALCostsNoWaitAndNoFile(t *testing.T) {
	overwrite := func(at int) func(string) {
		return func(db string) {
			wal := must(os.ReadFile(db + "-wal"))
			wal[at] ^= 0x55
			writeFile(db+"-wal", string(wal))
		}
	}
	for name, damage := range map[string]func(db string){
		"an empty database": func(db string) { check(os.Truncate(db, 0)) },
		"only a header":     func(db string) { check(os.Truncate(db+"-wal", 32)) },
		"a wrong magic":     overwrite(1),
		"a wrong page size": overwrite(11),
	} {
		f := newFixture(t)
		writer := must(store.Create(f.Root, store.Options{ID: "c", NoTranscript: true}, store.User("first")))
		check(writer.Append(store.User("second")))
		check(writer.Abandon())
		damage(datadir.Database(f.Root, "c"))
		before := f.files()
		db := must(openDatabase(datadir.Database(f.Root, "c")))
		check(db.connect())
		if !db.unlocked && db.copyDir == "" {
			t.Errorf("%s: SQLite was let at agy's own WAL", name)
		}
		_, _ = db.first("SELECT idx FROM steps")
		check(db.close())
		if !maps.Equal(before, f.files()) {
			t.Errorf("%s: reading changed agy's files", name)
		}
	}
}

func TestWindow(t *testing.T) {
	call := calling(store.Call{Name: "ls", Args: "{}"})
	title := store.Title("t")
	title.Usage.Input = 46
	for name, c := range map[string]struct {
		steps []store.Step
		want  Window
	}{
		"no reply yet":     {[]store.Step{store.User("a")}, Window{}},
		"after a title":    {[]store.Step{store.User("a"), reply("b", 9000), title}, Window{9000, 256_000, false}},
		"cleared title":    {[]store.Step{store.User("a"), reply("b", 9000), with(store.Cleared, title)}, Window{9000, 256_000, false}},
		"after compaction": {[]store.Step{store.User("a"), reply("b", 9000), store.Compaction("s")}, Window{0, 256_000, false}},
		"amid tools":       {[]store.Step{store.User("a"), call, store.Tool("ls", "{}", "")}, Window{1000, 256_000, true}},
		"prompted again":   {[]store.Step{store.User("a"), call, store.User("b")}, Window{1000, 256_000, false}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("c", 0, c.steps...)
			conversation := must(Open(f.Root, "c"))
			defer conversation.Close()
			equal(t, must(conversation.Window()), c.want)
			equal(t, must(f.Window("c")), c.want)
		})
	}
}

func TestLimitDuringTheFirstTurn(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("a"), reply("b", 9000))
	f.sql("DELETE FROM executor_metadata")
	equal(t, must(f.Status("c")).ContextLimit, nil)
	f.sql("UPDATE gen_metadata SET data = ?", []byte(field(1, field(9, field(10, number(4, 80_000))))))
	equal(t, *must(f.Status("c")).Headroom, 71_000)
}
