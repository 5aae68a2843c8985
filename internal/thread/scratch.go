package thread

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// A scratch is the conversations that one run has made and may have to delete: all that an
// ephemeral run starts, or a fork that comes to nothing. A delegated run has one only to
// restore what -c means.
type scratch struct {
	entry
	store     Store
	ephemeral bool
	// unlock is set while the ledger lists the run.
	unlock func()
	// copyName is the session name that the fork was given, or "".
	copyName string
	// sent counts the prompts that the run gave agy, and seen those among agy's steps.
	sent, seen int
	// mayHaveSubagents is false while agy's events show nothing that could start one. To look
	// for them lists all conversations.
	mayHaveSubagents bool
}

// newScratch is for a run whose agy works in the folder dir. It touches no file.
func (s Store) newScratch(dir string, ephemeral, interactive bool) *scratch {
	e := entry{Version: entryVersion, Root: s.root(), Dir: dir, UnseenTurns: interactive, name: strings.ToLower(rand.Text()[:12])}
	return &scratch{entry: e, store: s, ephemeral: ephemeral, mayHaveSubagents: interactive}
}

// begin notes what -c means, and puts the run in the ledger.
func (s *scratch) begin() error {
	if s.unlock != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.logPath()), 0o700); err != nil {
		return err
	}
	return s.store.ledger().withLatestLocked(func() (err error) {
		if err := s.store.ledger().adoptLatest(s.Dir); err != nil {
			return err
		}
		s.Began = time.Now()
		s.Before = s.store.ledger().candidates(s.entry)
		s.unlock, err = s.store.ledger().lock(s.name, time.Second)
		if err != nil {
			return err
		}
		return s.save()
	})
}

// save writes the run's entry, if the ledger lists it.
func (s *scratch) save() error {
	if s.unlock == nil {
		return nil
	}
	return datadir.WriteJSON(s.store.ledger().entryPath(s.name), s.entry)
}

func (s *scratch) unlist() error {
	if s.unlock == nil {
		return nil
	}
	path := s.store.ledger().entryPath(s.name)
	err := os.Remove(path)
	safefile.SweepTemps(path, 0)
	safefile.SyncFolder(filepath.Dir(path)) // An entry that came back after a crash would cost a fork.
	s.unlock()
	s.unlock = nil
	return err
}

// copy copies the conversation from to the new id to. The ledger lists the copy until it
// is whole, or in an ephemeral run until that ends, so a kill leaves no half of one.
func (s *scratch) copy(from, to string) error {
	s.Copy, s.Started = to, append(s.Started, to)
	err := s.save()
	if err == nil {
		err = s.begin()
	}
	if err == nil {
		err = copyFiles(s.Root, from, to)
	}
	s.Began = time.Now() // Later steps are the copy's own.
	switch {
	case err != nil:
		return err
	case s.ephemeral:
		return s.save()
	}
	return s.unlist()
}

func (s *scratch) send(resume string, hasPrompt bool) error {
	if hasPrompt {
		s.sent++
	}
	s.Turns = max(s.sent, s.seen)
	if !s.keepsOutOfLatest() {
		return nil
	}
	return s.store.ledger().withLatestLocked(func() error {
		if s.isDelegated() {
			s.add(resume)
		}
		s.Starting, s.Before = resume == "", s.store.ledger().candidates(s.entry)
		return s.save()
	})
}

func (s *scratch) sawPrompt() error {
	s.seen++
	if s.seen <= s.Turns {
		return nil
	}
	s.Turns = s.seen
	return s.save()
}

// keepsOutOfLatest reports whether -c must never mean the run's conversations.
func (s *scratch) keepsOutOfLatest() bool { return s.ephemeral || (s.isDelegated() && s.unlock != nil) }

// add puts a conversation in the run's entry, and reports whether it was missing.
func (s *scratch) add(id string) bool {
	list := &s.Started
	if s.isDelegated() {
		list = &s.Kept
	}
	missing := catalog.ValidID(id) && !slices.Contains(*list, id)
	if missing {
		*list = append(*list, id)
	}
	return missing
}

// recordConversation adds one that agy has named, and restores -c at once. The agy of an
// ephemeral run is never asked for one that was there before, so it is the run's own.
func (s *scratch) recordConversation(id string) error {
	if !s.keepsOutOfLatest() || !catalog.ValidID(id) {
		return nil
	}
	if s.add(id) || s.Starting {
		s.Starting = false
		if err := s.save(); err != nil {
			return err
		}
	}
	return errors.Join(s.markAll(), s.restoreLatest(slices.Concat(s.Started, s.Kept)))
}

// close deletes what the run was not to leave. own are the references that it holds.
func (s *scratch) close(failed bool, own map[session.Ref]func()) error {
	// A reader may have a conversation open, such as another run that lists them.
	const patience = 5 * time.Second
	if s.unlock == nil && (s.Copy == "" || !failed || s.copyWasAnswered()) {
		return nil
	}
	if !s.ephemeral {
		s.Turns = max(s.Turns, 1)
	}
	err := s.end(patience, own)
	if s.copyName != "" && !s.store.has(s.Copy) {
		if named, _ := s.store.Named(s.copyName); named == s.Copy {
			_, forgetErr := s.store.Forget(s.copyName)
			err = errors.Join(err, forgetErr)
		}
	}
	if err != nil {
		return fmt.Errorf("the run has left something: %w", err)
	}
	return nil
}

