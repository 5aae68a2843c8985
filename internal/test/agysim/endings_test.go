package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// outline gives a stream's steps after the prompt as "INDEX STATE TYPE", and its result. It marks a finished model call
// that has no usage as cut, and leaves out the deltas of an answer in progress.
func outline(t *testing.T, stream string) string {
	t.Helper()
	var parts []string
	for line := range strings.Lines(stream) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		switch step := e.Step; {
		case e.Result != nil:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %q %s", e.Result.Status, e.Result.Response, string(e.Result.Structured))))
		case step == nil || step.Type == "user_input" || (step.Type == "agent_response" && step.State == "ACTIVE"):
		case step.Type == "agent_response" && step.Usage == tokens{}:
			parts = append(parts, fmt.Sprintf("%d cut %q", step.Index, step.Delta))
		case step.Type == "agent_response":
			parts = append(parts, fmt.Sprintf("%d model", step.Index))
		default:
			parts = append(parts, fmt.Sprintf("%d %s %s", step.Index, step.State, step.Type))
		}
	}
	return strings.Join(parts, "; ")
}

func TestEndsOfATurn(t *testing.T) {
	const schema, started = `--json-schema={"type":"object"}`, "1 model; 2 ACTIVE tool; "
	for _, c := range []struct{ script, knob, flag, want, stderr string }{
		{script: "retry overload; say b", want: `1 DONE error_message; 2 model; SUCCESS "b\n"`},
		{script: "retry overload; say b", knob: "VERSION=1.5.12", want: `1 DONE error_message; 2 model; ERROR "b\n"`},
		{script: "cut a; say b", want: `1 cut "a\n"; 2 DONE error_message; 3 model; SUCCESS "a\nb\n"`},
		{script: "say a; result-error context canceled", want: `1 model; ERROR "a\n"`},
		{script: "subagent; say a; report; say b", want: started + `2 DONE subagent; 3 DONE system_message; 4 model; 5 DONE system_message; 6 model; SUCCESS "a\nb\n"`},
		{script: "subagent; say a", knob: "VERSION=1.5.13", want: started + `2 DONE subagent; 3 model; SUCCESS "a\n"`},
		{
			script: "background; say a; report; say b", want: started + `2 DONE tool; 3 model; 4 DONE system_message; 5 model; SUCCESS "a\nb\n"`,
			stderr: "root agent idle; waiting for 1 background task(s) to finish\n",
		},
		{
			script: "background; say a", knob: "VERSION=1.2.8", want: started + `3 model; SUCCESS "a\n"`,
			stderr: "root agent idle; waiting up to 5s for 1 background task(s)\nterminating 1 background task(s) on exit\n",
		},
		{script: "daemon; say a", want: started + `3 model; SUCCESS "a\n"`, stderr: "terminating 1 daemon task(s) on exit\n"},
		{script: "partial a; tool-start list_dir; end", want: started + `SUCCESS "a\n"`},
		{script: `say a; say {"n":1}`, flag: schema, want: `1 model; 2 model; 3 ACTIVE tool; 3 DONE finish; SUCCESS "a\n{\"n\":1}\n" {"n":1}`},
		{script: `finish {"n":2}`, flag: schema, want: started + `2 DONE finish; SUCCESS "" {"n":2}`},
		{script: "tool ask_question", want: `1 model; 2 DONE unknown; 3 model; SUCCESS "A1: \n"`},
		{script: "refusal", want: `1 model; SUCCESS "The prompt could not be submitted. Try other words.\n"`},
		{script: "quota-notice third-party", want: `1 model; SUCCESS "Third-party quota reached. Resets in 4h53m54s.\n"`},
	} {
		t.Run(c.script, func(t *testing.T) {
			args := append([]string{"--output-format=stream-json", "-p", "sim: " + c.script}, strings.Fields(c.flag)...)
			var knobs []string
			if c.knob != "" {
				knobs = []string{"AGYSIM_" + c.knob}
			}
			stdout, stderr := agy(t, t.TempDir(), "", knobs, args...)
			if got := outline(t, stdout); got != c.want || stderr != c.stderr {
				t.Errorf("got  %s\nwant %s\nstderr %q", got, c.want, stderr)
			}
		})
	}
}
