package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/history"
	"agy-wrap/internal/text"
)

type sessionsPruneCmd struct {
	Before string `required:"" placeholder:"AGE" help:"Take conversations last updated earlier than this long ago (12h, 30d, 8w) or this date (2026-06-28)."`
	Yes    bool   `help:"Delete them for good. Without this they are only listed."`
}

type pruneReport struct {
	history.Pruning
	Bytes   int64 `json:"bytes"`
	Deleted bool  `json:"deleted"`
}

func (c sessionsPruneCmd) Run(a *app, sessions *sessionsCmd) error {
	before, err := history.ParseAge(c.Before)
	switch {
	case err != nil:
		return exit.Usage.Errorf("--before: %w", err)
	case c.Before == "":
		return exit.Usage.Errorf("--before needs an age such as 30d")
	case a.env.StateDir() == "":
		return exit.Usage.Errorf("there is no state folder to find session names in; set HOME or XDG_STATE_HOME")
	}
	return sessions.browse(a, func(b *browser) error {
		pruner := history.Pruner{Catalog: b.catalog, Store: history.Names(a.env), Before: before, UsualRoot: agy.FindHome(a.env, new(agy.Args)).Data}
		plan, err := pruner.Plan(b.ctx)
		if err != nil {
			return err
		}
		b.progress.Clear()
		r := pruneReport{Pruning: plan, Deleted: c.Yes && !a.dryRun}
		if c.Yes {
			err = a.apply(func() (err error) {
				r.Pruning, err = pruner.Apply(b.ctx, plan)
				return err
			})
		}
		for _, s := range r.Conversations {
			r.Bytes += s.Bytes
		}
		if b.json {
			return errors.Join(err, b.printJSON(r))
		}
		return errors.Join(err, b.printPruning(r, c.Yes))
	})
}

func (b *browser) printPruning(r pruneReport, yes bool) error {
	rows := make([][]string, len(r.Conversations))
	for i, s := range r.Conversations {
		rows[i] = []string{b.shortID(s.ID), view.Ago(s.Updated, time.Now()), view.Bytes(s.Bytes), labelled(s)}
	}
	if len(rows) > 0 {
		columns := []view.Column{{Title: "ID", Style: view.Cyan}, {Title: "UPDATED", Drop: 1}, {Title: "SIZE", Right: true}, {Title: "TITLE", Min: 20}}
		if err := b.screen.Table(columns, rows); err != nil {
			return err
		}
	}
	verb := "Would delete"
	if r.Deleted {
		verb = "Deleted"
	}
	var said strings.Builder
	if len(rows) > 0 {
		fmt.Fprintf(&said, "\n%s %s (%s).\n", verb, view.Counted(len(rows), "conversation"), view.Bytes(r.Bytes))
	}
	for _, name := range r.Names {
		fmt.Fprintf(&said, "%s the stale name %s.\n", verb, text.Line(fmt.Sprintf("%q", name)))
	}
	if len(r.Links) > 0 {
		fmt.Fprintf(&said, "%s %s.\n", verb, view.Counted(len(r.Links), "stale link"))
	}
	if len(r.Locks) > 0 {
		fmt.Fprintf(&said, "%s %s.\n", verb, view.Counted(len(r.Locks), "stale lock file"))
	}
	found := said.Len() > 0
	if !found {
		said.WriteString("Nothing to delete.\n")
	}
	if len(r.Kept) > 0 {
		fmt.Fprintf(&said, "Keeping %s: named, needed or in use.\n", view.Counted(len(r.Kept), "old one"))
	}
	if found && !yes {
		said.WriteString("Add --yes to delete for good.\n")
	}
	_, err := fmt.Fprint(b.stdout, said.String())
	return err
}
