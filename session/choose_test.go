package session_test

import (
	"errors"
	"testing"

	"agy-wrap/session"
)

func TestChoose(t *testing.T) {
	type (
		state  = session.State
		limits = session.Limits
		choice = session.Choice
	)
	name, id := session.Ref{Name: "review"}, session.Ref{ID: "a"}
	a, b := session.Target{ID: "a"}, session.Target{ID: "b", Previous: "a"}
	const start, rollOver = session.Start, session.RollOver
	for title, c := range map[string]struct {
		ref    session.Ref
		state  state
		limits limits
		want   choice
	}{
		"a stored id":          {id, state{Target: a, Stored: true}, limits{CanBind: true}, choice{ID: "a"}},
		"an id that moved":     {id, state{Target: b, Stored: true}, limits{}, choice{ID: "b"}},
		"at the cap":           {id, state{Target: a, Stored: true, Bytes: 10}, limits{MaxBytes: 10}, choice{ID: "a"}},
		"without a cap":        {id, state{Target: a, Stored: true, Bytes: 1 << 40}, limits{}, choice{ID: "a"}},
		"a missed recap":       {id, state{Target: b, Stored: true, Empty: true}, limits{}, choice{ID: "b", RecapOf: "a"}},
		"a new name":           {name, state{}, limits{CanBind: true, Strict: true}, choice{Action: start, Bind: true}},
		"a name at a terminal": {name, state{}, limits{}, choice{Action: start}},
		"a name's lost chat":   {name, state{Target: a}, limits{CanBind: true}, choice{Action: start, ID: "a", Bind: true, Previous: "a"}},
		"an unknown id":        {id, state{Target: a}, limits{CanBind: true}, choice{Action: start, ID: "a"}},
		"a host's lost id":     {id, state{Target: a}, limits{CanBind: true, KeepsID: true}, choice{Action: start, ID: "a", Bind: true, Previous: "a"}},
		"a host's bad id": {
			session.Ref{ID: "../a"}, state{Target: session.Target{ID: "../a"}}, limits{CanBind: true, KeepsID: true},
			choice{Action: start, ID: "../a"},
		},
		"a successor that was never stored": {
			id, state{Target: b}, limits{CanBind: true},
			choice{Action: start, ID: "b", Bind: true, Previous: "a", RecapOf: "a"},
		},
		"over the cap, and diverged": {
			id, state{Target: b, Stored: true, Bytes: 11, Diverged: true}, limits{MaxBytes: 10},
			choice{Action: rollOver, Bind: true, Previous: "b", RecapOf: "b", Why: "conversation b has 11 bytes, more than max-resume-bytes (10)"},
		},
		"diverged": {
			name, state{Target: a, Stored: true, Diverged: true}, limits{},
			choice{Action: rollOver, Bind: true, Previous: "a", Why: "the host has rewritten its history"},
		},
	} {
		got, err := session.Choose(c.ref, c.state, c.limits)
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v (%v), want %+v", title, got, err, c.want)
		}
	}
	if _, err := session.Choose(id, state{Target: a}, limits{Strict: true}); !errors.Is(err, session.ErrNotFound) {
		t.Errorf("an unknown id under Strict: %v", err)
	}
}
