package run

import (
	"errors"
	"slices"
	"testing"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// scripted is an attempter that gives its outcomes in order.
type scripted struct {
	outcomes    []turn.Outcome
	asked       []plan.Attempt
	released    []int
	interrupted bool
}

func (s *scripted) try(a plan.Attempt, prior turn.Prior, _ bool) (attempt, error) {
	n := len(s.asked)
	s.asked = append(s.asked, a)
	return attempt{outcome: prior.Join(s.outcomes[n]), conversation: s.outcomes[n].Conversation, release: func() { s.released = append(s.released, n) }}, nil
}

func (s *scripted) pause(time.Duration) bool { return !s.interrupted }
func (s *scripted) pauseError() error        { return errInterrupted }
func (s *scripted) canResume(id string) bool { return id != "" && id != "unstored" }
func (s *scripted) stopped() bool            { return false }
func (s *scripted) warn(string)              {}

func ended(v turn.Verdict, conversation string, tools int) turn.Outcome {
	o := turn.Outcome{Conversation: conversation, Tools: tools}
	o.Verdict, o.Usage, o.Attempts = v, agy.Usage{Input: 10}, 1
	return o
}

func runScript(s *scripted) (*turn.Outcome, error) {
	policy := recovery.Policy{Retries: 2, Models: []recovery.Model{{Name: "a", Pool: "A"}, {Name: "b", Pool: "B"}}}
	r := retries{course: recovery.Course{Policy: policy, Remembered: func(string) time.Time { return time.Time{} }}}
	return r.run(s, &plan.Watch{Turn: turn.Turn{MayRetry: true}}, false)
}

func TestWhereEachAttemptGoesOn(t *testing.T) {
	ok := ended(turn.OK, "c", 0)
	for name, c := range map[string]struct {
		outcomes []turn.Outcome
		later    []plan.Attempt
	}{
		"a retry stays in the conversation": {
			[]turn.Outcome{ended(turn.Transient, "c", 0), ok}, []plan.Attempt{{Conversation: "c"}},
		},
		"a start that fails does not lose it": {
			[]turn.Outcome{ended(turn.Transient, "c", 0), ended(turn.Transient, "", 0), ok}, []plan.Attempt{{Conversation: "c"}, {Conversation: "c"}},
		},
		"one that was never stored is not asked for": {
			[]turn.Outcome{ended(turn.Transient, "unstored", 0), ok}, []plan.Attempt{{}},
		},
		"a fallback stays in it too": {
			[]turn.Outcome{ended(turn.Quota, "c", 0), ok}, []plan.Attempt{{Model: 1, Conversation: "c"}},
		},
		"after a tool it carries on": {
			[]turn.Outcome{ended(turn.Quota, "c", 1), ok}, []plan.Attempt{{Model: 1, Conversation: "c", CarryOn: true}},
		},
		"a tool is never replayed elsewhere": {[]turn.Outcome{ended(turn.Quota, "unstored", 1)}, nil},
		"a lasting failure ends the turn":    {[]turn.Outcome{ended(turn.Billing, "c", 0)}, nil},
	} {
		s := &scripted{outcomes: slices.Clone(c.outcomes)}
		o, err := runScript(s)
		n := len(c.outcomes)
		if err != nil || !slices.Equal(s.asked[1:], c.later) || !slices.Equal(s.released, []int{n - 1}) {
			t.Fatalf("%s: asked for %+v, and released %v (%v)", name, s.asked, s.released, err)
		}
		if o.Verdict != c.outcomes[n-1].Verdict || o.Attempts != n || o.Usage.Input != int64(10*n) {
			t.Errorf("%s: got %+v", name, o.Wrap)
		}
	}
}

func TestAnInterruptedPauseStartsNothing(t *testing.T) {
	s := &scripted{outcomes: []turn.Outcome{ended(turn.Transient, "c", 0)}, interrupted: true}
	o, err := runScript(s)
	if !errors.Is(err, errInterrupted) || o.Reason != "interrupted" || o.Attempts != 1 {
		t.Errorf("got %+v, %v", o, err)
	}
}
