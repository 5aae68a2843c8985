package turn

import (
	"errors"
	"testing"
	"time"

	"agy-wrap/internal/agy"
)

func TestMoreWordingsOfErrors(t *testing.T) {
	for message, want := range map[string]Verdict{
		"failed to start conversation: backend returned an empty conversation id":  Transient,
		"iterateResponseStream: error unmarshalling: unexpected end of JSON input": Transient,
		"--settings: unexpected end of JSON input":                                 Error,
		"maxMessageTokens must be positive, got 0":                                 Context,
		"Account ineligible: this is not available in your location":               Auth,
	} {
		if got := Classify(message); got != want {
			t.Errorf("%q is %s, want %s", message, got, want)
		}
	}
}

func TestQuotaWait(t *testing.T) {
	const daily, retry = "quotaId:GenerateRequestsPerDayPerProjectPerModel-FreeTier ", "Please retry in 47s."
	for _, c := range []struct {
		message string
		hour    int
		want    time.Duration
	}{
		{"limit: 20, quotaId:RequestsPerMinute " + retry, 3, 47 * time.Second},
		{"limit: 20, " + daily + retry, 3, 5 * time.Hour},
		{daily + retry, 9, 23 * time.Hour},
		{"limit: 0, " + daily + retry, 3, 0},
		{"quotaValue:0 " + retry, 3, 0},
	} {
		if got := quotaWait(c.message, time.Date(2026, 1, 5, c.hour, 0, 0, 0, time.UTC)); got != c.want {
			t.Errorf("%q at %d: %s, want %s", c.message, c.hour, got, c.want)
		}
	}
}

func TestOutputIsStaleWithoutAFinishOfThisTurn(t *testing.T) {
	result := &agy.Result{Status: agy.StatusSuccess, StructuredOutput: []byte(`{"beds":2}`)}
	for steps, want := range map[string]bool{"input answer": true, "input finishing": true, "input finishing =finish": false} {
		if got := factsOf(4, steps, result, "").outputIsStale(); got != want {
			t.Errorf("%s: %t", steps, got)
		}
	}
}

// With no database to name a sender, the place of a message tells.
func TestAMessageRightAfterASubagentsStartIsNoReport(t *testing.T) {
	for steps, want := range map[string]bool{
		"input subagent message interim":                true,
		"input subagent message interim message answer": false,
		"input subagent message message answer":         false,
	} {
		if got := factsOf(0, steps, nil, "").awaitsWork(); got != want {
			t.Errorf("%s: %t", steps, got)
		}
	}
}

func TestOneSubagentCannotReportForAnother(t *testing.T) {
	all := team{out: []string{"a", "b"}}
	if !all.addMessage("a", true) || all.addMessage("a", true) || all.addMessage("", true) || len(all.out) != 1 {
		t.Errorf("still out: %q", all.out)
	}
}

func TestEachFileMustBeOpened(t *testing.T) {
	turn := Turn{Images: []string{"/run/own/image-1.png", "/run/own/image-2.png"}}
	files := filesOf(turn)
	for i, step := range []agy.Step{
		{State: agy.Done, Tool: agy.Tool{Parameters: []byte(`{"Path":"/run/own/image-1.png"}`)}},
		{State: agy.Failed, Tool: agy.Tool{Parameters: []byte(`{"Path":"/run/own/image-2.png"}`)}},
		{State: agy.Done, Tool: agy.Tool{Parameters: []byte(`{"Path":"/run/other/image-2.png"}`)}},
		{State: agy.Done, Tool: agy.Tool{Parameters: []byte(`{"CommandLine":"ls /run/own"}`), Output: "image-2.png"}},
	} {
		step.Type, step.Index = agy.ToolStep, i
		files.add(&step)
	}
	turn.Prior = Prior{}.CarryingOn(&Outcome{unopened: files.unopened}, "")
	for _, f := range []promptFiles{files, filesOf(turn)} {
		if got := f.unread(); got != "the attached image-2.png" {
			t.Errorf("unread: %q", got)
		}
	}
}

func TestAnAnswerIsCheckedWithItsEarlierPart(t *testing.T) {
	turn := Turn{Prior: Prior{}.CarryingOn(new(Outcome), "1. Dig."), CheckAnswer: errors.New}
	if err := turn.checkAnswer("2. Sow.", false); err == nil || err.Error() != "1. Dig.\n2. Sow." {
		t.Errorf("the check saw %q", err)
	}
}
