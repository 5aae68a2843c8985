package catalog

import (
	"database/sql"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/test/agysim/store"
)

func TestAHotJournalIsRolledBackAndNoFileChanges(t *testing.T) {
	writer, f := newFixture(t), newFixture(t)
	steps := slices.Repeat([]store.Step{store.User(strings.Repeat("kept ", 600))}, 60)
	must(store.Write(writer.Root, store.Options{ID: "c", NoTranscript: true}, steps...))
	writer.sql("PRAGMA journal_mode = DELETE")
	want := must(writer.Read("c"))

	// With so small a cache, the open transaction spills into the file. A copy of the
	// files is then what a killed writer leaves.
	path := datadir.Database(writer.Root, "c")
	db := must(sql.Open("sqlite", store.FileURI(path)))
	defer db.Close()
	committed := string(must(os.ReadFile(path)))
	must(db.Exec(`PRAGMA cache_size = 1; BEGIN;
		UPDATE steps SET step_payload = CAST(replace(step_payload, 'kept', 'lost') AS blob);
		INSERT INTO gen_metadata VALUES (999, zeroblob(500000), 0)`))
	for _, suffix := range []string{"", "-journal"} {
		writeFile(datadir.Database(f.Root, "c")+suffix, string(must(os.ReadFile(path+suffix))))
	}
	before := f.files()
	if spilled := before[datadir.Database(f.Root, "c")]; !strings.Contains(spilled, "lost lost") || len(spilled) <= len(committed) {
		t.Fatal("the transaction has not reached the file")
	}

	got := must(f.Read("c"))
	equal(t, got.Summary, want.Summary)
	equal(t, slices.Equal(brief(got.Items), brief(want.Items)), true)
	c := must(Open(f.Root, "c"))
	defer c.Close()
	equal(t, must(c.Size()), want.Bytes)
	equal(t, collect(c.Recent())[0].Text, steps[0].Text)
	equal(t, len(collect(f.Search(t.Context(), Query{Text: "lost"}))), 0)
	equal(t, f.warnings, nil)
	if !maps.Equal(before, f.files()) {
		t.Error("reading changed agy's files")
	}
}
