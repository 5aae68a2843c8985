package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/view"
)

type sessionsCmd struct {
	Root string `placeholder:"DIR" help:"Read this data folder instead of agy's, such as ~/.gemini/antigravity for the desktop app."`
	jsonFlag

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
	Prune     sessionsPruneCmd     `cmd:"" help:"List old conversations or a folder's, and with --yes delete them."`
	Rm        sessionsRmCmd        `cmd:"" help:"List these conversations, and with --yes delete them."`
	Names     sessionsNamesCmd     `cmd:"" help:"List the session names."`
	Forget    sessionsForgetCmd    `cmd:"" help:"Drop a session name. Its conversation stays."`
}

func isBare(ctx *kong.Context) bool {
	return !slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool { return step.Positional != nil })
}

// conversationArg is the argument of the commands that read one conversation.
type conversationArg struct {
	Conversation string `arg:"" default:"last" help:"An id, the start of one, a session name, or last. The default is that of --session, or else last."`
}

// A conversationID is the conversation that a [conversationArg] means.
type conversationID string

// ProvideID is called by kong for a command that takes a [conversationID].
func (c conversationArg) ProvideID(ctx *kong.Context, b *browser, read partialSettings) (conversationID, error) {
	ref, name := c.Conversation, settings.Session.In(read.settings) // Reading works with a broken config.
	if isBare(ctx) && name != "" {
		var err error
		if ref, err = thread.NewStore(b.env, "").Named(name); err != nil {
			return "", err
		} else if ref == "" {
			return "", exit.Usage.Errorf("%s: no session is named %q; agy-wrap sessions names lists them", settings.Session.Named(read.settings), name)
		}
	}
	id, err := b.resolve(ref)
	return conversationID(id), err
}

// A browser reads the conversations of one data folder, and lays them out.
type browser struct {
	ctx      context.Context
	env      environ.Env
	catalog  catalog.Catalog
	threads  thread.Store
	out      console
	screen   view.Screen
	progress *view.Progress
}

// newBrowser opens the folder that --root has given, or for "" agy's own.
func newBrowser(out console, env environ.Env, home agy.Home, given string, progress *view.Progress) (*browser, error) {
	root, err := dataFolder(env, home, given)
	if err != nil {
		return nil, err
	}
	b := &browser{ctx: context.Background(), env: env, out: out, screen: out.screen(), progress: progress}
	// Resolving "last" and then reading it would meet the same damage twice.
	warned := map[string]bool{}
	b.catalog = catalog.Catalog{Root: root, Progress: progress.Update, Warn: func(err error) {
		if !warned[err.Error()] {
			warned[err.Error()] = true
			progress.Clear()
			out.warnOf(err)
		}
	}}
	b.threads = thread.NewStore(env, root)
	b.threads.Catalog = b.catalog
	// A scan makes much garbage and keeps little, so it gains from collecting less often.
	debug.SetGCPercent(300)
	return b, nil
}

func dataFolder(env environ.Env, home agy.Home, given string) (string, error) {
	if given == "" {
		if home.Data != "" {
			return home.Data, nil
		}
		return "", exit.Usage.Errorf("there is no home folder to find agy's data in; set HOME or give --root")
	}
	root, err := filepath.Abs(env.ExpandHome(given))
	if err != nil {
		return "", err
	}
	if !isFolder(root) {
		return "", exit.Usage.Errorf("--root: %s is not a folder", root)
	}
	// ~/.gemini is an easy slip, and would pass for a tree without conversations.
	if inner := filepath.Join(root, "antigravity-cli"); isFolder(inner) && !isFolder(datadir.Conversations(root)) {
		return "", exit.Usage.Errorf("--root: %s has no conversations folder; did you mean %s?", root, inner)
	}
	return root, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (b *browser) resolve(word string) (string, error) {
	match, err := b.threads.FindReadable(b.ctx, word)
	b.progress.Clear()
	return match.ID, exit.Usage.Wrap(err)
}

// report prints v under --json, and otherwise the table. A table without rows
// gives way to a note on stderr.
func (b *browser) report(v any, none string, columns []view.Column, rows [][]string) error {
	b.progress.Clear()
	if b.out.json {
		return b.out.printJSON(v)
	} else if len(rows) == 0 {
		_, err := fmt.Fprintln(b.out.stderr, none)
		return err
	}
	return b.screen.Table(columns, rows)
}

// reportList is [browser.report] for a table with a row for each item of list.
func reportList[T any](b *browser, list []T, none string, columns []view.Column, row func(T) []string) error {
	var rows [][]string
	for i := 0; i < len(list) && !b.out.json; i++ {
		rows = append(rows, row(list[i]))
	}
	return b.report(list, none, columns, rows)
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

// filter returns what the flags choose: up to limit conversations, and just the one
// that only means, unless that is "".
func (f filterFlags) filter(b *browser, limit int, only string) (filter catalog.Filter, err error) {
	if limit < 0 {
		return filter, exit.Usage.Errorf("--limit: %d is negative; 0 means all", limit)
	}
	filter.Limit = limit
	if f.Workspace != "" {
		filter.Workspace, err = filepath.Abs(b.env.ExpandHome(f.Workspace))
		if err != nil {
			return filter, err
		}
	}
	filter.Since, err = thread.ParseAge(f.Since, time.Now())
	if err != nil {
		return filter, exit.Usage.Errorf("--since: %w", err)
	}
	filter.Before, err = thread.ParseAge(f.Before, time.Now())
	if err != nil {
		return filter, exit.Usage.Errorf("--before: %w", err)
	}
	if only != "" {
		filter.ID, err = b.resolve(only)
	}
	return filter, err
}
