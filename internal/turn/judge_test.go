package turn

import (
	"strings"
	"testing"

	"agy-wrap/internal/agy"
)

// factsOf reads a turn that begins at step first. Each word of steps is one of
// these, and a later word for a tool is news of the same step.
func factsOf(first int, steps string, result *agy.Result, stderr string) turnFacts {
	known := map[string]agy.Step{
		"input":    {Type: agy.UserInput, State: agy.Done},
		"answer":   {Type: agy.AgentResponse, State: agy.Done, Text: "Sow in March.\n"},
		"partial":  {Type: agy.AgentResponse, State: agy.Active, Text: "Sow"},
		"fault":    {Type: agy.ErrorMessage, State: agy.Done},
		"tool":     {Type: agy.ToolStep, State: agy.Done, ToolName: "run_command"},
		"running":  {Type: agy.ToolStep, State: agy.Active, ToolName: "run_command"},
		"subagent": {Type: agy.SubagentStep, State: agy.Done},
	}
	f := turnFacts{stepFacts: new(stepFacts), result: result}
	for i, word := range strings.Fields(steps) {
		step := known[word]
		step.Index = first + i
		f.add(&step)
	}
	for line := range strings.Lines(stderr) {
		f.stderr.read(line)
	}
	return f
}

func TestVerdicts(t *testing.T) {
	const answer, quota = "Sow in March.\n", "Individual quota reached. Resets in 1h."
	success := func(response string) *agy.Result { return &agy.Result{Status: agy.StatusSuccess, Response: response} }
	failure := func(response string, why agy.Text) *agy.Result {
		return &agy.Result{Status: agy.StatusError, Response: response, Error: why}
	}
	denied := &agy.Result{Status: agy.StatusSuccess, DeniedActions: []agy.DeniedAction{{Action: "command"}}}
	for name, c := range map[string]struct {
		facts turnFacts
		want  Verdict
	}{
		"an answer":                 {factsOf(0, "input answer", success(answer), ""), OK},
		"no answer":                 {factsOf(0, "input", success(""), ""), Empty},
		"a quota":                   {factsOf(0, "input fault", failure("", quota), ""), Quota},
		"a quota as the answer":     {factsOf(0, "input", success(quota), ""), Quota},
		"a fault after the answer":  {factsOf(0, "input answer fault", failure(answer, "code 503"), ""), Transient},
		"an earlier turn's error":   {factsOf(4, "input answer", failure(answer, quota), ""), OK},
		"a refused tool":            {factsOf(0, "input answer tool", denied, ""), Denied},
		"an earlier turn's refusal": {factsOf(4, "input", denied, ""), Empty},
		"a timeout called success":  {factsOf(0, "input partial", success("Sow"), "[agy] print timeout after 5s"), Timeout},
		"killed background tasks":   {factsOf(0, "input answer", success(answer), "terminating 1 background task(s) on exit"), Incomplete},
		"no result":                 {factsOf(0, "input answer", nil, ""), Incomplete},
		"a sign-in prompt":          {factsOf(0, "", nil, "Authentication required. Please visit the URL"), Auth},
		"a report alone":            {factsOf(0, "", nil, `AGY_ERROR: {"short_error":"odd","retryable":true}`), Transient},
	} {
		if got := c.facts.judge(); got.Verdict != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got.Verdict, got.Reason, c.want)
		}
	}
}

// Whatever agy prints, a failed turn has a reason.
func FuzzJudge(f *testing.F) {
	f.Add(`{"event":"step_update","step_update":{"step_index":1,"state":"DONE","step_type":"agent_response","text_delta":"hi"}}`+"\n"+
		`{"event":"result","result":{"status":"SUCCESS","response":"hi","error":{"message":"m"}}}`, `AGY_ERROR: {"short_error":"Resets in 1h"}`)
	f.Fuzz(func(t *testing.T, stdout, stderr string) {
		facts := factsOf(0, "", nil, stderr)
		agy.ReadLines(strings.NewReader(stdout), func(l agy.Line) {
			switch {
			case l.Step() != nil:
				facts.add(l.Step())
			case l.Event != nil:
				facts.result = l.Event.Result
			}
		})
		if j := facts.judge(); j.Verdict != OK && j.Reason == "" {
			t.Errorf("%s has no reason", j.Verdict)
		}
	})
}
