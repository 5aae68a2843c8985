// Package plan turns a command line, the settings and what is on disk into a
// Plan, without writing anything but caches. Carrying a plan out and printing it
// for --dry-run are the caller's business.
package plan

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/probe"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/turn"
	"agy-wrap/mcpbridge"
)

// A Request is one call of the wrapper.
type Request struct {
	// Args are agy's arguments, and Flags the wrapper's.
	Args  *agy.Args
	Flags []agy.Flag
	// Settings are loaded by [Make].
	Settings *settings.Settings
	Env      environ.Env
	// Self is the absolute path of the running binary.
	Self            string
	Stdin           io.Reader
	StdinIsTerminal func() bool
	// Warn is told of each convenience that failed.
	Warn func(message string)
}

// A Plan is how agy is to be run.
type Plan struct {
	Command launch.Command
	Changes []Change
	// Actions come before agy starts, in order.
	Actions []Action
	// Supervise says that the wrapper must stay as agy's parent.
	Supervise bool
	// Turn is set if the wrapper must also read agy's output.
	Turn *turn.Options
}

// A Change is one thing that the wrapper does to a run. Changes are logged, so
// they never quote a prompt or a secret.
type Change struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// An Action changes files. Its undo, if not nil, runs when agy has ended, which
// needs [Plan.Supervise]. An error keeps agy from starting.
type Action func() (undo func(), err error)

// A run is a plan in the making. Each step reads and changes it in turn.
type run struct {
	Plan
	Request
	s    *settings.Settings
	args *agy.Args
	// env is agy's environment; Env stays the wrapper's.
	env  environ.Env
	kind kind
	// off says that the run passes through although it may start a model.
	off    bool
	home   agy.Home
	config *config.Reader
	// chained says that the OpenClaw provider's wrapper ran first, and has seen
	// to MCP and the tool cap.
	chained  bool
	openClaw bool
	// lending says that this run has put its servers in agy's config.
	lending bool

	draft        prompt.Draft
	source       source
	instructions prompt.Instructions
	images       []prompt.Image
	messages     messagesState
	policy       policyState
	host         *mcpbridge.Config

	thread thread
	staged *stage.Folder
	turn   turn.Options
	// reading says that the wrapper must read agy's output.
	reading bool
}

// Make returns the plan for a request.
func Make(req Request) (*Plan, error) {
	r := &run{Request: req, s: req.Settings, args: req.Args, env: req.Env}
	defer r.closeConversation()
	trail, err := agy.ReadTrail(req.Env, r.args.Argv())
	if err != nil {
		return nil, err
	}
	if err := r.configure(trail); err != nil {
		return nil, err
	}
	if r.kind != passThrough {
		for _, step := range []func() error{
			r.readGeminiFlags,
			r.readPrompt,
			r.readMessages,
			r.restrict,
			r.chooseModel,
			r.chooseConversation,
			r.stripPrompt,
			r.addInstructions,
			r.composeMessages,
			r.addImages,
			r.addRecap,
			r.bridgeMCP,
			r.limitTime,
			r.deliverPrompt,
			r.superviseTurn,
			r.filterEnvironment,
		} {
			if err := step(); err != nil {
				return nil, exit.Usage.Wrap(err)
			}
		}
	}
	if r.kind != passThrough || r.off {
		if err := r.keepApart(); err != nil {
			return nil, exit.Usage.Wrap(err)
		}
	}
	if piped := r.config.Piped(); piped != "" {
		r.args.Set("settings", strings.TrimSpace(piped))
		r.change("give --settings inline", "its pipe has been read")
	}
	r.Command.Args = r.args.Argv()
	r.Command.Env = trail.Extend(r.env, r.Command.Path, r.Command.Args)
	r.Supervise = r.Supervise || !launch.CanExec
	return &r.Plan, nil
}

// change records a change for --dry-run and --debug.
func (r *run) change(what, why string) { r.Changes = append(r.Changes, Change{what, why}) }

