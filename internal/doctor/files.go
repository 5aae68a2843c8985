package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"

	"agy-wrap/catalog"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/view"
	"agy-wrap/mcpbridge"
)

// sampled is how many of the newest conversations are decoded. A change of
// agy's format shows in those first.
const sampled = 20

// few is how many items of a list a check names.
const few = 3

func checkConversations(ctx context.Context, root string) Check {
	if root == "" {
		return Skip.found("there is no home folder to find agy's conversations in")
	}
	var damage []string
	c := catalog.Catalog{Root: root, Warn: func(err error) { damage = append(damage, err.Error()) }}
	list, err := c.List(ctx, catalog.Filter{Limit: sampled})
	if err != nil {
		return Fail.found("%v", err).fix("check the owner and mode of %s", root)
	}
	decoded := 0
	for _, s := range list {
		if s.Source != catalog.SourceDatabase || s.Steps == 0 {
			continue
		}
		if err := decode(root, s.ID); err != nil {
			damage = append(damage, fmt.Sprintf("%s: %v", s.ID, err))
		} else {
			decoded++
		}
	}
	const reset = "move a damaged one aside with: agy-wrap sessions reset ID"
	switch {
	case damage != nil && decoded == 0:
		return Fail.found("no recent conversation decodes: %s", view.Some(damage, few)).
			fix("if agy still resumes them, its format has changed: update agy-wrap; otherwise %s", reset)
	case damage != nil:
		return Warn.found("decoded %s, but not: %s", view.Counted(decoded, "conversation"), view.Some(damage, few)).fix(reset)
	case decoded == 0:
		return OK.found("%s has none to decode", root)
	}
	return OK.found("decoded the latest %s in %s", view.Counted(decoded, "conversation"), root)
}

// decode reads the database as a turn does. The catalog's own reading would
// hide a new format behind the transcripts.
func decode(root, id string) error {
	db, err := catalog.Open(root, id)
	if err != nil {
		return err
	}
	defer db.Close()
	err = errors.New("it has steps, but no text could be read from them")
	for item, damage := range db.Recent() {
		if damage != nil {
			return damage
		} else if item.Text != "" {
			err = nil
		}
	}
	return err
}

func (e Exam) leftovers() (checks []Check) {
	const sweep = "any run through the wrapper removes them, for instance: agy-wrap --version"
	if folders := stage.Leftovers(stage.Ledger(e.Env.StateDir())); len(folders) > 0 {
		checks = append(checks, Warn.found("killed runs left %s: %s", view.Counted(len(folders), "staged folder"), view.Some(folders, few)).fix(sweep))
	}
	if paths := stage.TempLeftovers(os.TempDir(), 0); len(paths) > 0 {
		checks = append(checks, Warn.found("killed processes left the text of conversations in %s", view.Some(paths, few)).fix(sweep))
	}
	if ids := (thread.Sweep{Store: thread.NewStore(e.Env, e.home().Data)}).Leftovers(); len(ids) > 0 {
		checks = append(checks, Warn.found("killed runs left ephemeral conversations or unfinished forks: %s", view.Some(ids, few)).fix(sweep))
	}
	if paths := (confine.Sweep{Ledger: confine.Ledger(e.Env.StateDir())}).Leftovers(); len(paths) > 0 {
		checks = append(checks, Warn.found("killed runs under --confine left %s: %s", view.Counted(len(paths), "stand-in"), view.Some(paths, few)).fix(sweep))
	}
	if path := e.home().MCPConfig(); path != "" && (mcpbridge.File{Path: path}).Abandoned() {
		checks = append(checks, Warn.found("a killed run in direct mode left its servers, and any tokens of theirs, in %s", path).fix(sweep))
	}
	if checks == nil {
		return []Check{OK.found("no killed run has left anything")}
	}
	return checks
}
