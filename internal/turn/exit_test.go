package turn

import (
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/launch"
)

func TestExitStatus(t *testing.T) {
	code := func(n int) launch.Status { return launch.Status{Code: n} }
	termed := launch.Status{Signal: syscall.SIGTERM}
	for name, c := range map[string]struct {
		summary Summary
		want    launch.Status
	}{
		"agy's own":                     {Summary{Verdict: Quota, Ending: Ending{Status: code(3)}}, code(3)},
		"agy's own success":             {Summary{Verdict: Denied}, code(0)},
		"checked":                       {Summary{Check: true, Verdict: Denied}, code(15)},
		"checked, with an old error":    {Summary{Check: true, AgyError: "old", Ending: Ending{Status: code(3)}}, code(0)},
		"a stream that ends badly":      {Summary{Check: true, Stream: true, Ending: Ending{Status: code(2)}}, code(1)},
		"in band":                       {Summary{Check: true, InBand: true, Verdict: Quota}, code(0)},
		"in band, but a hook failed":    {Summary{Check: true, InBand: true, Verdict: Denied, Code: 125}, code(125)},
		"in band, but interrupted":      {Summary{Check: true, InBand: true, Verdict: Error, Signal: syscall.SIGTERM}, code(1)},
		"death by the caller's signal":  {Summary{Check: true, Verdict: Error, Signal: syscall.SIGTERM, Ending: Ending{Status: termed}}, termed},
		"a failure that was a warning":  {Summary{PromptOnStdin: true, Verdict: Quota, AgyError: "quota"}, code(3)},
		"a dropped prompt":              {Summary{PromptOnStdin: true, Verdict: Empty, Code: 13}, code(13)},
		"stopped, and agy exits with 0": {Summary{Verdict: Timeout, Ending: Ending{Stopped: true}}, code(12)},
		"stopped, and agy fails":        {Summary{Verdict: Timeout, Ending: Ending{Stopped: true, Status: code(1)}}, code(1)},
		"stopped, but rescued":          {Summary{Ending: Ending{Stopped: true, Status: termed}}, code(0)},
		"lingered":                      {Summary{Ending: Ending{Lingered: true, Status: termed}}, code(0)},
		"lingered after a failure":      {Summary{Verdict: Quota, Ending: Ending{Lingered: true, Status: termed}}, code(1)},
	} {
		if got := c.summary.ExitStatus(); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestTheLastFailureOfAStreamCounts(t *testing.T) {
	var s Summary
	for _, v := range []Verdict{Quota, Empty, OK} {
		s.Add(&Outcome{Wrap: Wrap{Judgement: Judgement{Verdict: v}}})
	}
	if s.Verdict != Empty || s.Code != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestWhatMayPass(t *testing.T) {
	outcome := func(v Verdict, reason string) Outcome { return Outcome{Wrap: Wrap{Judgement: judgement(v, reason)}} }
	printTimeout, stalled := outcome(Timeout, ""), outcome(Timeout, "")
	printTimeout.Began, stalled.Began, stalled.Stopped = true, true, true
	for _, c := range []struct {
		outcome Outcome
		want    bool
	}{
		{outcome(Transient, ""), true},
		{outcome(Auth, signInReason), true},
		{outcome(Auth, "API key not valid"), false},
		{outcome(Quota, "Resets in 40s"), true},
		{outcome(Quota, "Resets in 4h"), false},
		{outcome(Quota, "quota reached"), false},
		{outcome(Billing, ""), false},
		{printTimeout, false},
		{stalled, true},
	} {
		if got := c.outcome.MayPass(time.Minute); got != c.want {
			t.Errorf("%+v: got %v", c.outcome, got)
		}
	}
}
