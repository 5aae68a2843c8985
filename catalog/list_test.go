package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/test/agysim/store"
)

func TestListOrdersByTheLastStep(t *testing.T) {
	f := newFixture(t)
	for hour := range 60 {
		f.write(fmt.Sprint("c", hour), hour, store.User("hi"))
	}
	opened := 0
	f.Progress = func(done, _ int) { opened = done }
	equal(t, f.ids(t, Filter{Limit: 2}), []string{"c59", "c58"})
	if opened > 30 {
		t.Errorf("went through %d conversations to list 2", opened)
	}
	// A copy or a checkpoint makes old conversations look new.
	for hour := range 50 {
		check(os.Chtimes(datadir.Database(f.Root, fmt.Sprint("c", hour)), time.Time{}, time.Now()))
	}
	equal(t, f.ids(t, Filter{Limit: 2}), []string{"c59", "c58"})
	equal(t, f.ids(t, Filter{Since: at(48), Before: at(51)}), []string{"c50", "c49", "c48"})
	equal(t, len(f.ids(t, Filter{})), 60)
	// An archive can make them all look old.
	for hour := range 60 {
		check(os.Chtimes(datadir.Database(f.Root, fmt.Sprint("c", hour)), time.Time{}, at(-100)))
	}
	equal(t, f.ids(t, Filter{Limit: 2}), []string{"c59", "c58"})
	equal(t, f.ids(t, Filter{Since: at(58)}), []string{"c59", "c58"})
}

func TestKindsOfConversation(t *testing.T) {
	f := newFixture(t)
	app := filepath.Join(t.TempDir(), "my app")
	inherited := store.User("hi")
	inherited.InheritedFrom, inherited.Time = "main", at(1)
	must(store.Write(f.Root, store.Options{ID: "main", Created: at(1), Workspace: filepath.Join(app, "web")}, store.User("hi")))
	must(store.Write(f.Root, store.Options{ID: "child", Created: at(9), Parent: "main", Workspace: app + "2"}, store.User("hi")))
	must(store.Write(f.Root, store.Options{ID: "fork", Created: at(3), ForkOf: "main"}, inherited))
	f.write("legacy", 2, store.User("hi"))
	f.dropDatabase("legacy")
	for _, id := range []string{"fork", "legacy", "sealed"} {
		path := filepath.Join(f.Root, "conversations", id+".pb")
		writeFile(path, "encrypted")
		check(os.Chtimes(path, at(0), at(0)))
	}
	writeFile(datadir.Database(f.Root, "no-tables"), "")
	check(os.MkdirAll(filepath.Join(f.Root, "brain", "only-a-folder"), 0o700))

	equal(t, f.ids(t, Filter{}), []string{"no-tables", "fork", "legacy", "main", "sealed"})
	equal(t, f.ids(t, Filter{Subagents: true, Limit: 2}), []string{"no-tables", "child"})
	equal(t, f.ids(t, Filter{Subagents: true, Workspace: app}), []string{"main"})
	equal(t, must(f.Read("fork")).ForkOf, "main")
	equal(t, must(f.Read("legacy")).Source, SourceTranscript)
	equal(t, f.warnings, nil)

	for ref, want := range map[string]string{"last": "fork", "LEG": "legacy", "child": "child"} {
		equal(t, must(f.Resolve(t.Context(), ref)), want)
	}
	f.write("main2", 0)
	equal(t, must(f.Resolve(t.Context(), "main")), "main")
	_, ambiguous := f.Resolve(t.Context(), "ma")
	_, unknown := f.Resolve(t.Context(), "")
	equal(t, []bool{ambiguous != nil, errors.Is(ambiguous, fs.ErrNotExist), errors.Is(unknown, fs.ErrNotExist)}, []bool{true, false, true})
}

func TestTitleAndWorkspaceFallBackInOrder(t *testing.T) {
	f := newFixture(t)
	described := func() [2]string {
		s := must(f.Read("c"))
		return [2]string{s.Title, filepath.ToSlash(s.Workspace)}
	}
	prompt := frame.Join([]frame.Block{{Kind: frame.Recap, Body: "earlier"}}, "fix\n the  build")
	f.write("c", 0, store.User(prompt))
	equal(t, described(), [2]string{"fix the build", ""})

	writeFile(filepath.Join(f.Root, "history.jsonl"), fmt.Sprintf(`{"display":%q,"timestamp":%d,"workspace":"/typed"}`+"\n", prompt, at(0).UnixMilli()))
	equal(t, described(), [2]string{"fix the build", "/typed"})

	writeFile(filepath.Join(f.Root, "cache", "last_conversations.json"), `{"/last":"c"}`)
	writer, _, err := store.Open(f.Root, store.Options{ID: "c"})
	check(errors.Join(err, writer.Append(store.Title("Build Repair\nand more")), writer.Close()))
	equal(t, described(), [2]string{"Build Repair", "/last"})

	execute(filepath.Join(f.Root, "conversation_summaries.db"), `
		CREATE TABLE conversation_summaries (conversation_id text, title text, preview text, step_count integer, workspace_uris text, parent_conversation_id text);
		INSERT INTO conversation_summaries VALUES ('c', 'Cached', '', 9, '["file:///c%3A/my%20app"]', ''), ('deleted', 'Orphan', '', 1, '', '')`)
	equal(t, described(), [2]string{"Cached", "C:/my app"})
	equal(t, f.ids(t, Filter{}), []string{"c"})

	writeFile(filepath.Join(f.Root, "annotations", "c.pbtxt"), `subtitle:"title:\"no\"" pinned:true  title : "Caf\303\251 \"it\'s\" 日本"`)
	equal(t, described()[0], `Café "it's" 日本`)
	equal(t, f.warnings, nil)
}

