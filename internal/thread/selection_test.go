package thread

import (
	"slices"
	"testing"
	"time"
)

func TestASelectionTakesWholeFamiliesThatAreIdle(t *testing.T) {
	w := newWorld(t)
	parent, otherParent, held, bystander := w.old(""), w.old(""), w.old(""), w.old("")
	child, otherChild := w.old(parent), w.old(otherParent)
	w.open(Request{Resume: Reference{Value: held}, Queue: Waits})
	p := Pruner{Store: w.Store, Before: time.Now(), Only: &Selection{Matches: []Match{{ID: parent}, {ID: otherChild}, {ID: held}}}}
	plan, err := p.Plan(t.Context())
	w.check(err)
	done, err := p.Apply(t.Context(), plan, noProgress)
	w.check(err)
	if len(done.Kept) != 2 || !slices.Contains(done.Kept, Kept{otherChild, "subagent"}) || !slices.Contains(done.Kept, Kept{held, "in use"}) {
		t.Errorf("kept %v", done.Kept)
	}
	w.want(false, parent, child)
	w.want(true, otherParent, otherChild, held, bystander)
}
