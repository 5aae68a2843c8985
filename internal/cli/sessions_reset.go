package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/history"
	"agy-wrap/internal/text"
	"agy-wrap/session"
)

type backupReport struct {
	session.Backup
	DryRun bool `json:"dry_run,omitempty"`
}

type sessionsResetCmd struct {
	Conversation string `arg:"" help:"An id, the start of one, a session name, or last."`
}

func (c sessionsResetCmd) Run(a *app, sessions *sessionsCmd) error {
	dir, err := history.BackupDir(a.env)
	if err != nil {
		return err
	}
	return sessions.browse(a, func(b *browser) error {
		id, unresolved := b.resolve(c.Conversation)
		if unresolved != nil {
			// What a killed reset left behind is no conversation any more.
			id = b.named(c.Conversation)
			if !catalog.ValidID(id) {
				return unresolved
			}
		}
		backup, err := session.PlanReset(dir, b.catalog.Root, id)
		if err == nil {
			err = a.apply(func() (err error) {
				backup, err = session.Reset(dir, b.catalog.Root, id)
				return err
			})
		}
		switch {
		case unresolved != nil && errors.Is(err, fs.ErrNotExist):
			return unresolved
		case err != nil:
			return err
		case b.json:
			return b.printJSON(backupReport{backup, a.dryRun})
		}
		undo := "agy-wrap sessions restore " + id
		if sessions.Root != "" {
			undo += " --root " + text.ShellQuote(b.catalog.Root)
		}
		_, err = fmt.Fprintf(b.stdout, "%s %s (%s) to %s\nTo undo: %s\n",
			a.tense("Moved", "Would move"), id, view.Bytes(backup.Bytes), text.Line(backup.Path), text.Line(undo))
		return err
	})
}

type sessionsRestoreCmd struct {
	Conversation string `arg:"" optional:"" help:"An id, the start of one, a session name, a backup's name, or last for the latest reset."`
}

func (c sessionsRestoreCmd) Run(a *app, sessions *sessionsCmd) error {
	dir, err := history.BackupDir(a.env)
	if err != nil {
		return err
	}
	return sessions.browse(a, func(b *browser) error {
		backups, err := session.Backups(dir)
		if err != nil {
			a.warnf("%v", err)
		}
		if c.Conversation == "" {
			return b.listBackups(backups)
		}
		backup, err := history.ChooseBackup(backups, b.named(c.Conversation), b.catalog.Root)
		if err != nil {
			return err
		} else if backup.Root != b.catalog.Root && sessions.Root == "" {
			return exit.Usage.Errorf("%s came from %s, not from %s; say with --root where it shall go", backup.ID, backup.Root, b.catalog.Root)
		}
		return b.restore(backup)
	})
}

func (b *browser) restore(backup session.Backup) error {
	root, names := b.catalog.Root, history.Names(b.env)
	successor, _ := names.Resolve(session.Ref{ID: backup.ID}) // Unlink removes a damaged link too.
	err := session.CheckRestore(backup, root)
	if err == nil {
		err = b.apply(func() error {
			if err := session.Restore(backup, root); err != nil {
				return err
			}
			// A host that still sends this id must get this conversation again.
			if err := names.Unlink(backup.ID); err != nil {
				b.warnf("%v", err)
			}
			return nil
		})
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%w, then restore %s", err, filepath.Base(backup.Path))
	case err != nil:
		return err
	case b.json:
		return b.printJSON(backupReport{backup, b.dryRun})
	}
	said := fmt.Sprintf("%s %s to %s\n", b.tense("Restored", "Would restore"), backup.ID, text.Line(root))
	if successor.ID != backup.ID {
		said += fmt.Sprintf("%s its link to %s, which replaced it\n", b.tense("Removed", "Would remove"), successor.ID)
	}
	_, err = fmt.Fprint(b.stdout, said)
	return err
}

func (b *browser) listBackups(backups []session.Backup) error {
	rows := make([][]string, len(backups))
	for i, backup := range backups {
		rows[i] = []string{filepath.Base(backup.Path), view.Ago(backup.Time, time.Now()), view.Bytes(backup.Bytes), b.shortPath(backup.Root)}
	}
	return b.report(backups, "No backups.", []view.Column{
		{Title: "BACKUP", Style: view.Cyan},
		{Title: "RESET", Drop: 1},
		{Title: "SIZE", Right: true, Drop: 2},
		{Title: "FROM", Style: view.Dim, Min: 16, KeepEnd: true, Drop: 3},
	}, rows)
}

type sessionsForgetCmd struct {
	Name string `arg:"" help:"The name that was given to --session."`
}

func (c sessionsForgetCmd) Run(a *app, sessions *sessionsCmd) error {
	names := history.Names(a.env)
	id, unreadable := names.Lookup(c.Name) // A damaged name can be forgotten too.
	known := id != "" || unreadable != nil
	err := a.apply(func() (err error) {
		known, err = names.Forget(c.Name)
		return err
	})
	switch {
	case err != nil:
		return err
	case !known:
		return exit.Usage.Errorf("no session is named %q", c.Name)
	case sessions.JSON:
		return a.printJSON(struct {
			Name   string `json:"name"`
			DryRun bool   `json:"dry_run,omitempty"`
		}{c.Name, a.dryRun})
	}
	_, err = fmt.Fprintf(a.stdout, "%s the name %q. Its conversation stays.\n", a.tense("Forgot", "Would forget"), c.Name)
	return err
}
