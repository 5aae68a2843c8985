package turn

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/agy"
)

func TestClassify(t *testing.T) {
	for message, want := range map[string]Verdict{
		"Authentication required. Please visit https://example.com/?code=429":             Auth,
		"Authentication expired. Please log back in.":                                     Auth,
		"Verify your account to continue.":                                                Auth,
		"Eligibility check failed: UNAVAILABLE (code 503): The service is down.":          Transient,
		"stream idle timeout (5m0s): context deadline exceeded":                           Transient,
		"the connection was interrupted: subscriber fell behind updates, stalled for 7s":  Transient,
		"/model is answered by the CLI itself and is unavailable with --input-format":     Error,
		"FAILED_PRECONDITION (code 400): User location is not supported for the API use.": Error,
		"context canceled": Error,
	} {
		if got := Classify(message); got != want {
			t.Errorf("%q is %s, want %s", message, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"Resets in 3h10m0s.": 11400 * time.Second, "Resets in 40s": 40 * time.Second, "resets in 2d 3h.": 51 * time.Hour,
		"[map[retryDelay:40s]]": 40 * time.Second, `"retryDelay":"1.5s"`: 1500 * time.Millisecond, "Resets in a while": 0,
	} {
		if got := retryAfter(message); got != want {
			t.Errorf("%q: %s, want %s", message, got, want)
		}
	}
}

func TestGeminiStaysWithinOpenClawsLimits(t *testing.T) {
	var out bytes.Buffer
	d := newDialect(&Options{Dialect: "gemini"}, &sink{to: &out}, nil)
	var answer strings.Builder
	output := agy.Text(strings.Repeat("\x01", 9000))
	for i := range 30000 {
		delta := fmt.Sprintf("piece %d\n", i)
		answer.WriteString(delta)
		d.pass(agy.Line{Event: &agy.Event{Step: &agy.Step{Index: 2 * i, Type: agy.AgentResponse, Text: delta}}})
		d.pass(agy.Line{Event: &agy.Event{Step: &agy.Step{Index: 2*i + 1, Type: agy.ToolStep, State: agy.Done, Tool: agy.Tool{Output: output}}}})
	}
	d.finish(&outcome{response: answer.String()})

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
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		p := &process{run: &run{Options: &Options{Check: true}}}
		h := hearing{evidence: &p.turn}
		for l := range strings.Lines(stderr) {
			h.stderr.read(l)
		}
		gemini := newDialect(&Options{Dialect: "gemini"}, &sink{to: new(bytes.Buffer)}, nil)
		agy.ReadLines(strings.NewReader(stdout), func(l agy.Line) {
			switch e := l.Event; {
			case e != nil && e.Result != nil:
				p.result, h.result = &l, e.Result
			case e != nil && e.Step != nil:
				p.turn.add(e.Step)
			}
			gemini.pass(l)
		})
		o := &outcome{Judgement: h.judge()}
		p.wrapUp(o)
		gemini.finish(o)
		var envelope map[string]json.RawMessage
		var result map[string]json.RawMessage
		if json.Unmarshal(o.envelope, &envelope) != nil || json.Unmarshal(envelope["result"], &result) != nil || result["wrap"] == nil {
			t.Fatalf("the result is %s", o.envelope)
		}
	})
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
