package recovery

import (
	"testing"
	"time"

	"agy-wrap/internal/turn"
)

func TestNoWaitPassesTheDeadline(t *testing.T) {
	for _, c := range []struct {
		models         string
		retries        int
		left           time.Duration
		failures, want string
	}{
		{"g1", 5, 2 * time.Second, "busy busy busy", "g1 500ms g1 1s g1 stop"},
		{"g1 c1", 5, time.Second, "busy busy", "g1 500ms g1 c1"},
		{"g1", 5, 30 * time.Second, "quota:40", "g1 stop"},
		{"g1 c1", 5, 30 * time.Second, "quota:40", "g1 c1"},
		{"g1", 0, 10 * time.Minute, "quota:600", "g1 stop"},
		{"g1", 0, 11 * time.Minute, "quota:600", "g1 10m0s g1"},
	} {
		course := &Course{Policy: Policy{models(c.models), c.retries, time.Hour}, Deadline: start.Add(c.left), Remembered: func(string) time.Time { return time.Time{} }}
		if got := play(course, start, c.failures); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheSpreadOfAWaitLeavesTimeForTheTurn(t *testing.T) {
	reset := start.Add(time.Hour)
	c := &Course{Policy: Policy{Models: models("g1"), WaitQuota: time.Hour}, Deadline: reset.Add(10 * time.Second), Remembered: func(string) time.Time { return reset }}
	c.Begin(start)
	if step := c.Next(start, 1); step.Wait != time.Hour+5*time.Second {
		t.Errorf("got %+v", step)
	}
}

func TestNoPauseOnAPoolThatAnotherRunFoundSpent(t *testing.T) {
	var spentUntil time.Time
	c := Course{Policy: Policy{Models: models("g1"), Retries: 3}, Remembered: func(string) time.Time { return spentUntil }}
	c.Begin(start)
	c.Next(start, 0)
	spentUntil = start.Add(time.Hour)
	c.Failed(&turn.Outcome{Wrap: turn.Wrap{Judgement: turn.Judgement{Verdict: turn.Transient}}}, start)
	if step := c.Next(start, 0); !step.Stop || step.Why == "" {
		t.Errorf("got %+v", step)
	}
}
