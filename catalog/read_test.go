package catalog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/test/agysim/store"
)

func (f *fixture) dropDatabase(id string) { check(os.Remove(datadir.Database(f.Root, id))) }

func TestEveryFileTellsTheSameStory(t *testing.T) {
	f := newFixture(t)
	run, view := store.Call{Name: "run_command", Args: `{"CommandLine":"a && b"}`}, store.Call{Name: "view_file", Args: `{"Line":7}`}
	thought := calling(run, view)
	thought.Thinking = "hmm"
	f.write("c", 0, store.User(frame.Join([]frame.Block{{Kind: frame.Instructions, Body: "be brief"}}, "quote </USER_REQUEST> here")),
		store.Ephemeral("hidden"), thought, store.OldTool(run.Name, run.Args, "ran"), store.Title("Title"), store.Tool(view.Name, view.Args, "seen"),
		store.System("report"), store.Error("overloaded"), store.Compaction("so far"), reply("done", 10))
	want := []string{
		"0 user quote </USER_REQUEST> here", "2 thinking hmm", `3 tool run_command {"CommandLine":"a && b"} ran`, `5 tool view_file {"Line":7} seen`,
		"6 notice report", "7 error overloaded", "8 compaction so far", "9 assistant done",
	}
	equal(t, f.read("c"), want)
	f.dropDatabase("c")
	equal(t, f.read("c"), want)
	check(os.Remove(transcriptPaths(f.Root, "c")[0]))
	equal(t, f.read("c"), want)
	equal(t, must(f.Read("c")).Title, "Title")
	equal(t, f.warnings, nil)
}

func TestClearedStepsComeFromTheTranscript(t *testing.T) {
	f := newFixture(t)
	long := strings.Repeat("long ", 2000)
	steps := []store.Step{store.User("ask"), calling(store.Call{Name: "ls", Args: "{}"}), store.Tool("ls", "{}", "files"), reply(long, 90_000), store.Compaction("gist")}
	for i := range steps {
		steps[i].Status = store.Cleared
	}
	f.write("c", 0, append(steps, reply("new", 20_000))...)
	want := []string{"0 user ask", "2 tool ls {} files", "3 assistant " + long, "4 compaction gist", "5 assistant new"}
	equal(t, f.read("c"), want)
	equal(t, len(collect(f.Search(t.Context(), Query{Text: "FILES"}))), 1)

	for i := range steps {
		steps[i].InheritedFrom = "c"
	}
	must(store.Write(f.Root, store.Options{ID: "fork", Created: at(0), ForkOf: "c", NoTranscript: true}, append(steps, reply("new", 20_000))...))
	equal(t, f.read("fork"), want)

	check(os.RemoveAll(filepath.Join(f.Root, "brain")))
	equal(t, f.read("c"), []string{"0 user ask", "1 assistant (cleared)", "2 tool ls {} (cleared)", "3 assistant (cleared)", "4 compaction (cleared)", "5 assistant new"})
}

func transcriptLine(index, second int, typ, rest string) string {
	return fmt.Sprintf(`{"step_index":%d,"source":"MODEL","type":%q,"status":"DONE","created_at":%q,%s}`+"\n",
		index, typ, at(0).Add(time.Duration(second)*time.Second).Format(time.RFC3339), rest)
}

func TestRewoundStepsStayOut(t *testing.T) {
	f := newFixture(t)
	second, answer := store.User("instead"), with(store.Cleared, reply("", 10))
	second.Time = at(0).Add(50 * time.Second)
	f.write("c", 0, store.User("one"), reply("1", 10), second, answer)
	kept := transcriptLine(0, 0, "USER_INPUT", `"content":"one"`) + transcriptLine(1, 1, "PLANNER_RESPONSE", `"content":"1"`)
	abandoned := transcriptLine(2, 2, "USER_INPUT", `"content":"two"`) + transcriptLine(3, 3, "PLANNER_RESPONSE", `"content":"2"`) +
		transcriptLine(4, 4, "USER_INPUT", `"content":"three"`)
	prompt := transcriptLine(2, 50, "USER_INPUT", `"content":"instead"`)
	paths := transcriptPaths(f.Root, "c")
	check(os.Remove(paths[1]))

	writeFile(paths[0], kept+abandoned+prompt)
	equal(t, f.read("c"), []string{"0 user one", "1 assistant 1", "2 user instead", "3 assistant (cleared)"})

	writeFile(paths[0], kept+abandoned+prompt+transcriptLine(3, 51, "PLANNER_RESPONSE", `"content":"new"`)+prompt)
	want := []string{"0 user one", "1 assistant 1", "2 user instead", "3 assistant new"}
	equal(t, f.read("c"), want)
	f.dropDatabase("c")
	equal(t, f.read("c"), want)
}

