package dialect

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/turn"
)

func TestGeminiStaysWithinOpenClawsLimits(t *testing.T) {
	var out bytes.Buffer
	d := New(Options{Name: "gemini"}, &Writer{To: &out}, nil)
	var answer strings.Builder
	output := agy.Text(strings.Repeat("\x01", 9000))
	for i := range 30000 {
		delta := fmt.Sprintf("piece %d\n", i)
		answer.WriteString(delta)
		d.Pass(agy.Line{Event: &agy.Event{Step: &agy.Step{Index: 2 * i, Type: agy.AgentResponse, Text: delta}}})
		d.Pass(agy.Line{Event: &agy.Event{Step: &agy.Step{Index: 2*i + 1, Type: agy.ToolStep, State: agy.Done, Tool: agy.Tool{Output: output}}}})
	}
	d.Finish(&turn.Outcome{Answer: answer.String()})

	var got strings.Builder
	count := map[string]int{}
	for data := range bytes.Lines(out.Bytes()) {
		var e struct{ Type, Content string }
		if err := json.Unmarshal(data, &e); err != nil {
			t.Fatal(err)
		}
		got.WriteString(e.Content)
		count[e.Type]++
	}
	if lines := bytes.Count(out.Bytes(), []byte("\n")); lines > 20000 || out.Len() > 8388608 {
		t.Errorf("%d lines, %d bytes", lines, out.Len())
	}
	if got.String() != answer.String() || count["result"] != 1 || count["tool_use"] == 0 || count["tool_use"] != count["tool_result"] {
		t.Errorf("%d of %d bytes of text; events: %v", got.Len(), answer.Len(), count)
	}
}

// Whatever agy prints, a judged turn ends in one valid result with a verdict.
func FuzzEvents(f *testing.F) {
	f.Add(`{"event":"init","conversation_id":"c","init":{}}`+"\n"+
		`noise{"event":"step_update","step_update":{"step_index":1,"state":"DONE","step_type":"agent_response","text_delta":"hi"}}`+"\n"+
		`{"event":"result","result":{"status":"SUCCESS","response":"hi","new":1e999,"error":{"message":"m"}}}`,
		`AGY_ERROR: {"short_error":"Resets in 1h"}`)
	f.Fuzz(func(t *testing.T, stdout, reason string) {
		o := &turn.Outcome{Judged: true, Wrap: turn.Wrap{Judgement: turn.Judgement{Verdict: turn.Classify(reason), Reason: reason}}}
		gemini := New(Options{Name: "gemini"}, &Writer{To: new(bytes.Buffer)}, nil)
		agy.ReadLines(strings.NewReader(stdout), func(l agy.Line) {
			if l.Event != nil && l.Event.Result != nil {
				o.Result = &l
			}
			gemini.Pass(l)
		})
		gemini.Finish(o)
		var out bytes.Buffer
		New(Options{Format: "stream-json"}, &Writer{To: &out}, nil).Finish(o)
		event := out.Bytes()
		var envelope map[string]json.RawMessage
		var result map[string]json.RawMessage
		if json.Unmarshal(event, &envelope) != nil || json.Unmarshal(envelope["result"], &result) != nil || result["wrap"] == nil {
			t.Fatalf("the result is %s", event)
		}
	})
}

func TestALongTextArrivesWhole(t *testing.T) {
	for _, answer := range []string{strings.Repeat("語", 1<<20), strings.Repeat("\x80", 2<<20)} {
		var out bytes.Buffer
		New(Options{Format: "text"}, &Writer{To: &out}, nil).Finish(&turn.Outcome{Response: answer})
		if out.String() != answer+"\n" {
			t.Errorf("%d bytes of %d arrived", out.Len(), len(answer)+1)
		}
	}
}

func TestWhatNoDeltaCarried(t *testing.T) {
	var s said
	for _, c := range []struct{ deltas, response, want string }{
		{"", "all\n", "all\n"},
		{"ä b|\n", "ä b\n", ""},
		{"ä b", "ä b\n", ""},
		{"ha", "half", "lf"},
		{"one\n", "one\n\n  two", "\n  two"},
		{"one|two", "one\n\ntwo three", " three"},
		{"other", "another text", ""},
		{"more than all", "more", ""},
	} {
		for delta := range strings.SplitSeq(c.deltas, "|") {
			s.add(delta)
		}
		if got := s.missing(c.response); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