func (r *run) warnf(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) }

func (r *run) dryRun() bool { return r.s.DryRun != "off" }

// stay keeps the wrapper as agy's parent, to clean up after it.
func (r *run) stay(why string) {
	if !r.Supervise {
		r.Supervise = true
		r.change("stay as agy's parent", why)
	}
}

// read has the wrapper read agy's events, as r.turn says.
func (r *run) read(why string) {
	if !r.reading {
		r.reading, r.Supervise = true, true
		r.change("read agy's events as its parent", why)
	}
}

// Prober returns the prober that a run of the agy at path would use, for the
// wrapper's own commands. The request's settings must be loaded.
func Prober(req Request, path string) probe.Prober {
	r := &run{Request: req, s: req.Settings, args: req.Args, home: agy.FindHome(req.Env, req.Args)}
	r.config = config.NewReader(r.home.Settings(), r.args.Get("settings"))
	r.Command.Path, r.env = path, r.s.ForNested(req.Env).Without(relayVariable)
	return r.prober()
}

// prober asks the real agy about itself, or in a dry run only the cache.
func (r *run) prober() probe.Prober {
	return probe.Prober{
		Path: r.Command.Path, Env: r.probeEnv(), CacheDir: r.Env.CacheDir(),
		GeminiDir: r.args.Get("gemini_dir"), SavedSettings: r.home.Settings(), Offline: r.dryRun(), Warn: r.Warn,
	}
}

// stage returns this run's private folder, which agy gets with --add-dir and
// which goes when agy ends.
func (r *run) stage() (*stage.Folder, error) {
	if r.staged != nil {
		return r.staged, nil
	}
	r.keepScratch()
	folder, err := stage.Plan(append(r.args.All("add-dir"), "."), stage.Places(r.Env.CacheDir()))
	if err != nil {
		return nil, exit.Failed.Wrap(err)
	}
	r.staged = folder
	r.args.Add("add-dir", folder.Path)
	r.Actions = append(r.Actions, func() (func(), error) { return folder.Create(stage.Ledger(r.Env.StateDir())) })
	r.change("add the private folder "+folder.Path, "agy reads files only from its workspaces")
	r.stay("the private folder must go when agy ends")
	return folder, nil
}

// keepScratch has an old agy go on working in its scratch folder. It does not
// count the working directory as a workspace, so it would otherwise work in
// the private folder, and what it wrote there would be deleted.
func (r *run) keepScratch() {
	if len(r.args.All("add-dir")) > 0 || r.policy.privateAgent || r.home.Data == "" {
		return
	}
	if version := r.prober().Version(); version.Lacks(agy.WorksInWorkingDirectory) {
		scratch := filepath.Join(r.home.Data, "scratch")
		r.args.Add("add-dir", scratch)
		r.Actions = append(r.Actions, func() (func(), error) { return nil, os.MkdirAll(scratch, 0o700) })
		r.change("add agy's scratch folder", "this agy would work in the private folder, which is deleted")
	}
}

// conversation returns the database of the conversation that the run resumes,
// or nil if it is fresh or cannot be opened.
func (r *run) conversation() *catalog.Conversation {
	t := &r.thread
	if t.resumed && !t.opened {
		var err error
		t.opened = true
		if t.db, err = catalog.Open(r.home.Data, t.id); err != nil {
			r.unreadable(err)
		}
	}
	return t.db
}

// unreadable warns, once, that the resumed conversation cannot be read.
func (r *run) unreadable(err error) {
	if r.thread.damage == nil {
		r.warnf("cannot read conversation %s, so it is resumed with nothing left out: %v", r.thread.id, err)
	}
	r.thread.damage = cmp.Or(r.thread.damage, err)
}

func (r *run) closeConversation() {
	if r.thread.db != nil {
		_ = r.thread.db.Close() // It was only read.
	}
	r.thread.db, r.thread.opened = nil, false
}