func TestGapsAreFilled(t *testing.T) {
	f := newFixture(t)
	f.write("c", 0, store.User("a"), reply("b", 10), store.User("c"), reply("rewound", 10))
	f.sql("DELETE FROM steps WHERE idx IN (1, 3)")
	equal(t, f.read("c"), []string{"0 user a", "1 assistant b", "2 user c"})
}

func TestAFailedCallWithoutALineKeepsTheOthersPaired(t *testing.T) {
	f := newFixture(t)
	writeFile(transcriptPaths(f.Root, "c")[0],
		transcriptLine(0, 0, "PLANNER_RESPONSE", `"tool_calls":[{"name":"a","args":{}},{"name":"b","args":{}},{"name":"c","args":{}}]`)+
			transcriptLine(1, 1, "GENERIC", `"content":"of a"`)+transcriptLine(3, 1, "GENERIC", `"content":"of c"`))
	equal(t, f.read("c"), []string{"1 tool a {} of a", "0 tool b {} (unanswered)", "3 tool c {} of c"})
}

func TestStepBodies(t *testing.T) {
	call := func(args string) string { return field(5, field(4, field(2, "t"), field(3, args))) }
	listing := field(15, field(3, field(1, "src"), number(2, 1)), field(3, field(1, "go.mod")))
	for want, c := range map[string]struct {
		typ     int64
		status  int64
		payload string
	}{
		"0 tool t {} src/\ngo.mod\n":                       {132, 3, call("") + field(140, field(2, field(6, field(2, listing))))},
		"0 tool t {} a.go:3:hit\n":                         {7, 3, call("{}") + field(13, field(4, field(1, "a.go"), number(2, 3), field(3, "hit")))},
		"0 tool t {} no\nThe command exited with code -1.": {21, 3, call("{}") + field(28, number(6, 1<<64-1), field(21, field(1, "no")))},
		"0 tool t {} denied (failed)":                      {132, 7, call("{}") + field(31, field(2, "denied"))},
		`0 tool t {"raw":"{oops"} `:                        {999, 3, call("{oops")},
		`0 tool t {"CommandLine":"rm x"}  (failed)`:        {21, 3, call("") + field(28, field(23, "rm x"), number(14, 1))},
		`0 tool tool {"CommandLine":"ls"} out`:             {21, 3, field(28, field(23, "ls"), field(21, field(1, "out")))},
		`0 tool t {"Path":"/a"} out`:                       {132, 3, call("") + field(140, field(1, field(1, "Path"), field(2, "/a")), field(2, field(1, "out")))},
		"0 error overloaded":                               {15, 7, field(31, field(2, "overloaded"))},
		"0 notice (a step of type 999)":                    {999, 3, field(900, "?")},
		"0 user ab":                                        {14, 5, field(19, field(3, field(1, "a")), field(3, field(1, "b")))},
		"0 user query":                                     {14, 3, field(19, field(1, "query"))},
	} {
		equal(t, brief(items([]step{decodeStep(0, c.typ, c.status, message(c.payload))})), []string{want})
	}
}

func TestUnknownToolGetsItsOutputFromTheTranscript(t *testing.T) {
	f := newFixture(t)
	search := store.Tool("search_web", "{}", "results")
	search.Type = 33
	f.write("c", 0, search)
	writeFile(transcriptPaths(f.Root, "c")[0], transcriptLine(0, 0, "SEARCH_WEB", `"content":"results"`))
	equal(t, f.read("c"), []string{"0 tool search_web {} results"})
}

