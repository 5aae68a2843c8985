package plan

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
	"agy-wrap/session"
)

// A Plan is how agy is to be run for a turn.
type Plan struct {
	Command launch.Command
	// Effects are the process's and then the turn's.
	Effects []effect.Effect
	// EachStart come after them, and again before each later start of agy.
	EachStart []effect.Effect
	// Binding is set if the id of a new conversation must be stored.
	Binding *Binding
	// Supervise says that the wrapper must stay as agy's parent. Watch is set if it
	// must also read agy's events.
	Supervise bool
	Watch     *Watch
	// Compaction is set if agy must compact the conversation first.
	Compaction *Compaction

	// args and trail are what Command was made of.
	args  *agy.Args
	trail agy.Trail
}

// Turn plans a turn of the process that spec describes. It changes neither, so
// it can be called again.
func Turn(spec Spec, in prompt.Input, notes *note.List) (Plan, error) {
	if spec.Fed {
		spec = spec.forFedTurn(in, notes)
	}
	spec = spec.withMemory(in.Chat, notes)
	args := spec.args.Clone()
	p, err := planTurn(spec, in, args, notes)
	if err != nil {
		return Plan{}, exit.Usage.Wrap(err)
	}
	if in.Event == nil {
		nameVoid(spec, in, args, notes)
	}
	if piped := spec.config.Piped(); piped != "" && args.Get("settings") == spec.Args.Get("settings") {
		args.Set("settings", strings.TrimSpace(piped))
		notes.Change("give --settings inline", "its pipe has been read")
	}
	path := spec.anchorPaths(args)
	p.args, p.trail = args, spec.trail
	argv := args.Argv()
	p.Command = launch.Command{Path: path, Args: argv, Env: spec.trail.Extend(spec.env, path, argv), Dir: spec.avoided.startIn}
	p.Command.Writable = spec.Grant.Confinement.Writable
	p.Supervise = p.Supervise || !launch.CanExec
	if startsModel(spec, in) && spec.home.MCPConfig() != "" {
		p.EachStart = []effect.Effect{mcp.WaitForDirectRun{File: mcpbridge.File{Path: spec.home.MCPConfig()}}}
	}
	p.Compaction = planCompaction(spec, in, p, notes)
	return p, nil
}

func startsModel(spec Spec, in prompt.Input) bool {
	if spec.Kind == agy.Slash {
		return !agy.AnswersItself(agy.SlashCommand(in.Message))
	}
	return spec.Kind != agy.PassThrough || spec.off
}

// planTurn takes the steps that apply to the kind of run, each of which may change args.
func planTurn(spec Spec, in prompt.Input, args *agy.Args, notes *note.List) (Plan, error) {
	if !spec.takes(settings.ModelStep) {
		return stay(Plan{Effects: spec.Effects}, spec.cleansUp, notes), nil
	}
	if err := chooseModel(spec, in.Chat, args, notes); err != nil {
		return Plan{}, err
	}

	s := *spec.Settings
	// The prompt has no say in this, since anyone can paste OpenClaw's blocks.
	openClaw := spec.Env.Get("OPENCLAW_CLI") != ""
	if openClaw {
		s.UseOpenClawDefaults()
		in = withoutUnusableImages(spec, in, args, notes)
	}
	if !spec.takes(settings.TimeoutStep) {
		s.DefaultTimeout = 0
	}
	options := promptOptions(spec, args, notes)
	var chosen conversation
	if spec.takes(settings.ResumeStep) {
		limits := session.Limits{
			MaxBytes: s.MaxResumeBytes, Strict: s.StrictResume,
			CanBind: spec.Kind.Prints() && startsModel(spec, in), KeepsID: openClaw || s.Session != "" || spec.Fed,
		}
		var err error
		chosen, err = chooseConversation(spec, in, limits, options, args, notes)
		defer chosen.stored.close()
		if err != nil {
			return Plan{}, err
		}
	}
	if err := judgeAgents(spec, args, notes); err != nil {
		return Plan{}, err
	}
	limitTime(args, s.DefaultTimeout, notes)

	options.Recap = chosen.recap
	sent, err := deliver(spec, in, chosen.stored.past(), options, args, notes)
	if err != nil {
		return Plan{}, err
	}

	p := Plan{Effects: slices.Concat(spec.Effects, sent.effects, chosen.effects), Binding: chosen.binding}
	if spec.takes(settings.SuperviseStep) {
		p.Watch, err = planWatch(spec, in, sent, chosen, args, notes)
		if err != nil {
			return Plan{}, err
		}
	}
	if spec.Fed {
		p.Watch.Turn.SizeCap = s.MaxResumeBytes
	}
	switch {
	case p.Watch != nil:
		p.Supervise = true
		return p, nil
	case sent.folder != nil:
		return stay(p, folderMustGo, notes), nil
	}
	return stay(p, spec.cleansUp, notes), nil
}

// stay keeps the wrapper as agy's parent if there is a reason.
func stay(p Plan, why string, notes *note.List) Plan {
	if why != "" {
		p.Supervise = true
		notes.Change("stay as agy's parent", why)
	}
	return p
}
