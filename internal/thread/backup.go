package thread

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/exit"
	"agy-wrap/session"
)

func backupDir(state string) string { return filepath.Join(state, "backups") }

// Backups are the conversations that were reset.
type Backups struct{ store Store }

// Backups returns the store's backups, or why it can keep none.
func (s Store) Backups() (Backups, error) {
	if s.State == "" {
		return Backups{}, exit.Usage.Errorf("there is no state folder to keep backups in; set HOME or XDG_STATE_HOME")
	}
	return Backups{s}, nil
}

// List returns the backups, newest first.
func (bs Backups) List() ([]session.Backup, error) { return session.Backups(backupDir(bs.store.State)) }

// PlanReset returns the backup that [Backups.Reset] would make now, or why it would refuse.
func (bs Backups) PlanReset(id string) (session.Backup, error) {
	if isHeld(bs.store.states(), id) {
		return session.Backup{}, heldError(session.Ref{ID: id})
	}
	return session.PlanReset(backupDir(bs.store.State), bs.store.root(), id)
}

// Reset moves a conversation to a backup, unless a run holds it.
func (bs Backups) Reset(id string) (backup session.Backup, err error) {
	err = whileHolding(bs.store.states(), byID(id), func() error {
		backup, err = session.Reset(backupDir(bs.store.State), bs.store.root(), id)
		return err
	})
	return backup, err
}

// A Restoration brings a backup back.
type Restoration struct {
	session.Backup
	// Successor is the conversation that has taken its place since, or "".
	Successor string
	// Name is the session name that is to lead to it again, or "".
	Name string
}

// PlanRestore returns the restoration of the newest backup that word names. That is a
// conversation's id, a session name, the start of a backup's name, or "last".
func (bs Backups) PlanRestore(backups []session.Backup, word string) (Restoration, error) {
	leadsTo := func(id string) string {
		target, _ := bs.store.names().Resolve(session.Ref{ID: id}) // Restore removes a damaged link too.
		return target.ID
	}
	named, err := bs.store.Named(word)
	if err != nil {
		return Restoration{}, err
	}
	ref := word
	// After its next turn a name has another conversation, to which the old one is linked.
	ofName := slices.IndexFunc(backups, func(b session.Backup) bool { return named != "" && leadsTo(b.ID) == named })
	if ofName >= 0 {
		ref = backups[ofName].ID
	}
	backup, err := chooseBackup(backups, ref, bs.store.root())
	r := Restoration{Backup: backup}
	if successor := leadsTo(backup.ID); successor != backup.ID {
		r.Successor = successor
	}
	if ofName >= 0 && r.Successor != "" {
		r.Name = word
	}
	return r, err
}

// CheckRestore returns why [Backups.Restore] would refuse now, or nil.
func (bs Backups) CheckRestore(r Restoration) error {
	return session.CheckRestore(r.Backup, bs.store.root())
}

// Restore carries r out. A host that still sends the id gets that conversation again.
func (bs Backups) Restore(r Restoration) error {
	refs := byID(r.ID)
	if r.Name != "" {
		refs = append(refs, session.Ref{Name: r.Name})
	}
	return whileHolding(bs.store.states(), refs, func() error {
		if err := session.Restore(r.Backup, bs.store.root()); err != nil {
			return err
		}
		err := bs.store.names().Unlink(r.ID)
		if err == nil && r.Name != "" {
			err = bs.store.names().Bind(session.Ref{Name: r.Name}, session.Target{ID: r.ID})
		}
		if err != nil {
			return fmt.Errorf("the conversation is back, but its successor keeps its place: %w", err)
		}
		return nil
	})
}

// chooseBackup returns the newest of backups that ref names, preferring those
// that came from root. backups are newest first, and ref is a conversation's id,
// the start of a backup's name, or "last".
func chooseBackup(backups []session.Backup, ref, root string) (session.Backup, error) {
	matches := slices.DeleteFunc(slices.Clone(backups), func(b session.Backup) bool { return b.ID != ref })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(slices.Clone(backups), func(b session.Backup) bool {
			return ref != "last" && !strings.HasPrefix(filepath.Base(b.Path), ref)
		})
	}
	if len(matches) == 0 {
		return session.Backup{}, exit.Usage.Errorf("no backup of %q; agy-wrap sessions restore lists them", ref)
	}
	fromRoot := slices.IndexFunc(matches, func(b session.Backup) bool { return b.Root == root })
	chosen := matches[max(fromRoot, 0)]
	other := slices.IndexFunc(matches, func(b session.Backup) bool { return b.ID != chosen.ID })
	if other >= 0 && ref != "last" {
		return session.Backup{}, exit.Usage.Errorf("%q starts both %s and %s; give more of it", ref, chosen.ID, matches[other].ID)
	}
	return chosen, nil
}
