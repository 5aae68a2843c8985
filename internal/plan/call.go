// Package plan decides how agy is to be run. [Identify] tells what kind of run a
// command line is, [Process] plans what is fixed for one agy process, and [Turn]
// what belongs to a turn. All three only read: what must be written or waited
// for comes back as values, and what the user should know goes in a list of notes.
package plan

import (
	"cmp"
	"io"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
)

// An Invocation is how the wrapper was called.
type Invocation struct {
	// Args are agy's arguments, and Flags the wrapper's.
	Args  *agy.Args
	Flags []agy.Flag
	Env   environ.Env
	// Self is the absolute path of the running binary, and Dir the working directory.
	Self, Dir       string
	StdinIsTerminal func() bool
	// StdoutIsDiscarded may be nil.
	StdoutIsDiscarded func() bool
	// AsAgy says that the wrapper runs under the name agy.
	AsAgy bool
	// OutputsMerged says that stdout and stderr are one pipe or file.
	OutputsMerged bool
	// FlagsOverride says that later flags are meant to replace earlier ones.
	FlagsOverride bool
	// Delegation is set if the run is for a tool of serve.
	Delegation policy.Delegation
	// Question is set for the ask command.
	Question *prompt.Question
}

// A Call is an invocation with its settings, its agy and its kind.
type Call struct {
	Invocation
	Settings *settings.Settings
	Kind     agy.Kind
	// Fed says that the wrapper reads the stream input, and feeds agy its turns.
	Fed bool
	// Agy is the path of the real agy.
	Agy string

	home  agy.Home
	trail agy.Trail
	// off says that the run passes through although it may start a model.
	off bool
	// chained says that the OpenClaw provider's wrapper ran first, and has seen to
	// MCP and the tool cap.
	chained bool
	// config and host may have to read pipes, so every plan of the call shares them.
	config *config.Reader
	host   func() (mcp.Offer, error)
	vault  *vault
	// schemaWasRead says that the value of --json-schema was read from a file or a pipe.
	schemaWasRead bool
}

// Identify loads the settings, tells the kind of run and finds agy.
func Identify(in Invocation, notes *note.List) (Call, error) {
	trail, err := agy.ReadTrail(in.Env, in.Args.Argv())
	if err != nil {
		return Call{}, err
	}
	finder := agy.Finder{Env: in.Env, Self: in.Self, Skip: trail.Tried}
	realCommand := strings.TrimSpace(in.Env.Get(settings.RealCommandVariable))
	namesSelf := realCommand != "" && finder.NamesSelf(realCommand)
	if namesSelf {
		in.Env = in.Env.Without(settings.RealCommandVariable)
	}
	s := settings.New()
	loadErr := s.Load(in.Flags, in.Env)
	if settings.Dialect.In(s) == "gemini" && !settings.Off.In(s) && len(trail.Tried) == 0 {
		var found bool
		if in, found, err = withGeminiWords(in); err != nil {
			return Call{}, exit.Usage.Wrap(err)
		}
		if found {
			s = settings.New()
			loadErr = s.Load(in.Flags, in.Env)
		}
	}
	loadErr = cmp.Or(s.CheckSwallowed(in.Args.Flags), loadErr)
	call := NewCall(in, s)
	call.trail, call.chained = trail, namesSelf && shimRanFirst(in)

	// The agy that we started may have been a script that called us again. Then the
	// arguments are already rewritten, and only the next agy is to be found.
	if call.cameBack() {
		// Its kind stays that of a probe, which nothing rewrites.
		if kind, off, kindErr := classify(call, loadErr, new(note.List)); kindErr != nil || kind != agy.PassThrough || off {
			err = cmp.Or(kindErr, policy.CheckCameBack(s, in.Env, trail))
		}
	} else {
		keepConfigured(call)
		call.Kind, call.off, err = classify(call, loadErr, notes)
		useLeastPrivilege(call)
		call.Fed = feedsTurns(call)
		err = cmp.Or(err, refuseLostInput(call))
		if call.mayRunModel() {
			err = cmp.Or(err, policy.CheckNested(s, in.Env))
		}
		call.trail.Enforced = s.RestrictionsSum()
		call.schemaWasRead = in.Question != nil
	}
	if err != nil {
		return Call{}, err
	}
	call.Agy, err = finder.Find(settings.Agy.In(s))
	if err != nil && settings.DryRun.In(s) != "off" {
		notes.Warnf("%v", err)
		call.Agy, err = "agy", nil
	}
	if err == nil && call.mayRunModel() {
		err = policy.CheckPassedOver(s, finder, call.Agy)
	}
	return call, err
}

// shimRanFirst reports whether the OpenClaw provider's wrapper can have made this call.
// Under a tool cap it leaves a sign, the name of its private agent.
func shimRanFirst(in Invocation) bool {
	_, capped := in.Env.Lookup(settings.ToolCapVariable)
	return !capped || strings.HasPrefix(in.Args.Get("agent"), "oc-")
}

// NewCall returns a call of no kind, for the wrapper's own commands.
func NewCall(in Invocation, s *settings.Settings) Call {
	home := agy.FindHome(in.Env, in.Args)
	return Call{
		Invocation: in, Settings: s, home: home,
		config: config.NewReader(home.Settings(), in.Args.Get("settings")).
			In(config.Scope{Gemini: home.Gemini, Project: in.Args.Get("project"), Dir: in.Dir, Added: in.Args.All("add-dir")}),
		host:  mcp.HostReader(s, in.Env),
		vault: &vault{env: in.Env},
	}
}

