package thread

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/note"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// A Binding makes a name or an id lead to the conversation that agy starts.
type Binding struct {
	store Store
	ref   session.Ref
	// current is where ref leads now, and previous the conversation whose recap the new one needs.
	current, previous string
	traits            session.Traits
}

// Describe says where the id is stored. A nil Binding has nothing to say.
func (b *Binding) Describe() note.Change {
	if b == nil {
		return note.Change{}
	}
	return note.Change{What: "store the new conversation's id in " + b.store.State, Why: "the caller will go on using its own name or id"}
}

// Bind carries the binding out for the conversation id, unless it leads there already.
func (b *Binding) Bind(id string) error {
	replaced := b.current
	if id == replaced {
		return nil
	}
	b.current = id
	b.store.listState()
	// Through these links a host finds the successor, and a name finds its backups.
	links := []session.Ref{b.ref}
	for _, old := range []string{b.previous, replaced} {
		if ref := (session.Ref{ID: old}); catalog.ValidID(old) && !slices.Contains(links, ref) {
			links = append(links, ref)
		}
	}
	traits := b.traits
	for _, ref := range links {
		traits.Root = b.store.root()
		if err := b.store.names().Link(ref, session.Target{ID: id, Previous: b.previous}, traits); err != nil {
			return fmt.Errorf("the next run will not find conversation %s: %w", id, err)
		}
		traits = session.Traits{}
	}
	return nil
}

// nameConversation gives the binding's unused session name to the conversation id.
func (l *Lease) nameConversation(b Binding, id string) effect.Effect {
	return effect.New("give the conversation the session's name", "the name is not in use", func(context.Context, *effect.Run) error {
		if l.scratch != nil {
			l.scratch.copyName = b.ref.Name
		}
		return b.Bind(id)
	})
}

// rememberModel stores what a session name has learnt.
func rememberModel(names session.Store, name session.Ref, traits session.Traits) effect.Effect {
	return effect.New("store the model and level under the session's name", "they are not what it was last given", func(_ context.Context, run *effect.Run) error {
		if err := names.SetTraits(name, traits); err != nil {
			run.Warnf("session %q will not remember its model: %v", name.Name, err)
		}
		return nil
	})
}

func (l *Lease) copyConversation(f fork) effect.Effect {
	return effect.New("copy conversation "+f.from+" to "+f.to, "the original is to stay as it is", func(context.Context, *effect.Run) error {
		l.Hold(f.to)
		if err := l.scratch.copy(f.from, f.to); err != nil {
			return fmt.Errorf("cannot fork conversation %s: %w", f.from, err)
		}
		return nil
	})
}

// Effects returns what must be done for the thread before its first turn's effects.
func (t Thread) Effects() []effect.Effect {
	s := t.lease.scratch
	switch {
	case t.ephemeral:
		return []effect.Effect{effect.New("delete the conversations that this run starts, when it ends", "it is ephemeral", s.makeEphemeral)}
	case t.delegated:
		return []effect.Effect{effect.New("mark the run's conversation, and keep -c as it is", "it is a delegation", s.keepOutOfLatest)}
	}
	return nil
}

func (s *scratch) makeEphemeral(context.Context, *effect.Run) error {
	if err := s.begin(); err != nil {
		return fmt.Errorf("cannot make the run ephemeral: %w", err)
	}
	return nil
}

func (s *scratch) keepOutOfLatest(_ context.Context, run *effect.Run) error {
	if err := s.begin(); err != nil {
		run.Warnf("-c may come to mean this delegation: %v", err)
	}
	return nil
}

// Sweep deletes the ephemeral conversations and half-made forks that killed runs left.
type Sweep struct{ Store Store }

// Describe announces the sweep if the ledger lists any run.
func (e Sweep) Describe() note.Change {
	if len(e.Store.ledger().entries()) == 0 {
		return note.Change{}
	}
	return note.Change{What: "delete the ephemeral conversations and unfinished forks of any runs that were killed", Why: "the ledger lists such runs"}
}

// Apply sweeps. It leaves for later a run whose agy is still running.
func (e Sweep) Apply(_ context.Context, run *effect.Run) error {
	e.eachDead(func(s *scratch) {
		if err := s.end(0, nil); err != nil && !errors.Is(err, ondisk.ErrInUse) {
			run.Warnf("after a killed run: %v", err)
		}
	})
	return nil
}

// Leftovers lists the conversations that the sweep would delete.
func (e Sweep) Leftovers() (ids []string) {
	e.eachDead(func(dead *scratch) { ids = append(ids, dead.toDelete()...) })
	return ids
}

// eachDead visits what each killed run has left, under that run's lock.
func (e Sweep) eachDead(visit func(*scratch)) {
	store, l := e.Store, e.Store.ledger()
	tryLock := func(name string) (func(), error) { return l.lock(name, 0) }
	for name, release := range leftover.Dead(l.entryNames(), tryLock) {
		if dead, ok := l.readEntry(name); ok { // It may have ended in order meanwhile.
			store.Catalog = catalog.Catalog{Root: dead.Root}
			visit(&scratch{entry: dead, store: store, unlock: release, mayHaveSubagents: true})
		}
	}
}
