package plan

import (
	"cmp"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/live"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/thread"
	"agy-wrap/mcpbridge"
)

// A Spec is what is fixed for one agy process. Nothing changes it once [Process] has made it.
type Spec struct {
	// Call has the kind that the prompt has shown.
	Call
	// Grant has agy's arguments before a turn adds to them.
	Grant policy.Grant
	// Effects come before agy starts, in order.
	Effects []effect.Effect

	// row is the kind of run, and command is set if Kind is [agy.Slash].
	row     int
	command command
	env     environ.Env
	prober  probe.Prober

	folders    folders
	workspaces policy.Workspaces
	agents     *policy.Agents
	fileList   fileList
	// proof is for [Plan.Proof].
	proof *live.Check
	// cleansUp is why the wrapper must outlive agy, or "".
	cleansUp string
}

// Process plans the agy process for a call whose first turn is in. Questions for
// agy that its cache cannot answer are left in later.
func Process(c Call, in prompt.Input, later *probe.Later, notes *note.List) (Spec, error) {
	spec := Spec{Call: c, Grant: policy.Grant{Args: c.Args, Env: c.Env}, row: c.rowOf(), env: c.Env, prober: c.cachedProber(later)}
	if c.cameBack() {
		return spec, nil
	}
	var err error
	if c.Kind != agy.PassThrough {
		if spec, err = planRestricted(c, in, spec.prober, notes); err != nil {
			return Spec{}, exit.Usage.Wrap(err)
		}
	}
	servers, err := planServers(spec, notes)
	if err == nil {
		spec.env, err = servers.Env(spec.Grant.Env)
	}
	spec.Effects, spec.cleansUp = slices.Concat(sweeps(c), spec.Effects, servers.Effects), cmp.Or(servers.Supervise, spec.cleansUp)
	return spec, exit.Usage.Wrap(err)
}

// sweeps remove what killed runs have left.
func sweeps(c Call) []effect.Effect {
	all := []effect.Effect{sweepFolders{stage.Ledger(c.Env.StateDir())}, tempSweep(c.Kind), thread.Sweep{Store: c.Threads()}}
	all = append(all, confine.Sweep{Ledger: confine.Ledger(c.Env.StateDir())})
	if path := c.home.MCPConfig(); path != "" {
		all = append(all, mcp.Sweep{File: mcpbridge.File{Path: path}})
	}
	return all
}

