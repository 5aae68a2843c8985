package turn

import (
	"strings"
	"testing"

	"agy-wrap/internal/agy"
)

// factsOf reads a turn that begins at step first. Each word of steps is one of these.
// With a leading "=", it is news of the step before.
func factsOf(first int, steps string, result *agy.Result, stderr string) turnFacts {
	metered := agy.Usage{Input: 10, Output: 2}
	known := map[string]agy.Step{
		"input":      {Type: agy.UserInput, State: agy.Done},
		"answer":     {Type: agy.AgentResponse, State: agy.Done, Text: "Sow in March.\n", Usage: metered},
		"interim":    {Type: agy.AgentResponse, State: agy.Done, Text: "One moment.\n", Usage: metered},
		"refusal":    {Type: agy.AgentResponse, State: agy.Done, Text: "The prompt could not be submitted. Try rephrasing it.\n"},
		"notice":     {Type: agy.AgentResponse, State: agy.Done, Text: "Third-party quota reached. Resets in 2h.\n"},
		"thought":    {Type: agy.AgentResponse, State: agy.Done, Usage: metered},
		"cut":        {Type: agy.AgentResponse, State: agy.Done, Text: "Sow in \n"},
		"partial":    {Type: agy.AgentResponse, State: agy.Active, Text: "Sow"},
		"fault":      {Type: agy.ErrorMessage, State: agy.Done},
		"message":    {Type: agy.SystemMessage, State: agy.Done},
		"checkpoint": {Type: agy.Checkpoint, State: agy.Done},
		"question":   {Type: "unknown", State: agy.Done},
		"tool":       {Type: agy.ToolStep, State: agy.Done, ToolName: "run_command"},
		"failed":     {Type: agy.ToolStep, State: agy.Failed, ToolName: "run_command"},
		"running":    {Type: agy.ToolStep, State: agy.Active, ToolName: "run_command"},
		"invoking":   {Type: agy.ToolStep, State: agy.Active, ToolName: "invoke_subagent"},
		"subagent":   {Type: agy.SubagentStep, State: agy.Done},
		"finishing":  {Type: agy.ToolStep, State: agy.Active, ToolName: "finish"},
		"finish":     {Type: "finish", State: agy.Done},
		"kill": {
			Type: agy.ToolStep, State: agy.Done, ToolName: "manage_subagents",
			Tool: agy.Tool{Parameters: []byte(`{"Action":"kill","ConversationIds":["a"]}`)},
		},
	}
	f := turnFacts{stepFacts: new(stepFacts), result: result}
	index := first - 1
	for word := range strings.FieldsSeq(steps) {
		word, again := strings.CutPrefix(word, "=")
		if !again {
			index++
		}
		step, ok := known[word]
		if !ok {
			panic("no step " + word)
		}
		step.Index = index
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
	structured := func(why agy.Text) *agy.Result {
		return &agy.Result{Status: agy.StatusError, Error: why, StructuredOutput: []byte(`{"a":1}`)}
	}
	streamed := func(f turnFacts) turnFacts {
		f.stream = true
		return f
	}
	const busy, daemon = "UNAVAILABLE (code 503): No capacity available", "terminating 1 daemon task(s) on exit"
	const report = `AGY_ERROR: {"short_error":"` + busy + `"}`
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
		"a key that is missing":     {factsOf(0, "", nil, "modelProvider is set, but the GEMINI_API_KEY environment variable is not set."), Auth},
		"a report alone":            {factsOf(0, "", nil, `AGY_ERROR: {"short_error":"odd","retryable":true}`), Transient},
		"a 400 called retryable":    {factsOf(0, "", nil, `AGY_ERROR: {"short_error":"odd","retryable":true,"error_code":400,"code_kind":"http"}`), Error},
		"a code without words":      {factsOf(0, "input fault", failure("", "odd"), `AGY_ERROR: {"error_code":503,"code_kind":"http"}`), Transient},
		"a code of another kind":    {factsOf(0, "input fault", failure("", "odd"), `AGY_ERROR: {"error_code":503,"code_kind":"grpc"}`), Error},

		"a retried fault":                  {factsOf(0, "input fault answer", failure(answer, busy), ""), OK},
		"a retried fault with a report":    {factsOf(0, "input fault answer", failure(answer, busy), report), OK},
		"a retried fault called success":   {factsOf(0, "input cut fault answer", success(answer), ""), OK},
		"a retry that is cut again":        {factsOf(0, "input fault cut", failure("Sow in", busy), report), Transient},
		"a retry that fails again":         {factsOf(0, "input fault answer fault", failure(answer, busy), ""), Transient},
		"a retry that ends in a tool":      {factsOf(0, "input fault interim tool", failure(answer, busy), ""), Transient},
		"a fault last, called success":     {factsOf(0, "input answer fault", success(answer), ""), Error},
		"a whole answer and a late error":  {factsOf(0, "input answer", failure(answer, "context canceled"), ""), OK},
		"a report that no step explains":   {factsOf(0, "input answer", failure(answer, busy), report), Transient},
		"a cut answer and an error":        {factsOf(0, "input cut", failure("Sow in", busy), ""), Transient},
		"structured output, then an error": {factsOf(0, "input thought finishing =finish", structured("context canceled"), ""), OK},
		"structured output, then a fault":  {factsOf(0, "input finishing =finish fault", structured(busy), ""), Transient},

		"a subagent that reported":       {factsOf(0, "input invoking =subagent interim message answer", success(answer), ""), OK},
		"a subagent that failed":         {factsOf(0, "input subagent interim input answer", success(answer), ""), OK},
		"a subagent that was killed":     {factsOf(0, "input subagent thought kill answer", success(answer), ""), OK},
		"a subagent still out":           {factsOf(0, "input invoking =subagent interim", success(answer), ""), Incomplete},
		"one of two subagents still out": {factsOf(0, "input subagent subagent interim message interim", success(answer), ""), Incomplete},
		"a message before the subagent":  {factsOf(2, "input message subagent interim", success(answer), ""), Incomplete},
		"a report that is not answered":  {factsOf(0, "input subagent interim message", success(answer), ""), Incomplete},
		"a tool still running":           {factsOf(0, "input interim running", success(answer), ""), Incomplete},
		"a running tool and no words":    {factsOf(0, "input thought running", success(""), ""), Incomplete},
		"a task left behind":             {factsOf(0, "input running answer", success(answer), ""), Incomplete},
		"a daemon":                       {factsOf(0, "input running answer", success(answer), daemon), OK},
		"a daemon and another task":      {factsOf(0, "input running running answer", success(answer), daemon), Incomplete},
		"a daemon in a stream":           {streamed(factsOf(0, "input running answer", success(answer), "")), OK},
		"a running tool in a stream":     {streamed(factsOf(0, "input interim running", success(answer), "")), Incomplete},
		"a background task":              {factsOf(0, "input running =tool interim message answer", success(answer), ""), OK},
		"words, a tool, and no more":     {factsOf(0, "input interim tool", success(answer), ""), Incomplete},
		"words, a tool, and a quiet end": {factsOf(0, "input answer tool thought", success(answer), ""), OK},
		"half a response":                {factsOf(0, "input partial", success("Sow"), ""), Incomplete},
		"a question to nobody":           {factsOf(0, "input thought question answer", success(answer), ""), OK},

		"the service's refusal":         {factsOf(0, "input refusal", success(answer), ""), Error},
		"a quota notice after work":     {factsOf(0, "input interim tool notice", success(answer), ""), Quota},
		"/compact in a stream":          {streamed(factsOf(0, "input thought tool checkpoint", success(""), "")), OK},
		"/compact after an old error":   {streamed(factsOf(4, "input checkpoint", failure("", quota), "")), OK},
		"a compaction and then nothing": {streamed(factsOf(0, "input checkpoint thought", success(""), "")), Empty},
		"a checkpoint for no command":   {factsOf(0, "input checkpoint", success(""), ""), Empty},
	} {
		if got := c.facts.judge(); got.Verdict != c.want {
			t.Errorf("%s: %s (%s), want %s", name, got.Verdict, got.Reason, c.want)
		}
	}
}

