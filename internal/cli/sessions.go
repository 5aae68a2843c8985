package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/history"
)

type sessionsCmd struct {
	Root string `placeholder:"DIR" help:"Read this data folder instead of agy's, such as ~/.gemini/antigravity for the desktop app."`
	JSON bool   `name:"json" help:"Print JSON."`

	List      sessionsListCmd      `cmd:"" default:"withargs" help:"List conversations, newest first."`
	Show      sessionsShowCmd      `cmd:"" help:"Print a conversation."`
	Search    sessionsSearchCmd    `cmd:"" help:"Find text in all conversations, whatever its case."`
	Export    sessionsExportCmd    `cmd:"" help:"Write a conversation as Markdown, JSON or OpenAI messages."`
	Status    sessionsStatusCmd    `cmd:"" help:"Show how full a conversation's context is, and its compactions."`
	Usage     sessionsUsageCmd     `cmd:"" help:"Sum tokens by conversation, day or model."`
	Tasks     sessionsTasksCmd     `cmd:"" help:"List a conversation's background tasks."`
	Artifacts sessionsArtifactsCmd `cmd:"" help:"List a conversation's plans, media and uploads."`
	Subagents sessionsSubagentsCmd `cmd:"" help:"List the subagents that a conversation started."`
	Reset     sessionsResetCmd     `cmd:"" help:"Move a conversation out of agy's folder, to a backup."`
	Restore   sessionsRestoreCmd   `cmd:"" help:"Bring a conversation back from its backup, or list the backups."`
	Prune     sessionsPruneCmd     `cmd:"" help:"List old conversations with their sizes, and with --yes delete them."`
	Names     sessionsNamesCmd     `cmd:"" help:"List the session names."`
	Forget    sessionsForgetCmd    `cmd:"" help:"Drop a session name. Its conversation stays."`

	// bare says that the command has no argument.
	bare bool
}

// AfterApply is called by kong when it has read the command line.
func (c *sessionsCmd) AfterApply(ctx *kong.Context) error {
	c.bare = isBare(ctx)
	return nil
}

func isBare(ctx *kong.Context) bool {
	return !slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool { return step.Positional != nil })
}

// conversationArg is the argument of the commands that read one conversation.
type conversationArg struct {
	Conversation string `arg:"" default:"last" help:"An id, the start of one, a session name, or last. The default is that of --session, or else last."`
}

// A browser is what the sessions commands work with.
type browser struct {
	*app
	ctx      context.Context
	catalog  catalog.Catalog
	screen   view.Screen
	progress *view.Progress
	json     bool
}

// browse runs a command on the chosen data folder.
func (c *sessionsCmd) browse(a *app, command func(*browser) error) error {
	root, err := c.root(a)
	if err != nil {
		return err
	}
	b := &browser{app: a, ctx: context.Background(), screen: view.New(a.stdout, a.env), json: c.JSON}
	b.progress = view.NewProgress(a.stderr, a.env, "Reading conversations")
	defer b.progress.Clear()
	b.catalog = catalog.Catalog{Root: root, Progress: b.progress.Update}
	// Resolving "last" and then reading it would meet the same damage twice.
	warned := map[string]bool{}
	b.catalog.Warn = func(err error) {
		if !warned[err.Error()] {
			warned[err.Error()] = true
			b.progress.Clear()
			a.warnf("%v", err)
		}
	}
	// A scan makes much garbage and keeps little, so it gains from collecting less often.
	debug.SetGCPercent(300)
	return command(b)
}

// browseOne runs a command on one conversation: ref, unless that is only the default and
// there is a session name.
func (c *sessionsCmd) browseOne(a *app, ref string, command func(b *browser, id string) error) error {
	return c.browse(a, func(b *browser) error {
		chosen, err := c.orSession(a, ref)
		if err != nil {
			return err
		}
		id, err := b.resolve(chosen)
		if err != nil {
			return err
		}
		return command(b, id)
	})
}

