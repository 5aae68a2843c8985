package quota

import (
	"testing"
	"time"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/exit"
)

func TestMinimumJudgesTheGroupThatWasAskedFor(t *testing.T) {
	group := func(name, description string, left float64) Group {
		return Group{name, description, []Window{{Remaining: &left}}}
	}
	fresh := Report{
		Groups: []Group{
			group("Gemini Models", "Flash and Pro, but not Argon", 0.5),
			group("Gemini 4 Argon", "", 0),
			group("Claude and GPT models", "Apart from Gemini", 0),
		},
		Spent: []Spent{{Pool: "Argon"}},
	}
	stale := fresh
	stale.Stale = true
	for _, c := range []struct {
		report Report
		word   string
		want   exit.Code
	}{
		{fresh, "gemini", 0}, {fresh, "GEMINI", 0}, {fresh, "flash", 0},
		{fresh, "argon", 10}, {fresh, "gemini 4", 10}, {fresh, "", 10},
		{stale, "gemini", 1}, {stale, "claude", 10},
	} {
		chosen, err := c.report.Only(c.word)
		if err != nil {
			t.Fatal(err)
		}
		var got exit.Code
		if err := chosen.CheckMinimum(5, time.Now()); err != nil {
			got = exit.CodeOf(err, 1)
		}
		if got != c.want {
			t.Errorf("%q, stale %v: exit %d, want %d", c.word, c.report.Stale, got, c.want)
		}
	}
}

func TestAMarkFromTheFutureHoldsNothingBack(t *testing.T) {
	m, now := NewMemory(t.TempDir(), "data"), time.Now()
	seen := now.AddDate(1, 0, 0)
	if err := m.Mark(Spent{"Gemini", config.Account, seen, seen.Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}
	if !m.Until(config.Account, "Gemini").IsZero() || m.All(now) != nil {
		t.Error("the pool counts as spent")
	}
	m.Clear(config.Account, "Gemini", now)
	if !m.Empty() {
		t.Error("a good turn left the mark")
	}
}