func TestOneDamagedFileCostsOneWarning(t *testing.T) {
	for _, name := range []string{
		"conversations/a.db", "conversations/stray.db", "conversation_summaries.db", "history.jsonl", "cache/last_conversations.json",
		"brain/b/.system_generated/logs/transcript_full.jsonl",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.write("a", 1, store.User("hi"), reply("there", 10))
			f.write("b", 2, store.User("hi"), with(store.Cleared, reply("there", 10)))
			writeFile(filepath.Join(f.Root, name), strings.Repeat("not what agy writes\n", 500))
			equal(t, f.ids(t, Filter{}), []string{"b", "a"})
			listed := f.warnings
			f.warnings = nil
			equal(t, len(collect(f.Search(t.Context(), Query{Text: "there"}))), 2)
			if len(listed) > 1 || len(f.warnings) != 1 || !strings.Contains(f.warnings[0], filepath.Base(name)) {
				t.Errorf("list warned %q, search %q", listed, f.warnings)
			}
		})
	}
}

func TestAHalfWrittenLineIsNoDamage(t *testing.T) {
	f := newFixture(t)
	writeFile(transcriptPaths(f.Root, "c")[1], "\ufeff"+transcriptLine(0, 0, "USER_INPUT", `"content":"hi","thinking":{"a":"new type"}`)+`{"step_index":1,"sou`)
	equal(t, f.read("c"), []string{"0 user hi"})
	equal(t, f.warnings, nil)
}

func TestNumbersInQuotes(t *testing.T) {
	f := newFixture(t)
	writeFile(transcriptPaths(f.Root, "c")[0], `{"step_index":"7","type":"PLANNER_RESPONSE","content":"a","input_tokens":"900","output_tokens":5.0}
{"step_index":true,"type":"USER_INPUT"}
`)
	equal(t, f.read("c"), []string{"7 assistant a"})
	equal(t, len(f.warnings), 1)
	equal(t, *must(f.Status("c")).Usage, Usage{Input: 900, Output: 5})
}

func TestBrainFolder(t *testing.T) {
	f := newFixture(t)
	spawn := store.Tool("invoke_subagent", `{"Subagents":[{"TypeName":"research","Role":"Reader"}]}`, `Created: {"conversationId":  "gone"}`)
	f.write("c", 1, store.User("go"), with(store.Running, store.Tool("run_command", `{"CommandLine":"make"}`, "")), spawn)
	must(store.Write(f.Root, store.Options{ID: "kid", Created: at(2), Parent: "c"}, store.User("count")))
	must(store.Write(f.Root, store.Options{ID: "cousin", Created: at(2), Parent: "other"}, store.User("count")))
	for name, contents := range map[string]string{
		".system_generated/tasks/task-1.log":   strings.Repeat("é", 2000) + "!",
		".system_generated/tasks/task-10.log":  "",
		".system_generated/subagents/kid.json": `{"subagentDescriptor":{"typeName":"self","role":"Counter"},"state":"SUBAGENT_STATE_ALIVE","spawnStepIndex":7}`,
		"plan.md":                              "plan",
		"plan.md.metadata.json":                `{"summary":"The plan"}`,
		"plan.md.resolved":                     "",
		"plan.md.resolved.12":                  "",
		".user_uploaded/photo.png":             "",
		"scratch/notes.txt":                    "",
	} {
		writeFile(filepath.Join(f.Root, "brain", "c", name), contents)
	}
	check(os.Chtimes(filepath.Join(f.Root, "brain", "c", "plan.md"), at(0), at(0)))
	_ = os.Symlink(datadir.Database(f.Root, "c"), filepath.Join(f.Root, "brain", "c", "link.md")) // Windows may refuse.

	var got []string
	for _, task := range must(f.Tasks("c")) {
		got = append(got, fmt.Sprintln(task.Index, task.State, task.Command, len(task.Tail)))
	}
	for _, a := range must(f.Artifacts("c")) {
		got = append(got, fmt.Sprintln(a.Kind, a.Name, a.Summary))
	}
	equal(t, got, []string{"1 running make 2047\n", "10 unknown  0\n", "uploaded photo.png \n", "artifact plan.md The plan\n"})
	equal(t, must(f.Subagents(t.Context(), "c")), []Subagent{
		{ID: "gone", Type: "research", Role: "Reader", Index: new(2)},
		{ID: "kid", Title: "count", Type: "self", Role: "Counter", State: "alive", Index: new(7), Steps: new(1)},
	})
}
