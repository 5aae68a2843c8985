package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/text"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/view"
)

// sessionsPruneCmd has pointers, so that an empty value is not taken for none.
type sessionsPruneCmd struct {
	Before    *string `placeholder:"AGE" help:"Take conversations last updated earlier than this long ago (12h, 30d, 8w) or this date (2026-06-28)."`
	Workspace *string `short:"w" placeholder:"DIR" help:"Take only those held in this folder or below it; without --before, of any age."`
	yesFlag
}

type yesFlag struct {
	Yes bool `help:"Delete them for good. Without this they are only listed."`
}

type pruneReport struct {
	thread.Pruning
	Bytes   int64 `json:"bytes"`
	Deleted bool  `json:"deleted"`
	// Locks is a documented field, and always empty: a name has no lock file.
	Locks [0]string `json:"locks"`
}

func (c sessionsPruneCmd) Run(b *browser, ch changer) error {
	pruner, err := c.pruner(b.env)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	_, err = b.clear(pruner, ch, c.Yes, c.Before != nil)
	return err
}

// pruner returns what the flags choose.
func (c sessionsPruneCmd) pruner(env environ.Env) (p thread.Pruner, err error) {
	p.Before = time.Now()
	if c.Before != nil {
		if p.Before, err = thread.ParseCutoff(*c.Before, p.Before); err != nil {
			return p, fmt.Errorf("--before: %w", err)
		}
	}
	switch {
	case c.Workspace == nil && c.Before == nil:
		return p, errors.New("say which conversations, with --before AGE, -w DIR or both")
	case c.Workspace == nil:
		return p, nil
	case *c.Workspace == "":
		return p, errors.New("-w is empty; give a folder, such as . for this one")
	}
	dir, err := filepath.Abs(env.ExpandHome(*c.Workspace))
	p.Only = &thread.Selection{Workspace: dir}
	return p, err
}

// clear reports what pruner chooses in the browser's folder, and with yes deletes that.
func (b *browser) clear(pruner thread.Pruner, ch changer, yes, showCutoff bool) (thread.Pruning, error) {
	if b.env.StateDir() == "" {
		return thread.Pruning{}, exit.Usage.Errorf("there is no state folder to find session names in; set HOME or XDG_STATE_HOME")
	}
	pruner.Store, pruner.UsualRoot = b.threads, agy.FindHome(b.env, new(agy.Args)).Data
	found, err := pruner.Plan(b.ctx)
	if err != nil {
		return thread.Pruning{}, err
	}
	b.progress.Clear()
	if !found.KnowsNames && len(found.Conversations) > 0 {
		b.out.note(text.Line("no session names are known in " + b.env.StateDir() + ", so none keeps a conversation"))
	}
	r := pruneReport{Pruning: found, Deleted: yes && !ch.dryRun}
	if yes {
		err = ch.apply(func() (err error) {
			r.Pruning, err = b.prune(pruner, found)
			return err
		})
	}
	for _, s := range r.Conversations {
		r.Bytes += s.Bytes
	}
	if b.out.json {
		return r.Pruning, errors.Join(err, b.out.printJSON(r))
	}
	return r.Pruning, errors.Join(err, b.printPruning(r, yes, showCutoff))
}

// prune carries plan out. A signal stops it between two conversations, so that the report
// can say what has gone.
func (b *browser) prune(pruner thread.Pruner, plan thread.Pruning) (thread.Pruning, error) {
	ctx, stop := untilSignal()
	defer stop()
	defer context.AfterFunc(ctx, func() { b.out.note("stopping after the conversation that is being deleted") })()
	progress := view.NewProgress(b.out.stderr, b.env, "Deleting conversations")
	defer progress.Clear()
	done, err := pruner.Apply(ctx, plan, progress.Update)
	if ctx.Err() != nil {
		const interrupted exit.Code = 130
		left := view.Counted(len(plan.Conversations)-len(done.Conversations), "conversation")
		return done, errors.Join(interrupted.Errorf("interrupted, with %s still to delete", left), err)
	}
	return done, err
}

func (b *browser) printPruning(r pruneReport, yes, showCutoff bool) error {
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
	found := said.Len() > 0
	if !found {
		said.WriteString("Nothing to delete.\n")
	}
	kept := "conversation"
	if showCutoff {
		kept = "old one"
		said.WriteString("The cutoff is " + r.Before.Local().Format("2006-01-02 15:04") + ".\n")
	}
	if len(r.Kept) > 0 {
		fmt.Fprintf(&said, "Keeping %s: named, needed or in use.\n", view.Counted(len(r.Kept), kept))
	}
	if found && !yes {
		said.WriteString("Add --yes to delete for good.\n")
	}
	return b.out.print(said.String())
}
