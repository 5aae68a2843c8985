package plan

import (
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/live"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/thread"
	"agy-wrap/mcpbridge"
)

// A Plan is how agy is to be run for a turn.
type Plan struct {
	Command launch.Command
	// Effects are the process's and then the turn's.
	Effects []effect.Effect
	// EachStart come after them, and again before each later start of agy.
	EachStart []effect.Effect
	// Binding is set if the id of a new conversation must be stored.
	Binding *thread.Binding
	// Supervise says that the wrapper must stay as agy's parent. Watch is set if it
	// must also read agy's events.
	Supervise bool
	Watch     *Watch
	// Compaction is set if agy must compact the conversation first.
	Compaction *Compaction
	// Proof is set if the run should attempt this check, and then be planned again.
	Proof *live.Check

	// line and trail are what Command was made of.
	line  commandLine
	trail agy.Trail
	// lean is nil unless the turn has a lean agent.
	lean *leanTurn
}

// LeanAgent returns the turn's lean agent, if it has one. Its conversation must keep that.
func (p Plan) LeanAgent() (agent policy.LeanAgent, ok bool) {
	if p.lean == nil {
		return agent, false
	}
	return p.lean.agent, true
}

// Args returns the arguments of the plan's command.
func (p Plan) Args() *agy.Args { return p.line.args() }

// A turnInput is what belongs to one turn of a process.
type turnInput struct {
	thread thread.Thread
	prompt prompt.Input
	// slash says that the prompt is a command of agy's.
	slash bool
	// opening is set for the turns of a stream, which keep its models.
	opening *Watch
	// firstLean is set for the later turns of a process whose first was lean.
	firstLean *leanTurn
}

// Turn plans the first turn of the process that spec describes, in the thread t. It changes
// none of them, so it can be called again.
func Turn(spec Spec, t thread.Thread, in prompt.Input, notes *note.List) (Plan, error) {
	p, err := planTurn(spec, turnInput{thread: t, prompt: in, slash: spec.Kind == agy.Slash}, spec.env, notes)
	p.Effects, p.Proof = slices.Concat(spec.Effects, p.Effects), spec.proof
	return p, err
}

// NextTurn is [Turn] for once the effects of the process are applied. first is the plan that
// Turn gave, with the environment that they left.
func NextTurn(spec Spec, first Plan, t thread.Thread, in prompt.Input, notes *note.List) (Plan, error) {
	next := turnInput{thread: t, prompt: in, slash: spec.Kind == agy.Slash, firstLean: first.lean}
	if spec.Fed {
		next.opening = first.Watch
	}
	return planTurn(spec, next, first.Command.Env, notes)
}

func planTurn(spec Spec, in turnInput, env environ.Env, notes *note.List) (Plan, error) {
	if spec.Fed {
		_, in.slash = findCommand(spec.Call, spec.Grant.Args, spec.prober, in.prompt.Message, notes)
	}
	steps, err := takeSteps(spec, in, notes)
	if err != nil {
		return Plan{}, exit.Usage.Wrap(err)
	}
	p := Plan{Effects: steps.effects, Binding: steps.chosen.Binding, Watch: steps.watch, line: steps.line, trail: spec.trail, lean: steps.lean}
	if p.Watch == nil && steps.outlive != "" {
		notes.Change("stay as agy's parent", steps.outlive)
	}
	if in.prompt.Event == nil {
		nameWithoutEffect(spec, in.thread, notes)
	}
	files, paths, err := privateValues(spec)
	if err != nil {
		return Plan{}, err
	}
	p.line.private, p.EachStart = paths, spec.vault.fill(files, spec.fileList)
	outlives, usesVault := p.Watch != nil || steps.outlive != "", len(p.EachStart) > 0
	if usesVault && !outlives {
		notes.Change("stay as agy's parent", folderMustGo)
	}
	p.Supervise = outlives || usesVault || !launch.CanExec
	path, startIn := spec.Agy, spec.workspaces.StartIn
	if startIn != "" {
		path, p.line.from = workspace.Set{Dir: spec.Dir}.Absolute(path), spec.Dir
	}
	argv := p.line.args().Argv()
	p.Command = launch.Command{Path: path, Args: argv, Env: spec.trail.Extend(env, path, argv), Dir: startIn, Sandbox: spec.Grant.Sandbox()}
	if startsModel(spec, in.prompt) && spec.home.MCPConfig() != "" {
		p.EachStart = append(p.EachStart, mcp.WaitForDirectRun(mcpbridge.File{Path: spec.home.MCPConfig()}))
	}
	p.Compaction = planCompaction(spec, in, steps, p, notes)
	// A sandbox with a network of its own does not see the wrapper's process.
	if spec.Kind != agy.PassThrough && (p.Supervise || p.Compaction != nil) && spec.Grant.Network == nil {
		p.EachStart = append(p.EachStart, policy.HideEnvironment(spec.Settings)...)
	}
	p.EachStart = slices.Concat(p.EachStart, spec.workspaces.AtEachStart(spec.Grant, spec.Dir, slices.Concat(spec.folders.added, p.line.folders)),
		spec.agents.AtEachStart(spec.Grant, steps.judged), steps.lean.atEachStart())
	return p, nil
}

func startsModel(spec Spec, in prompt.Input) bool {
	if spec.Kind == agy.Slash {
		return !agy.AnswersItself(agy.SlashCommand(in.Message))
	}
	return spec.mayRunModel()
}
