package thread

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/note"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/thread/ondisk"
)

type world struct {
	Store
	t *testing.T
}

func newWorld(t *testing.T) world {
	home := t.TempDir()
	return world{NewStore(environ.Env{"HOME=" + home, "USERPROFILE=" + home}, t.TempDir()), t}
}

func (w world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

var longAgo = time.Now().AddDate(0, 0, -100)

func (w world) write(o store.Options, steps ...store.Step) string {
	w.t.Helper()
	id, err := store.Write(w.root(), o, steps...)
	w.check(err)
	return id
}

func (w world) old(parent string) string {
	return w.write(store.Options{Created: longAgo, Parent: parent}, store.User("old"), store.Reply("yes", store.Usage{Input: 1}))
}

func (w world) addPrompt(id string) {
	w.t.Helper()
	c, _, err := store.Open(w.root(), store.Options{ID: id})
	w.check(err)
	step := store.User("one more")
	step.Time = time.Now()
	w.check(errors.Join(c.Append(step), c.Close()))
}

func (w world) open(req Request) *Lease {
	w.t.Helper()
	lease := w.NewLease()
	w.t.Cleanup(lease.release)
	thread, err := lease.Open(w.t.Context(), req, new(note.List), nil)
	w.check(err)
	for _, e := range thread.Effects() {
		w.check(e.Apply(w.t.Context(), nil))
	}
	return lease
}

func (w world) want(stored bool, ids ...string) {
	w.t.Helper()
	for i, id := range ids {
		if w.has(id) != stored {
			w.t.Errorf("conversation %d: stored is %t", i, !stored)
		}
	}
}

func (w world) planPruning() (Pruner, Pruning) {
	w.t.Helper()
	p := Pruner{Store: w.Store, Before: time.Now().AddDate(0, 0, -30)}
	plan, err := p.Plan(w.t.Context())
	w.check(err)
	return p, plan
}

func noProgress(int, int) {}

func TestAFamilyStaysIfAnyOfItComesIntoUseDuringAPrune(t *testing.T) {
	for name, use := range map[string]func(w world, parent, child string){
		"the parent is held":    func(w world, parent, _ string) { w.open(Request{Resume: Reference{Value: parent}, Queue: Waits}) },
		"the subagent is held":  func(w world, _, child string) { w.open(Request{Resume: Reference{Value: child}, Queue: Waits}) },
		"the parent had a turn": func(w world, parent, _ string) { w.addPrompt(parent) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			parent, other := w.old(""), w.old("")
			child := w.old(parent)
			p, plan := w.planPruning()
			use(w, parent, child)
			done, err := p.Apply(t.Context(), plan, noProgress)
			if err == nil || len(plan.Conversations) != 3 || len(done.Conversations) != 1 {
				t.Errorf("deleted %d of %d (%v)", len(done.Conversations), len(plan.Conversations), err)
			}
			w.want(true, parent, child)
			w.want(false, other)
		})
	}
}

func TestAnInterruptedPruneReportsWhatHasGone(t *testing.T) {
	w := newWorld(t)
	ids := []string{w.old(""), w.old(""), w.old("")}
	p, plan := w.planPruning()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	done, err := p.Apply(ctx, plan, func(int, int) { interrupt() })
	left := slices.DeleteFunc(ids, func(id string) bool { return !w.has(id) })
	if err != nil || len(done.Conversations) != 1 || len(left) != 2 || slices.Contains(left, done.Conversations[0].ID) {
		t.Errorf("reported %v (%v), and left %v", done.Conversations, err, left)
	}
}

func TestAConversationWithoutAUsableTimeIsNotOld(t *testing.T) {
	w := newWorld(t)
	epoch := store.User("from a machine without a clock")
	epoch.Time = time.Unix(60, 0)
	writtenNow := func(id string) string {
		w.check(os.Chtimes(store.Path(w.root(), id), time.Now(), time.Now()))
		return id
	}
	writtenNow(w.write(store.Options{Created: longAgo}, store.User("first"), epoch))
	writtenNow(w.write(store.Options{Created: time.Unix(1, 0)}, epoch))
	w.write(store.Options{Created: time.Unix(1, 0)}, epoch)
	copiedHere := writtenNow(w.old(""))
	_, plan := w.planPruning()
	if len(plan.Conversations) != 1 || plan.Conversations[0].ID != copiedHere {
		t.Errorf("would delete %+v", plan.Conversations)
	}
}

func TestWhatARunHasMetCannotBeReset(t *testing.T) {
	w := newWorld(t)
	id := w.old("")
	lease := w.open(Request{Queue: Waits})
	w.check(lease.Meet(id))
	if _, err := (Backups{w.Store}).Reset(id); !errors.Is(err, ondisk.ErrInUse) {
		t.Errorf("got %v", err)
	}
	w.check(lease.Close(false))
	_, err := (Backups{w.Store}).Reset(id)
	w.check(err)
}

func TestAnEphemeralRunDeletesOnlyWhatIsAllItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(w world, id string)
		stays     bool
	}{
		"alone":                 {func(world, string) {}, false},
		"with another's prompt": {world.addPrompt, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			before := w.old("")
			lease := w.open(Request{Ephemeral: true})
			w.check(lease.Send("", true))
			id := w.write(store.Options{}, store.User("mine"))
			w.check(lease.Meet(id))
			c.meanwhile(w, id)
			if err := lease.Close(false); (err != nil) != c.stays {
				t.Errorf("Close: %v", err)
			}
			w.want(c.stays, id)
			w.want(true, before)
			if len(w.ledger().entries()) > 0 {
				t.Error("the ledger still lists the run")
			}
		})
	}
}

func TestCutoffs(t *testing.T) {
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.Local)
	for value, want := range map[string]time.Time{
		"30d": now.AddDate(0, 0, -30), "6min": now.Add(-6 * time.Minute), "1h30m": now.Add(-90 * time.Minute), "0s": now,
		"2027-01-31": now.Add(-12 * time.Hour), "6m": {}, "6M": {}, "1.5m": {}, "2062-01-01": {}, "2027-01-31T12:01": {}, "": {},
	} {
		if got, err := ParseCutoff(value, now); !got.Equal(want) || (err != nil) != want.IsZero() {
			t.Errorf("%q: got %v, %v", value, got, err)
		}
	}
}