// copyWasAnswered reports whether the model has done anything in the fork, or that is unknown.
func (s *scratch) copyWasAnswered() bool {
	stored, err := catalog.Catalog{Root: s.Root}.Read(s.Copy)
	return err != nil || slices.ContainsFunc(stored.Items, func(item catalog.Item) bool {
		byModel := item.Role == catalog.RoleAssistant || item.Role == catalog.RoleTool || item.Role == catalog.RoleCompaction
		return byModel && (item.Time.IsZero() || item.Time.After(s.Began))
	})
}

var errJoined = errors.New("another run may have added to it")

// end finishes the work of a run that is over, and releases its entry.
func (s *scratch) end(patience time.Duration, own map[session.Ref]func()) error {
	if s.unlock != nil {
		defer s.unlock()
	}
	if s.isDelegated() {
		return s.keepAll()
	}
	return s.deleteAll(patience, own)
}

// deleteAll deletes what the run has started, and takes it out of the ledger. What is in
// use for longer than patience stays in the ledger, for a later run. A conversation with
// another run's prompt stays for good.
func (s *scratch) deleteAll(patience time.Duration, own map[session.Ref]func()) (errs error) {
	ids := s.toDelete()
	if s.Copy != "" {
		errs = ondisk.RemoveTree(draftPath(s.Root, s.Copy))
	}
	families, err := s.families(ids)
	if err != nil {
		return errors.Join(errs, err)
	}
	for _, family := range families {
		check := func() error {
			if (!s.UnseenTurns || s.Picks) && s.prompts(family[0]) > s.Turns {
				return errJoined
			}
			errs = errors.Join(errs, s.restoreLatest(family))
			return nil
		}
		err := whileInUse(patience, func() error { return s.store.deleteFamily(family, own, check) })
		switch {
		case errors.Is(err, errJoined):
			errs = errors.Join(errs, fmt.Errorf("conversation %s stays, since %w", family[0], err))
		case err != nil:
			return errors.Join(errs, err)
		}
	}
	os.Remove(s.logPath())
	return errors.Join(errs, s.unlist())
}

// families returns each of ids with its subagents after it.
func (s *scratch) families(ids []string) (families [][]string, err error) {
	var recent []catalog.Summary
	if len(ids) > 0 && (s.mayHaveSubagents || slices.ContainsFunc(ids, s.storedMayHaveSubagents)) {
		// Steps may be stamped to the second.
		recent, err = catalog.Catalog{Root: s.Root}.List(context.Background(), catalog.Filter{Since: s.Began.Truncate(time.Second), Subagents: true})
	}
	children := childrenOf(recent)
	for _, id := range ids {
		families = append(families, familyOf(id, children))
	}
	return families, err
}

// storedMayHaveSubagents asks a conversation's own steps, since the events can leave one out.
func (s *scratch) storedMayHaveSubagents(id string) (may bool) {
	own, err := catalog.Catalog{Root: s.Root, Warn: func(error) { may = true }}.Read(id)
	return may || err != nil || slices.ContainsFunc(own.Items, func(item catalog.Item) bool {
		return item.Role == catalog.RoleNotice || (item.Tool != nil && mayStartSubagent(item.Tool.Name))
	})
}

// mayStartSubagent is true of every tool that is not known to start none.
func mayStartSubagent(tool string) bool {
	switch tool {
	case "run_command", "view_file", "list_dir", "find_by_name", "grep_search", "write_to_file",
		"replace_file_content", "multi_replace_file_content", "search_web", "read_url_content", "call_mcp_tool", "finish":
		return false
	}
	return true
}

// childrenOf maps conversations to their subagents.
func childrenOf(all []catalog.Summary) map[string][]string {
	children := map[string][]string{}
	for _, c := range all {
		if c.Parent != "" {
			children[c.Parent] = append(children[c.Parent], c.ID)
		}
	}
	return children
}

// familyOf returns id, and then all its descendants, each after its parent.
func familyOf(id string, children map[string][]string) []string {
	family := []string{id}
	for i := 0; i < len(family); i++ {
		for _, child := range children[family[i]] {
			if !slices.Contains(family, child) {
				family = append(family, child)
			}
		}
	}
	return family
}

// prompts counts the prompts in a conversation, less those that a fork has inherited.
func (e entry) prompts(id string) (count int) {
	db := &stored{root: e.Root, id: id, notes: new(note.List)} // Nobody can have resumed a damaged one.
	defer db.close()
	for item := range db.past().History {
		if id == e.Copy && !item.Time.After(e.Began) {
			break
		}
		if item.Role == catalog.RoleUser {
			count++
		}
	}
	return count
}

// restoreLatest makes -c mean the user's own thread wherever it means one of ids.
func (s *scratch) restoreLatest(ids []string) error {
	return s.store.ledger().withLatestLocked(func() error {
		own := slices.DeleteFunc(s.store.ledger().candidates(s.entry), func(id string) bool { return slices.Contains(ids, id) })
		return datadir.EditLatest(s.Root, func(latest map[string]string) {
			for dir, id := range latest {
				switch {
				case !slices.Contains(ids, id):
				case s.isDelegated() && slices.Index(s.Before, id) == 0 && s.store.ledger().marks.read(id).Adopted:
				case len(own) > 0 && safefile.Same(dir, s.Dir):
					latest[dir] = own[0]
				default:
					delete(latest, dir)
				}
			}
		})
	})
}
