package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/text"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/view"
	"agy-wrap/session"
)

type backupReport struct {
	session.Backup
	DryRun bool `json:"dry_run,omitempty"`
}

type sessionsResetCmd struct {
	Conversation string `arg:"" help:"An id, the start of one, a session name, or last."`
}

func (c sessionsResetCmd) Run(sessions *sessionsCmd, b *browser, ch changer) error {
	backups, err := b.threads.Backups()
	if err != nil {
		return err
	}
	id, unresolved := b.resolve(c.Conversation)
	if unresolved != nil {
		// What a killed reset left behind is no conversation any more.
		if id, err = b.threads.Exact(c.Conversation); err != nil {
			return unresolved
		}
	}
	backup, err := backups.PlanReset(id)
	if err == nil {
		err = ch.apply(func() (err error) {
			backup, err = backups.Reset(id)
			return err
		})
	}
	switch {
	case unresolved != nil && errors.Is(err, fs.ErrNotExist):
		return unresolved
	case err != nil:
		return err
	}
	undo := "agy-wrap sessions restore " + id
	if sessions.Root != "" {
		undo += " --root " + text.ShellQuote(b.catalog.Root)
	}
	return b.out.report(backupReport{backup, ch.dryRun}, fmt.Sprintf("%s %s (%s) to %s\nTo undo: %s\n",
		ch.tense("Moved", "Would move"), id, view.Bytes(backup.Bytes), text.Line(backup.Path), text.Line(undo)))
}

type sessionsRestoreCmd struct {
	Conversation string `arg:"" optional:"" help:"An id, the start of one, a session name, a backup's name, or last for the latest reset."`
}

func (c sessionsRestoreCmd) Run(sessions *sessionsCmd, b *browser, ch changer) error {
	backups, err := b.threads.Backups()
	if err != nil {
		return err
	}
	all, err := backups.List()
	if err != nil {
		b.out.warnOf(err)
	}
	if c.Conversation == "" {
		return b.listBackups(all)
	}
	backup, err := backups.PlanRestore(all, c.Conversation)
	if err != nil {
		return err
	} else if backup.Root != b.catalog.Root && sessions.Root == "" {
		return exit.Usage.Errorf("%s came from %s, not from %s; say with --root where it shall go", backup.ID, backup.Root, b.catalog.Root)
	}
	return b.restore(ch, backups, backup)
}

func (b *browser) restore(ch changer, backups thread.Backups, r thread.Restoration) error {
	err := backups.CheckRestore(r)
	if err == nil {
		err = ch.apply(func() error { return backups.Restore(r) })
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w, then restore %s", err, filepath.Base(r.Path))
	case err != nil:
		return err
	}
	said := fmt.Sprintf("%s %s to %s\n", ch.tense("Restored", "Would restore"), r.ID, text.Line(b.catalog.Root))
	if r.Successor != "" {
		said += fmt.Sprintf("%s its link to %s, which replaced it\n", ch.tense("Removed", "Would remove"), r.Successor)
	}
	if r.Name != "" {
		said += text.Line(fmt.Sprintf("%s it the name %q again", ch.tense("Gave", "Would give"), r.Name)) + "\n"
	}
	return b.out.report(backupReport{r.Backup, ch.dryRun}, said)
}

func (b *browser) listBackups(backups []session.Backup) error {
	return reportList(b, backups, "No backups.", []view.Column{
		{Title: "BACKUP", Style: view.Cyan},
		{Title: "RESET", Drop: 1},
		{Title: "SIZE", Right: true, Drop: 2},
		{Title: "FROM", Style: view.Dim, Min: 16, KeepEnd: true, Drop: 3},
	}, func(backup session.Backup) []string {
		return []string{filepath.Base(backup.Path), view.Ago(backup.Time, time.Now()), view.Bytes(backup.Bytes), b.shortPath(backup.Root)}
	})
}

type sessionsForgetCmd struct {
	Name string `arg:"" help:"The name that was given to --session."`
}

func (c sessionsForgetCmd) Run(out console, in plan.Invocation, ch changer) error {
	names := thread.NewStore(in.Env, "")
	id, unreadable := names.Named(c.Name) // A damaged name can be forgotten too.
	known := id != "" || unreadable != nil
	err := ch.apply(func() (err error) {
		known, err = names.Forget(c.Name)
		return err
	})
	switch {
	case err != nil:
		return err
	case !known:
		return exit.Usage.Errorf("no session is named %q", c.Name)
	}
	return out.report(struct {
		Name   string `json:"name"`
		DryRun bool   `json:"dry_run,omitempty"`
	}{c.Name, ch.dryRun}, fmt.Sprintf("%s the name %q. Its conversation stays.\n", ch.tense("Forgot", "Would forget"), c.Name))
}
