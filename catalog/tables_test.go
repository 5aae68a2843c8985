package catalog

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
)

func printed(r row) string {
	var line strings.Builder
	for i := range r {
		fmt.Fprintf(&line, "%d %x,", r.int(i), []byte(r.message(i)))
	}
	return line.String()
}

func allPrinted(rows iter.Seq2[row, error]) (all []string) {
	for r, err := range rows {
		all = append(all, printed(must(r, err)))
	}
	return all
}

// agreesWithSQLite also wants the file to be read with SQLite's help, or without it.
func agreesWithSQLite(t *testing.T, path string, helped bool) {
	t.Helper()
	ours, theirs := must(openDatabase(path)), must(openDatabase(path))
	defer ours.close()   //nolint:errcheck // Both only read.
	defer theirs.close() //nolint:errcheck
	for _, s := range []selection{wholeSteps(false), wholeSteps(true), messagesBackward(), stepsMetadata(), executions(), generations()} {
		if !slices.Equal(allPrinted(ours.selected(s)), allPrinted(theirs.rows(s.sql))) {
			t.Errorf("the rows differ for %s", s.sql)
		}
	}
	equal(t, printed(must(ours.outline())), printed(must(theirs.first(outlineQuery))))
	equal(t, ours.conn != nil, helped)
}

func TestPagesAndSQLiteGiveTheSameRows(t *testing.T) {
	var steps []store.Step
	for i := range 300 {
		steps = append(steps, store.Tool("cat", "{}", strings.Repeat("x", 40*i)), store.User(fmt.Sprint(i)), reply("yes", i), store.Title(fmt.Sprint(i)))
	}
	for change, helped := range map[string]bool{
		"SELECT 1":          false,
		"DELETE FROM steps": false,
		"DELETE FROM steps WHERE idx < 700 OR step_type = 23":                      false,
		"UPDATE steps SET metadata = NULL, status = 'done' WHERE idx % 5 = 4":      false,
		"INSERT INTO gen_metadata VALUES (999, zeroblob(1000000), 0)":              false,
		"ALTER TABLE steps ADD COLUMN later blob":                                  false,
		"ALTER TABLE steps DROP COLUMN permissions":                                true,
		"DROP INDEX idx_steps_step_type":                                           true,
		"DROP TABLE executor_metadata":                                             true,
		"PRAGMA journal_mode=DELETE; PRAGMA page_size=65536; VACUUM":               true,
		"PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM":                 false,
		"UPDATE steps SET metadata = zeroblob(20000) WHERE idx = 1199 OR idx = 10": false,
	} {
		t.Run(change, func(t *testing.T) {
			f := newFixture(t)
			must(store.Write(f.Root, store.Options{ID: "c", NoTranscript: true}, steps...))
			f.sql(change)
			agreesWithSQLite(t, databasePath(f.Root, "c"), helped)
		})
	}
}

func TestRecordedDatabasesNeedNoSQLite(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(testkit.Samples(t, "agy-home"), "*", "*", "conversations", "*.db")))
	equal(t, len(paths) > 0, true)
	for _, path := range paths {
		agreesWithSQLite(t, place(t, filepath.Join(t.TempDir(), "c.db"), path), false)
	}
}

func TestSQLiteTakesOverWithoutLosingOrRepeatingARow(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, slices.Repeat([]store.Step{store.User(strings.Repeat("x", 3000))}, 20)...)
	for _, s := range []selection{wholeSteps(false), wholeSteps(true)} {
		db := must(openDatabase(databasePath(f.Root, "c")))
		var got []string
		for r, err := range db.selected(s) {
			got = append(got, printed(must(r, err)))
			if len(got) == 5 {
				check(db.file.Close()) // The next page cannot be read.
			}
		}
		equal(t, db.conn != nil, true)
		equal(t, slices.Equal(got, allPrinted(db.rows(s.sql))), true)
		_ = db.close()
	}
}

func TestReadEndIsTheEndOfRead(t *testing.T) {
	thought := reply("so", 500)
	thought.Thinking = "hm"
	kinds := []store.Step{
		store.User("hi"), reply("yes", 9000), thought, reply("", 10), store.Ephemeral("note"), store.Title("t"), store.Compaction("s"),
		calling(store.Call{Name: "a", Args: "{}"}, store.Call{Name: "b", Args: "{}"}), store.Tool("a", "{}", "one"), store.Tool("b", "{}", "two"),
		with(store.Running, store.Tool("a", "{}", "")), with(store.Cleared, reply("gone", 10)), with(store.Cleared, store.Compaction("gone")),
	}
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

func TestNoCharacterIsRuledOutThatFoldsToTheText(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		folded := foldRune(nil, r)
		if utf8.ValidRune(r) && !bytes.Equal(folded, []byte(string(r))) && !newPattern("a"+string(folded)+"z").mayBeIn("A"+string(r)+"Z") {
			t.Errorf("%q is not found as %q", r, folded)
		}
	}
	equal(t, newPattern("connection refused").mayBeIn("connection accepted, naïve"), false)
}

func TestHasAnchorAgreesWithItsSlowForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, anchor := rapid.StringMatching(`[aAbB]{0,40}`).Draw(t, "s"), rapid.StringMatching(`[ab]{0,10}`).Draw(t, "anchor")
		if got := hasAnchor(s, []byte(anchor)); got != strings.Contains(strings.ToLower(s), anchor) {
			t.Fatal(got)
		}
	})
}

func TestHeadline(t *testing.T) {
	full := strings.Repeat("é", 78) + " x"
	for message, want := range map[string]string{"\ta \n\tb\n": "a b", full: full, full + " y z": strings.Repeat("é", 78) + "…"} {
		equal(t, headline(message), want)
	}
}