// planRestricted plans all but the servers of a process whose arguments the wrapper may rewrite.
func planRestricted(c Call, in prompt.Input, prober probe.Prober, notes *note.List) (_ Spec, err error) {
	s, args := c.Settings, c.Args.Clone()
	var approvalMode string
	if settings.Dialect.In(s) == "gemini" && c.Kind.Prints() {
		// This comes first, so that restrictions see the result.
		if approvalMode, err = translateGeminiFlags(args, notes); err != nil {
			return Spec{}, err
		}
	}
	if policy.SenderLacksShell(s) && in.Message != compactCommand {
		args.Enable("disable-slash-commands")
	}
	cmd, isCommand := findCommand(c, args, prober, in.Message, notes)
	if isCommand {
		c.Kind = agy.Slash
	}
	row := c.rowOf()
	if cmd.answered {
		row = answeredRow
	}
	req := policy.Request{
		Settings: s, Entry: c.entry(), Kind: c.Kind, Answered: cmd.answered, Args: args, AgyEnv: c.nestedEnv(), CallerEnv: c.Env,
		Message: in.Message, HostTools: in.Chat != nil && in.Chat.HostTools, Chained: c.chained,
		MayStageFiles: in.HasImages() || settings.Oversize.In(s) == "file", ApprovalMode: approvalMode, Delegated: c.Delegation.Allow,
		Self: c.Self, Dir: c.Dir, Home: c.home, Agy: prober, Config: c.config, Host: c.host,
	}
	if !takes(row, settings.RewriteStep) {
		req.Untouched = table()[row].name
	}
	if isCommand && settings.Lean.In(s) {
		if err := checkLeanCommand(in.Message); err != nil {
			return Spec{}, err
		}
	}
	list := planFileList(req, c.vault, notes)
	places := folders{env: c.Env, data: c.home.Data, prober: prober, added: args.All("add-dir"), empty: policy.EmptyFolder(req)}
	req.FileList, req.NewFolder = list.path, places.plan
	grant, err := policy.Decide(req, notes)
	if err != nil {
		return Spec{}, err
	}
	if !grant.ReadsFileList {
		list = fileList{}
	}
	if grant.PrivateAgent {
		c.Kind, row, cmd = agy.OneShot, cappedRow, command{} // It has slash commands off.
		req.Kind, req.Entry, req.Answered, req.Untouched = c.Kind, c.entry(), false, ""
	}
	workspaces, grant, err := policy.PlanWorkspaces(req, grant, notes)
	if err != nil {
		return Spec{}, err
	}
	effects := slices.Concat(grantEffects(c, grant, prober), workspaces.Effects)
	places.added = grant.Args.All("add-dir")
	var cleansUp string
	if grant.Confinement.Namespaces {
		cleansUp = "agy gets namespaces of its own"
	}
	if grant.Folder != nil {
		dirs, makeDirs := places.give(grant.Folder, grant.PrivateAgent)
		for _, dir := range dirs {
			grant.Args.Add("add-dir", dir)
		}
		effects, places.added, cleansUp = append(effects, makeDirs...), append(places.added, dirs...), folderMustGo
	}
	return Spec{
		Call: c, Grant: grant, Effects: effects, row: row, command: cmd, prober: prober, folders: places, workspaces: workspaces,
		agents: policy.AgentsToJudge(req, grant, workspaces), fileList: list, cleansUp: cleansUp, proof: wantedProof(c, grant, prober, notes),
	}, nil
}

// wantedProof returns the live check if a pass would give the run a hook, or else nil.
func wantedProof(c Call, g policy.Grant, prober probe.Prober, notes *note.List) *live.Check {
	if !g.WantsProof(c.Env.StateDir(), prober) {
		return nil
	}
	notes.Change("check offline that this agy obeys hooks, and add one if it does", "a hook stops a sender's forbidden tool before it starts")
	return &live.Check{Self: c.Self, Env: c.Env, Agy: prober}
}

// grantEffects returns what must be done before g holds. The live check may refuse the
// run, so it comes before the confinement changes any file.
func grantEffects(c Call, g policy.Grant, prober probe.Prober) []effect.Effect {
	effects := g.Network.Effects()
	if g.Gate != nil && !g.HookInDoubt && policy.StandingOf(c.Env.StateDir(), prober) != policy.Passed {
		effects = append(effects, live.Check{Self: c.Self, Env: c.Env, Agy: prober}.Effect())
	}
	return append(effects, g.Confinement.Effects...)
}

// planServers returns the run's MCP setup.
func planServers(spec Spec, notes *note.List) (mcp.Setup, error) {
	g := spec.Grant
	req := g.ForServers(mcp.Request{
		Settings: spec.Settings, CallerEnv: spec.Env, Home: spec.home, Self: spec.Self, Dir: spec.Dir,
		Host: spec.host, Config: g.Config, AgyDir: spec.workspaces.StartIn,
	})
	switch {
	case g.PrivateAgent && len(g.Gate.Cap.Tools) > 0:
		return mcp.PlanCapped(req)
	case spec.takes(settings.ServersStep) && !spec.chained && !g.PrivateAgent && !spec.asksLean():
		return mcp.Plan(req, notes)
	case spec.mayRunModel():
		// Even under --off, a run further inside must learn not to wait for a direct one.
		return mcp.Inherited(spec.Env), nil
	}
	return mcp.Setup{}, nil
}
