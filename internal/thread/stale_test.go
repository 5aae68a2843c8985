package thread

import (
	"maps"
	"testing"

	"agy-wrap/session"
)

func TestNamesThatLeadOnlyToOthersAreNotJudged(t *testing.T) {
	w := newWorld(t)
	selected, other, empty := w.old(""), w.old(""), "00000000-0000-4000-8000-000000000009"
	w.check(w.names().Bind(session.Ref{Name: "other"}, session.Target{ID: other}))
	w.check(w.names().Bind(session.Ref{Name: "rolled over"}, session.Target{ID: empty, Previous: selected}))
	found, err := Pruner{Store: w.Store}.readRefs(w.states(), map[string]bool{other: true, empty: true})
	w.check(err)
	if want := map[string]string{empty: "named", selected: "named"}; !maps.Equal(found.needed, want) || !found.anyName {
		t.Errorf("got %v, want %v", found, want)
	}
}
