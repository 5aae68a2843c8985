package thread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// A Queue says how a run deals with others on its conversation.
type Queue int

// The ways to queue.
const (
	// NoQueue holds nothing before agy starts.
	NoQueue Queue = iota
	// Waits takes its turn.
	Waits
	// Nested waits only for a session name, since its own caller may hold the conversation.
	Nested
)

// LongestWait is how long a run queues for a conversation.
const LongestWait = time.Hour

// A Lease is one run's hold on its conversations: those that it asks for, and those that
// agy names. Other runs queue behind it. It is not safe for concurrent use.
type Lease struct {
	store Store
	queue Queue
	// asked are the references that the run has queued for, in order.
	asked []session.Ref
	held  map[session.Ref]func()
	// failure is why a reference could not be held, such as a state folder that cannot be
	// written. That does not keep a run from resuming.
	failure error
	// scratch is nil unless the run may delete what it makes, or is delegated.
	scratch *scratch
}

// NewLease returns a lease that holds nothing yet.
func (s Store) NewLease() *Lease { return &Lease{store: s, held: map[session.Ref]func(){}} }

// Open resolves req, and waits until no other run has what it leads to. It resolves it
// again after each wait, since the run before may have started or replaced the
// conversation. It changes no file but that of the locks.
func (l *Lease) Open(ctx context.Context, req Request, notes *note.List, warn func(string)) (Thread, error) {
	l.queue = req.Queue
	for {
		own := notes.Clone()
		t, err := l.resolve(ctx, req, own)
		if err != nil {
			return Thread{}, exit.Usage.Wrap(err)
		}
		wanted := t.toHold()
		// Runs that each kept what the other wants would wait for ever.
		if len(l.asked) > len(wanted) || !slices.Equal(l.asked, wanted[:len(l.asked)]) {
			l.release()
		}
		if len(l.asked) == len(wanted) {
			*notes = *own
			return t, nil
		}
		if err := l.await(ctx, wanted[len(l.asked)], warn); err != nil {
			return Thread{}, err
		}
	}
}

func (l *Lease) await(ctx context.Context, ref session.Ref, warn func(string)) error {
	l.asked = append(l.asked, ref)
	if l.queue == Nested && ref.Name == "" {
		l.Hold(ref.ID)
		return nil
	}
	name := cmp.Or(ref.Name, ref.ID)
	wait := effect.Wait{Busy: safefile.ErrBusy, Quiet: 30 * time.Second, Long: LongestWait, Notice: fmt.Sprintf("waiting for another run to finish with %q", name)}
	err := wait.For(ctx, warn, func(limit time.Duration) error { return l.take(ref, limit) })
	if err != nil {
		return exit.Failed.Errorf("another run is still using %q; end it, or try again later: %w", name, err)
	}
	if ref.Name != "" {
		l.store.names().SweepTemps(ref) // The holder before may have been killed in a write.
		l.store.listState()
	}
	return nil
}

// take fails only if another run has ref for all of wait.
func (l *Lease) take(ref session.Ref, wait time.Duration) error {
	if l.held[ref] != nil {
		return nil
	}
	release, err := l.store.names().Claim(ref, wait)
	switch {
	case errors.Is(err, safefile.ErrBusy):
		return err
	case err != nil:
		l.failure = err
	default:
		l.held[ref] = release
	}
	return nil
}

// Hold holds a conversation until the run ends, without waiting. It reports false while
// the run must wait for another that has it.
func (l *Lease) Hold(id string) bool {
	return !catalog.ValidID(id) || l.take(session.Ref{ID: id}, 0) == nil || l.queue == Nested
}

// Send is called before agy is started on the conversation resume, or given a prompt for
// it. resume is "" for a new one.
func (l *Lease) Send(resume string, hasPrompt bool) error {
	if l.scratch == nil {
		return nil
	}
	return l.scratch.send(resume, hasPrompt)
}

// Meet is called when agy names its conversation. Another run may have been quicker to
// hold it, since agy tells its cache for -c first.
func (l *Lease) Meet(id string) error {
	l.Hold(id)
	if l.scratch == nil {
		return nil
	}
	return l.scratch.recordConversation(id)
}

// See is called with each of agy's steps.
func (l *Lease) See(step *agy.Step) error {
	switch {
	case l.scratch == nil:
	case step.IsTool():
		l.scratch.mayHaveSubagents = l.scratch.mayHaveSubagents || step.Type == agy.SubagentStep || mayStartSubagent(step.Name())
	case step.Type == agy.UserInput && step.State == agy.Done:
		return l.scratch.sawPrompt()
	}
	return nil
}

// Close deletes what the run was not to leave, and lets the next run have the rest. failed
// says that the run did not do its work. Later calls do nothing.
func (l *Lease) Close(failed bool) error {
	defer l.release()
	if l.scratch == nil {
		return nil
	}
	s := l.scratch
	l.scratch = nil
	return s.close(failed, l.held)
}

func (l *Lease) release() {
	for _, release := range l.held {
		release()
	}
	clear(l.held)
	l.asked, l.failure = nil, nil
}