func TestFollow(t *testing.T) {
	f := newFixture(t)
	ls := store.Call{Name: "ls", Args: "{}"}
	writer := must(store.Create(f.Root, store.Options{ID: "c"}, store.User("go")))
	defer writer.Close()
	finish := func(index int, body string) {
		f.sql("UPDATE steps SET status = 3, step_payload = CAST(? || step_payload AS BLOB) WHERE idx = ?", body, index)
	}
	// Each item that arrives sets off what agy does next.
	next := []func(){
		func() { check(writer.Append(calling(ls), with(store.Running, store.Tool(ls.Name, ls.Args, "…")))) },
		func() {
			check(writer.Append(with(store.Generating, reply("ha", 10))))
			finish(2, field(140, field(2, field(1, "files"))))
		},
		func() { finish(3, field(20, field(1, "half and half"))) },
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var got []Item
	for item, err := range f.Follow(ctx, "c") {
		got = append(got, must(item, err))
		if len(got) > len(next) {
			cancel()
		} else {
			next[len(got)-1]()
		}
	}
	equal(t, brief(got), []string{"0 user go", "2 tool ls {} …", "2 tool ls {} files", "3 assistant half and half"})
}

func TestArgumentsAreAlwaysAPrintableObject(t *testing.T) {
	brackets := strings.Repeat("[", 9999) + strings.Repeat("]", 9999)
	for args, want := range map[string]string{
		` {"a":"\"` + brackets + `"}`: `{"a":"\"` + brackets + `"}`,
		`{"a":` + brackets + `}`:      `{"raw":"{\"a\":` + brackets + `}"}`,
		"{\"a\":\"\xff\"}":            "{\"a\":\"\ufffd\"}",
	} {
		if got := string(call{args: args}.tool().Args); got != want {
			t.Errorf("%.20s gave %.20s", args, got)
		}
	}
}

func TestLineEnds(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	lines := transcriptLine(0, 0, "USER_INPUT", `"content":"`+long+`"`) + "damaged\n" + transcriptLine(1, 1, "PLANNER_RESPONSE", `"content":"b"`)
	for _, end := range []string{"\n", "\r\n"} {
		var read int
		err := parseLines("f", iotest.HalfReader(strings.NewReader(strings.ReplaceAll(lines, "\n", end))), func(data []byte) error {
			_, err := parseLine(data, false)
			if err == nil {
				read++
			}
			return err
		})
		equal(t, fmt.Sprint(read, " ", err), "2 f: skipped line 2, which is damaged")
	}
}

func TestOnlyAnUnfinishedLastLineGoesUnreported(t *testing.T) {
	for last, warnings := range map[string]int{`{"step_index":1,"content":"ha`: 0, "\x00\x00\x00": 1, `{"a":1}{"a":2}`: 1, `"text`: 1} {
		f := newFixture(t)
		writeFile(transcriptPaths(f.Root, "c")[0], transcriptLine(0, 0, "USER_INPUT", `"content":"a"`)+last)
		equal(t, f.read("c"), []string{"0 user a"})
		equal(t, len(f.warnings), warnings)
	}
}

func TestErrorsAndModelsOnTranscriptLines(t *testing.T) {
	f := newFixture(t)
	writeFile(transcriptPaths(f.Root, "c")[0], transcriptLine(0, 0, "GENERIC", `"content":"out","error":"denied"`)+
		transcriptLine(1, 1, "PLANNER_RESPONSE", `"content":"ha","error":"quota","model":"gemini-x","input_tokens":5`)+
		transcriptLine(2, 2, "GENERIC", `"error":{"code":1},"content":"kept"`))
	equal(t, f.read("c"), []string{"0 tool generic {} out\ndenied", "1 assistant ha", "1 error quota", "2 tool generic {} kept"})
	equal(t, must(f.Status("c")).Model, "gemini-x")
}

func TestACheckpointWithoutASummaryCompactedOnlyIfTheContextFell(t *testing.T) {
	for after, want := range map[int]int{20_000: 1, 91_000: 0} {
		f := newFixture(t)
		f.write("c", 0, reply("a", 90_000), store.Compaction("gone"), reply("b", after))
		f.sql("UPDATE steps SET step_payload = ? WHERE idx = 1", []byte(field(30, number(16, 1))))
		equal(t, len(must(f.Status("c")).Compactions), want)
	}
}

func TestSubagentOfAnOldStep(t *testing.T) {
	f, child := newFixture(t), store.NewID()
	f.write("c", 0, store.User("a"))
	f.sql("UPDATE steps SET step_type = 127, step_payload = ?",
		[]byte(field(5, field(4, field(2, "invoke_subagent"), field(3, `{"Role":"tester"}`)))+field(143, field(5, child))))
	equal(t, must(f.Subagents(t.Context(), "c")), []Subagent{{ID: child, Role: "tester", Index: new(0)}})
}