func (c *sessionsCmd) orSession(a *app, ref string) (string, error) {
	s, _ := a.settings() // Reading works with a broken config.
	if !c.bare || s.Session == "" {
		return ref, nil
	}
	id, err := history.Names(a.env).Lookup(s.Session)
	if err == nil && id == "" {
		err = exit.Usage.Errorf("%s: no session is named %q; agy-wrap sessions names lists them", s.Named("session"), s.Session)
	}
	return id, err
}

func (c *sessionsCmd) root(a *app) (string, error) {
	if c.Root == "" {
		if root := a.home().Data; root != "" {
			return root, nil
		}
		return "", exit.Usage.Errorf("there is no home folder to find agy's data in; set HOME or give --root")
	}
	root, err := filepath.Abs(a.env.ExpandHome(c.Root))
	if err != nil {
		return "", err
	}
	if !isFolder(root) {
		return "", exit.Usage.Errorf("--root: %s is not a folder", root)
	}
	// ~/.gemini is an easy slip, and would pass for a tree without conversations.
	if inner := filepath.Join(root, "antigravity-cli"); isFolder(inner) && !isFolder(filepath.Join(root, "conversations")) {
		return "", exit.Usage.Errorf("--root: %s has no conversations folder; did you mean %s?", root, inner)
	}
	return root, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// named returns the id that a session name stands for, or else ref itself.
func (b *browser) named(ref string) string {
	return history.Lookup(history.Names(b.env), b.catalog.Root, ref, b.catalog.Warn)
}

func (b *browser) resolve(ref string) (string, error) {
	id, err := b.catalog.Resolve(b.ctx, b.named(ref))
	b.progress.Clear()
	if errors.Is(err, fs.ErrNotExist) && ref != "last" {
		return "", exit.Usage.Errorf("%w; agy-wrap sessions list shows what there is", err)
	}
	return id, exit.Usage.Wrap(err)
}

// report prints v under --json, and otherwise the table. A table without rows
// gives way to a note on stderr.
func (b *browser) report(v any, none string, columns []view.Column, rows [][]string) error {
	b.progress.Clear()
	if b.json {
		return b.printJSON(v)
	} else if len(rows) == 0 {
		_, err := fmt.Fprintln(b.stderr, none)
		return err
	}
	return b.screen.Table(columns, rows)
}

// shortID returns as much of an id as the screen has room for. A UUID's first
// group is enough to name it again.
func (b *browser) shortID(id string) string {
	const roomy, uuid, group = 140, 36, 8
	if 0 < b.screen.Width && b.screen.Width < roomy && len(id) == uuid {
		return id[:group]
	}
	return id
}

// shortPath writes the home folder as ~.
func (b *browser) shortPath(path string) string {
	rest, ok := strings.CutPrefix(path, b.env.Home())
	if ok && len(b.env.Home()) > 1 && b.screen.Width > 0 && (rest == "" || os.IsPathSeparator(rest[0])) {
		return "~" + rest
	}
	return path
}

type filterFlags struct {
	Workspace string `short:"w" placeholder:"DIR" help:"Only conversations held in this folder or below it."`
	Since     string `placeholder:"AGE" help:"Only from this long ago (90m, 12h, 7d, 2w) or this date (2026-06-28) on."`
	Before    string `placeholder:"AGE" help:"Only earlier than that."`
}

func (f filterFlags) filter(a *app, limit int) (filter catalog.Filter, err error) {
	if limit < 0 {
		return filter, exit.Usage.Errorf("--limit: %d is negative; 0 means all", limit)
	}
	filter.Limit = limit
	if f.Workspace != "" {
		filter.Workspace, err = filepath.Abs(a.env.ExpandHome(f.Workspace))
		if err != nil {
			return filter, err
		}
	}
	filter.Since, err = history.ParseAge(f.Since)
	if err != nil {
		return filter, exit.Usage.Errorf("--since: %w", err)
	}
	filter.Before, err = history.ParseAge(f.Before)
	if err != nil {
		return filter, exit.Usage.Errorf("--before: %w", err)
	}
	return filter, nil
}
