package catalog

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/test/agysim/store"
)

func TestSearchIgnoresCaseInAnyScript(t *testing.T) {
	for query, found := range map[string]string{
		"hello, world": "HELLO, World", "привет": "ПРИВЕТ", "οδος": "ΟΔΟΣ", "STRASSE": "Straße", "istanbul": "İSTANBUL",
		"設定": "設定", "CAFÉ": "cafe\u0301", "a.*b": "A.*B", "100%_": "100%_", "ⱥ": "Ⱥ",
	} {
		// Characters that change their length when folded come first.
		matches := newPattern(query).search([]Item{{Role: RoleUser, Text: "ẞ İ \xff a-b\n\n" + found + "\tend"}}, nil)
		if len(matches) != 1 || matches[0].Snippet[matches[0].Start:matches[0].End] != found {
			t.Errorf("%q gave %+v, want %q", query, matches, found)
		}
	}
}

func TestSearch(t *testing.T) {
	f := newFixture(t)
	thought := reply(strings.Repeat("early ", 50)+"the Needle\nis here"+strings.Repeat(" late", 50), 10)
	thought.Thinking = "a needle?"
	f.write("new", 2, store.User(frame.Join([]frame.Block{{Kind: frame.Instructions, Body: "needle"}}, "hi")), store.Ephemeral("needle"), thought)
	f.write("old", 1, store.Tool("run_command", `{"CommandLine":"grep \"x\" \u0026\u0026 dir C:\\needle \ud83d\ude00"}`, "none"))
	found := func(q Query) (places []string) {
		for _, m := range collect(f.Search(t.Context(), q)) {
			places = append(places, m.ID+" "+string(m.Role))
		}
		return places
	}
	equal(t, found(Query{Text: "needle"}), []string{"new assistant", "old tool"})
	equal(t, found(Query{Text: "needle", Roles: []Role{RoleThinking}}), []string{"new thinking"})
	equal(t, found(Query{Text: "needle", Filter: Filter{Limit: 1}}), []string{"new assistant"})
	equal(t, found(Query{Text: "needle", Filter: Filter{ID: "old"}}), []string{"old tool"})
	equal(t, found(Query{Text: `"x" && dir c:\needle 😀`}), []string{"old tool"})
	equal(t, collect(f.Search(t.Context(), Query{Text: "needle"}))[0].Snippet,
		"…"+strings.Repeat("early ", 6)+"the Needle is here"+strings.Repeat(" late", 14)+" l…")
}

func TestFoldAgreesWithItsSlowForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.StringMatching(`[ -~]{0,20}`))).Draw(t, "parts"), "")
		var want []byte
		for _, r := range s {
			want = foldRune(want, r)
		}
		if got := fold(nil, s); !bytes.Equal(got, want) {
			t.Fatalf("%q folds to %q, want %q", s, got, want)
		}
	})
}

func FuzzSearch(f *testing.F) {
	f.Add("Straße İ \xff", "sse i")
	f.Fuzz(func(t *testing.T, s, query string) {
		for _, m := range newPattern(query).search([]Item{{Text: s}}, nil) {
			if utf8.ValidString(s) && !utf8.ValidString(m.Snippet[m.Start:m.End]) {
				t.Errorf("the match in %q splits a character", m.Snippet)
			}
		}
		if utf8.ValidString(s) {
			equal(t, unescaped(must(json.Marshal(s))), `"`+s+`"`)
		}
	})
}

// Whatever agy's files hold, the items must be printable.
func printable(t *testing.T, steps ...step) {
	t.Helper()
	settleCheckpoints(steps)
	list := items(steps)
	newPattern("x").search(list, nil)
	if _, err := json.Marshal(list); err != nil {
		t.Error(err)
	}
}

func FuzzStep(f *testing.F) {
	f.Add(int64(132), int64(3), []byte(field(5, field(1, number(1, 1<<62)), field(4, field(3, `{"a":"\u00e9"}`)))+field(140, field(2, field(1, "out")))))
	f.Add(int64(15), int64(3), []byte(field(20, field(1, "text"), field(7, field(2, "name")))))
	f.Fuzz(func(t *testing.T, typ, status int64, payload []byte) {
		printable(t, decodeStep(0, typ, status, payload))
	})
}

func FuzzTranscript(f *testing.F) {
	f.Add(transcriptLine(0, 0, "PLANNER_RESPONSE", `"tool_calls":[{"name":"a","args":{"b":"\"c\""}}]`) + transcriptLine(2, 0, "GENERIC", `"error":"x"`))
	f.Fuzz(func(t *testing.T, text string) {
		var steps []step
		_ = parseLines("fuzz", strings.NewReader(text), func(data []byte) error {
			s, err := parseLine(data, true)
			steps = append(steps, s)
			return err
		})
		printable(t, steps...)
	})
}

func FuzzAnnotation(f *testing.F) {
	f.Add(`it's "\x`)
	f.Fuzz(func(t *testing.T, title string) {
		annotatedTitle(title)
		equal(t, annotatedTitle("pinned:true title:"+strconv.Quote(title)), title)
	})
}