// Caller returns what [prompt.Read] needs to read the call's prompt.
func (c Call) Caller(stdin io.Reader) prompt.Caller {
	return prompt.Caller{Settings: c.Settings, Args: c.Args, Stdin: stdin, AsAgy: c.AsAgy, Question: c.Question}
}

func (c Call) mayRunModel() bool { return c.Kind != agy.PassThrough || c.off }

func (c Call) cameBack() bool { return len(c.trail.Tried) > 0 }

// nestedEnv returns the caller's environment without what describes only this run.
func (c Call) nestedEnv() environ.Env { return c.Settings.ForNested(c.Env).Without(relayenv.Variable) }

// Prober returns a prober for the call's agy, in the environment that a run gives it.
func (c Call) Prober(warn func(message string)) probe.Prober {
	env, _ := policy.Environment(c.Settings, c.nestedEnv(), c.config, new(note.List)) // A run reports a bad proxy.
	p := c.cachedProber(nil)
	p.Env, p.Offline, p.Warn = env, settings.DryRun.In(c.Settings) != "off", warn
	return p
}

// SignIn returns the way that the call's runs take, and whether agy's saved settings lead another.
func (c Call) SignIn() (way config.SignIn, overrides bool) {
	return policy.SignIn(c.Settings, c.Env, c.config)
}

// cachedProber reads only the cache, and leaves other questions to later.
func (c Call) cachedProber(later *probe.Later) probe.Prober {
	return probe.Prober{
		Path: c.Agy, Env: c.Env, CacheDir: c.Env.CacheDir(), GeminiDir: agy.GeminiDir(c.Args), AppDataDir: c.Args.Get("app_data_dir"),
		SavedSettings: c.home.Settings(), Way: c.SignIn, Offline: true, Later: later,
	}
}

// classify returns the kind of run, and whether the setting off made it a pass-through.
// loadErr is the trouble with the settings, which a probe outlives.
func classify(c Call, loadErr error, notes *note.List) (kind agy.Kind, off bool, err error) {
	_, hasPrompt := c.Args.Lookup("print")
	_, opensWithPrompt := c.Args.Lookup("prompt-interactive")
	hasPrompt = hasPrompt || prompt.Option(c.Settings) != ""
	command := c.Args.Subcommand()
	switch {
	case c.Args.On("version") || c.Args.On("help"):
		return agy.PassThrough, false, policy.CheckPassThrough(policy.InForce(c.Settings, c.Env, c.chained), c.Args)
	case len(c.Args.Rest) > 0 && !hasPrompt && !opensWithPrompt && command != "acp":
		return agy.PassThrough, false, checkSubcommand(c, loadErr)
	case loadErr != nil:
		return agy.PassThrough, false, loadErr
	case c.Settings.NamelessSession && !c.FlagsOverride:
		return agy.PassThrough, false, exit.Usage.Errorf("--session is empty; give a name, or leave the flag out")
	}
	if err := c.Settings.CheckUnread(c.Args.Rest); err != nil {
		return agy.PassThrough, false, err
	}
	for _, warning := range c.Settings.Warnings {
		notes.Warnf("%s", warning)
	}
	if s := c.Settings; c.Question == nil && s.Job() != (settings.Job{}) && settings.ProfileName.Origin(s).Source == settings.Flag {
		notes.Warnf("only ask takes a prompt, system or schema from the profile %q; this run has its settings alone", settings.ProfileName.In(s))
	}
	switch {
	case settings.Off.In(c.Settings):
		return agy.PassThrough, true, checkOff(c, notes)
	case command == "acp":
		kind = agy.ACP
	case c.Args.Get("input-format") == "stream-json":
		kind = agy.StreamInput
	case hasPrompt || (!opensWithPrompt && !c.StdinIsTerminal()):
		kind = agy.OneShot
	default:
		kind = agy.Interactive
	}
	return kind, false, nil
}

// checkSubcommand lets through all but those that may run a model where a
// restriction cannot follow: the remote-control daemon, and those of a newer agy.
func checkSubcommand(c Call, loadErr error) error {
	command := c.Args.Subcommand()
	if policy.RunsNoModel(c.Args.Rest) {
		// A bad flag may have been meant as --dry-run.
		return cmp.Or(c.Settings.BadFlag, policy.CheckPassThrough(policy.InForce(c.Settings, c.Env, c.chained), c.Args))
	}
	if restriction := policy.InForce(c.Settings, c.Env, c.chained); restriction != "" {
		return exit.Failed.Errorf("cannot enforce %s on %q; give a prompt with -p, or run it without the restriction", restriction, command)
	}
	return loadErr // What could not be read may be a restriction.
}

func checkOff(c Call, notes *note.List) error {
	where := settings.Off.Origin(c.Settings).Where()
	if restriction := policy.InForce(c.Settings, c.Env, c.chained); restriction != "" {
		return exit.Failed.Errorf("off (%s) would lift the restriction %s; remove one of them", where, restriction)
	}
	if c.Question != nil {
		return exit.Usage.Errorf("ask needs a rewrite, but off (%s) allows none; add --off=false", where)
	}
	notes.Change("rewrite nothing", "off is set by "+where)
	return nil
}
