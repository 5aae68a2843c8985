package recovery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/turn"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func models(names string) (all []Model) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, Model{name, name[:1]})
	}
	return all
}

// play has each attempt of a turn fail as the next word of failures says, and returns
// the steps. A word is a verdict, with seconds until a reset.
func play(c *Course, now time.Time, failures string) string {
	verdicts := map[string]turn.Verdict{
		"quota": turn.Quota, "busy": turn.Transient, "model": turn.Model, "billing": turn.Billing, "auth": turn.Auth,
	}
	var steps []string
	left := strings.Fields(failures)
	c.Begin(now)
	for {
		step := c.Next(now, 0)
		switch {
		case step.Stop:
			return strings.Join(append(steps, "stop"), " ")
		case step.Wait > 0:
			steps, now = append(steps, step.Wait.String()), now.Add(step.Wait)
			continue
		}
		steps = append(steps, c.Models[step.Model].Name)
		if len(left) == 0 {
			return strings.Join(steps, " ")
		}
		word, seconds, _ := strings.Cut(left[0], ":")
		o := new(turn.Outcome)
		o.Verdict = verdicts[word]
		_, _ = fmt.Sscan(seconds, &o.RetryAfterSeconds)
		c.Failed(o, now)
		left = left[1:]
	}
}

func TestOneTurn(t *testing.T) {
	for _, c := range []struct {
		models          string
		retries         int
		wait, gSpentFor time.Duration
		failures, want  string
	}{
		{"g1", 2, 0, 0, "busy busy busy", "g1 500ms g1 1s g1 stop"},
		{"g1", 2, 0, 0, "busy", "g1 500ms g1"},
		{"g1", 2, 0, 0, "quota:40", "g1 40s g1"},
		{"g1", 2, 0, 0, "quota:400", "g1 stop"},
		{"g1", 2, 0, 0, "quota", "g1 stop"},
		{"g1", 2, 0, time.Hour, "", "stop"},
		{"g1 c1", 2, time.Hour, 0, "billing", "g1 stop"},
		{"g1 c1", 2, time.Hour, 0, "auth", "g1 stop"},

		{"g1 g2 c1", 0, 0, 0, "quota:400", "g1 c1"},
		{"g1 g2 c1", 0, 0, 0, "quota", "g1 c1"},
		{"g1 g2 c1", 0, 0, 0, "busy model", "g1 g2 c1"},
		{"g1 c1", 1, 0, 0, "busy busy busy busy", "g1 500ms g1 c1 500ms c1 stop"},
		{"g1 c1", 0, 0, 0, "quota:1 quota:1", "g1 c1 stop"},
		{"g1 g2 c1", 0, 0, time.Hour, "", "c1"},
		{"g1 g2", 0, 0, time.Hour, "", "stop"},
		{"g1 g2", 1, 0, 20 * time.Second, "", "20s g1"},

		{"g1", 0, time.Hour, 0, "quota:600", "g1 10m0s g1"},
		{"g1", 0, time.Hour, 0, "quota:2400 quota:2400", "g1 40m0s g1 stop"},
		{"g1", 0, time.Hour, 0, "quota", "g1 stop"},
		{"g1", 0, time.Hour, 10 * time.Minute, "", "10m0s g1"},
		{"g1", 0, time.Hour, 2 * time.Hour, "", "stop"},
		{"g1 c1", 0, time.Hour, 0, "quota:900 quota:600", "g1 c1 10m0s c1"},
		{"g1", 0, 10 * time.Second, 0, "quota:1 quota:1 quota:1 quota:1", "g1 1s g1 2s g1 4s g1 stop"},
	} {
		course := &Course{Policy: Policy{models(c.models), c.retries, c.wait}, Remembered: func(pool string) time.Time {
			if pool == "g" {
				return start.Add(c.gSpentFor)
			}
			return time.Time{}
		}}
		if got := play(course, start, c.failures); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestWhatLaterTurnsRemember(t *testing.T) {
	for failure, want := range map[string][2]string{
		"busy": {"g1", "g1"}, "model": {"c1", "c1"}, "quota": {"c1", "g1"}, "quota:60": {"c1", "g1"}, "quota:9000": {"c1", "c1"},
	} {
		c := &Course{Policy: Policy{Models: models("g1 c1")}, Remembered: func(string) time.Time { return time.Time{} }}
		play(c, start, failure)
		got := [2]string{play(c, start.Add(time.Second), ""), play(c, start.Add(time.Hour), "")}
		if got != want {
			t.Errorf("after %s: got %v", failure, got)
		}
	}
}

func TestWaitingRunsStartApart(t *testing.T) {
	wait := func(jitter float64) time.Duration {
		c := &Course{Policy: Policy{Models: models("g1"), WaitQuota: time.Hour}, Remembered: func(string) time.Time { return start.Add(time.Hour) }}
		c.Begin(start)
		return c.Next(start, jitter).Wait
	}
	if wait(0) != time.Hour || wait(1) != time.Hour+30*time.Second {
		t.Errorf("the waits are from %s to %s", wait(0), wait(1))
	}
}

func TestARetryHeedsAPoolThatWasSpentDuringItsPause(t *testing.T) {
	var spentUntil time.Time
	c := Course{Policy: Policy{Models: models("g1 c1"), Retries: 1}}
	c.Remembered = func(pool string) time.Time { return map[string]time.Time{"g": spentUntil}[pool] }
	c.Begin(start)
	c.Next(start, 0)
	c.Failed(&turn.Outcome{Wrap: turn.Wrap{Judgement: turn.Judgement{Verdict: turn.Transient}}}, start)
	pause := c.Next(start, 0).Wait
	spentUntil = start.Add(time.Hour)
	if step := c.Next(start.Add(pause), 0); pause == 0 || step.Model != 1 || step.Wait != 0 {
		t.Errorf("after %s: %+v", pause, step)
	}
}
