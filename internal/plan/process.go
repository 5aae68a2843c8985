package plan

import (
	"path/filepath"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/history"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/turn"
	"agy-wrap/mcpbridge"
)

// A Spec is what is fixed for one agy process.
type Spec struct {
	Call
	Grant policy.Grant
	// Effects come before agy starts, in order.
	Effects []effect.Effect
	// Trace is for whoever follows agy. It is nil for a run that passes through.
	Trace *history.Trace

	// args and env are agy's before a turn adds to them.
	args   *agy.Args
	env    environ.Env
	prober probe.Prober
	// command is set if Kind is [agy.Slash].
	command command
	// fedCommand says that a turn of a stream is a command of agy's. untouched is set
	// for that, and for the opening of the stream.
	fedCommand, untouched bool
	avoided               avoidance
	// opening is set for the turns of a stream. They keep its models, which args has.
	opening *Watch
	// before is the outcome of the stream's turn before this one, or nil.
	before *turn.Outcome
	// cleansUp is why the wrapper must outlive agy, or "".
	cleansUp string
	fork     fork
	// memory is set for a turn.
	memory memory
	// stray says that a stream goes on in a conversation to which no name or link leads.
	stray bool
}

// Process plans the agy process for a call whose first turn is in. Questions for
// agy that its cache cannot answer are left in later.
func Process(c Call, in prompt.Input, later *probe.Later, notes *note.List) (Spec, error) {
	spec := Spec{Call: c, args: c.Args.Clone(), env: c.Env, prober: c.cachedProber(later)}
	if c.cameBack() {
		return spec, nil
	}
	spec.Effects = []effect.Effect{sweepFolders{stage.Ledger(c.Env.StateDir())}, tempSweep(c.Kind), sweepConversations{c.ledger()}}
	if path := c.home.MCPConfig(); path != "" {
		spec.Effects = append(spec.Effects, mcp.Sweep{File: mcpbridge.File{Path: path}})
	}
	var err error
	if c.Kind != agy.PassThrough {
		spec, err = spec.restricted(in, notes)
		if err == nil {
			spec, err = spec.withThread(notes)
		}
		if err != nil {
			return Spec{}, exit.Usage.Wrap(err)
		}
	}
	spec, err = spec.withServers(notes)
	return spec, exit.Usage.Wrap(err)
}

// restricted returns spec with its grant, and what that does to agy's command.
func (spec Spec) restricted(in prompt.Input, notes *note.List) (Spec, error) {
	var approvalMode string
	if spec.Settings.Dialect == "gemini" && spec.Kind.Prints() {
		// This comes first, so that restrictions see the result.
		var err error
		approvalMode, err = translateGeminiFlags(spec.args, notes)
		if err != nil {
			return Spec{}, err
		}
	}
	found, isCommand := spec.findCommand(in.Message, notes)
	if isCommand {
		spec.Kind, spec.command = agy.Slash, found
	}
	grant, err := policy.Decide(policy.Request{
		Settings: spec.Settings, Kind: spec.Kind, Args: spec.args, AgyEnv: spec.nestedEnv(), CallerEnv: spec.Env,
		Message: in.Message, HostTools: in.Chat != nil && in.Chat.HostTools, Chained: spec.chained,
		MayStageFiles: in.HasImages() || spec.Settings.Oversize == "file", ApprovalMode: approvalMode, Delegation: spec.Delegation,
		Self: spec.Self, Dir: spec.Dir, Agy: spec.prober, Config: spec.config, Host: spec.host, NewFolder: spec.newFolder,
	}, notes)
	if err != nil {
		return Spec{}, err
	}
	spec.Grant, spec.args, spec.env = grant, grant.Args.Clone(), grant.Env
	if grant.PrivateAgent {
		spec.Kind, spec.command = agy.OneShot, command{} // It has slash commands off.
	}
	if missing := grant.Confinement.Missing; missing != nil {
		spec.Effects = append(spec.Effects, missing)
	}
	spec, err = spec.withoutWorkspaceCode(notes)
	if err != nil {
		return Spec{}, err
	}
	spec.pinLatest(notes)
	if grant.Folder != nil {
		spec.Effects = append(spec.Effects, spec.addFolder(grant.Folder, spec.args)...)
		spec.cleansUp = folderMustGo
	}
	return spec, nil
}

// withServers returns spec with the run's MCP servers.
func (spec Spec) withServers(notes *note.List) (Spec, error) {
	var setup mcp.Setup
	var err error
	switch {
	case spec.takes(settings.ServersStep) && !spec.chained && !spec.Grant.PrivateAgent:
		setup, err = mcp.Plan(mcp.Request{
			Settings: spec.Settings, CallerEnv: spec.Env, Home: spec.home, Self: spec.Self, Dir: spec.Dir,
			Host: spec.host, Config: spec.Grant.Config,
		}, notes)
	case spec.Kind != agy.PassThrough || spec.off:
		// Even under --off, a run further inside must learn not to wait for a direct one.
		setup = mcp.Inherited(spec.Env)
	}
	if err != nil {
		return Spec{}, err
	}
	spec.Effects = append(spec.Effects, setup.Effects...)
	if setup.Lends {
		spec.cleansUp = "the servers must leave agy's config when agy ends"
	}
	spec.env, err = setup.Env(spec.env)
	spec.Effects = append(spec.Effects, mcp.HearRelay(spec.env, spec.Self, notes, relayenv.Variable, policy.CapRelayVariable)...)
	return spec, err
}

const folderMustGo = "the private folder must go when agy ends"

// workspaces returns the folders in which an agy with args may work.
func (spec Spec) workspaces(args *agy.Args) []string {
	all := append(args.All("add-dir"), ".")
	if empty := spec.emptyFolder(); empty != "" {
		all = append(all, empty)
	}
	return all
}

// newFolder plans the run's private folder, which sorts after all its workspaces.
func (spec Spec) newFolder(prefer ...string) (*stage.Folder, error) {
	all := spec.workspaces(spec.args)
	if scratch := spec.scratch(); scratch != "" {
		all = append(all, scratch)
	}
	places := stage.Places(spec.Env.CacheDir())
	if spec.emptyFolder() != "" {
		places = append(places, spec.Env.Home()) // The empty folder may sort last, and not exist yet.
	}
	folder, err := stage.Plan(all, append(prefer, places...))
	return folder, exit.Failed.Wrap(err)
}

// scratch returns the folder in which an old agy works if it is given none, or "".
// Given only the private folder, it would work there, and lose what it wrote.
func (spec Spec) scratch() string {
	needed := len(spec.args.All("add-dir")) == 0 && spec.home.Data != "" && spec.prober.Version().Lacks(agy.WorksInWorkingDirectory)
	if !needed {
		return ""
	}
	return filepath.Join(spec.home.Data, "scratch")
}

// addFolder gives agy the private folder in args, and returns the effects that make it.
func (spec Spec) addFolder(folder *stage.Folder, args *agy.Args) (effects []effect.Effect) {
	if scratch := spec.scratch(); scratch != "" && !spec.Grant.PrivateAgent {
		args.Add("add-dir", scratch)
		effects = append(effects, makeScratch{scratch})
	}
	args.Add("add-dir", folder.Path)
	return append(effects, createFolder{folder, stage.Ledger(spec.Env.StateDir())})
}