func TestTexts(t *testing.T) {
	for steps, want := range map[string][2]string{
		"input answer":                     {"Sow in March.\n", "Sow in March."},
		"input interim tool answer":        {"One moment.\nSow in March.\n", "Sow in March."},
		"input answer tool thought":        {"Sow in March.\n", "Sow in March."},
		"input cut fault cut fault answer": {"Sow in March.\n", "Sow in March."},
		"input interim fault answer":       {"One moment.\nSow in March.\n", "Sow in March."},
		"input cut fault":                  {"Sow in \n", "Sow in "},
	} {
		_, answer, reply := factsOf(0, steps, nil, "").texts()
		if answer != want[0] || reply != want[1] {
			t.Errorf("%s: answer %q, reply %q", steps, answer, reply)
		}
	}
}

func TestWhenSilenceIsInOrder(t *testing.T) {
	for steps, want := range map[string]bool{
		"input":                                 false,
		"input thought running":                 true,
		"input thought running tool":            true,
		"input thought running =tool":           false,
		"input thought running failed":          false,
		"input thought failed running":          false,
		"input thought failed thought running":  true,
		"input thought running interim":         true,
		"input thought running thought tool":    false,
		"input thought running partial":         false,
		"input subagent interim":                true,
		"input subagent":                        false,
		"input subagent interim message":        false,
		"input subagent interim message answer": false,
		"input thought finishing =finish":       false,
	} {
		if got := factsOf(0, steps, nil, "").awaitsWork(); got != want {
			t.Errorf("%s: %v", steps, got)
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
		facts.texts()
		if j := facts.judge(); j.Verdict != OK && j.Reason == "" {
			t.Errorf("%s has no reason", j.Verdict)
		}
	})
}
