package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/thread"
)

// A leanTurn is a turn's lean agent, and the folder in which agy finds its file.
type leanTurn struct {
	agent  policy.LeanAgent
	folder *vault
}

// asksLean reports whether the run asks for a lean agent, and is of a kind that can start one.
func (spec Spec) asksLean() bool { return valueOn(spec.row, spec.Settings, settings.Lean) }

// planLean returns nil unless the run is lean, or goes on with a conversation that is.
// agy may or may not read an agent's file again, so each turn gets the one that its
// conversation began with.
func planLean(spec Spec, in turnInput, chosen thread.Conversation, o prompt.Options, notes *note.List) (*leanTurn, error) {
	if spec.row == answeredRow || spec.Grant.Capped() {
		return nil, nil
	}
	agent, err := leanAgentOf(spec, in, chosen, o)
	if err != nil || agent.Name == "" {
		return nil, err
	}
	if !spec.asksLean() {
		if err := checkResumesLean(spec); err != nil {
			return nil, fmt.Errorf("conversation %s is lean, and %w, or start a new conversation", cmp.Or(chosen.StepsOf, chosen.RecapOf), err)
		}
	}
	if in.slash {
		if err := checkLeanCommand(in.prompt.Message); err != nil {
			return nil, err
		}
	}
	folder, err := leanFolder(spec, in.firstLean)
	if err != nil {
		return nil, err
	}
	notes.Change(fmt.Sprintf("run the lean agent %s, with %d bytes of instructions as its system prompt", agent.Name, len(agent.Instructions)),
		"the conversation is lean")
	return &leanTurn{agent, folder}, nil
}

// leanFolder returns the folder of the process's first turn if that was lean, or else plans one.
func leanFolder(spec Spec, first *leanTurn) (*vault, error) {
	if first != nil {
		return first.folder, nil
	}
	// The hook's folder has a random name, and this one need not sort after it.
	places, hook := spec.folders, spec.Grant.Folder
	places.added = slices.DeleteFunc(slices.Clone(places.added), func(dir string) bool { return hook != nil && dir == hook.Path })
	folder, err := places.plan()
	return &vault{env: spec.Env, folder: folder}, err
}

// leanAgentOf returns the agent of a turn, which has no name if it is not lean.
func leanAgentOf(spec Spec, in turnInput, chosen thread.Conversation, o prompt.Options) (policy.LeanAgent, error) {
	kept, err := thread.LeanAgentOf(spec.home.Data, cmp.Or(chosen.StepsOf, chosen.RecapOf))
	switch id := chosen.StepsOf; {
	case err != nil || (kept.Name == "" && !spec.asksLean()) || (kept.Name != "" && id != ""):
		return kept, err
	case in.opening != nil && in.firstLean != nil:
		return in.firstLean.agent, nil // agy may have read its file already.
	case id != "" && catalog.Exists(spec.home.Data, id):
		// A run that ended before agy's first step has left no record.
		name, _ := catalog.Agent(spec.home.Data, id) // What cannot be read is not known to be lean.
		if !policy.IsLeanName(name) {
			return kept, fmt.Errorf("conversation %s is not lean, and agy keeps the agent that it began with; start a new one, or add --lean=false", id)
		}
		return policy.LeanAgent{Name: name}, nil
	}
	instructions, err := prompt.SystemPrompt(in.prompt, o)
	return policy.NewLeanAgent(cmp.Or(instructions, kept.Instructions)), err
}

// checkResumesLean is for a process that was planned before its conversation was known to be lean.
func checkResumesLean(spec Spec) error {
	req := policy.Request{Settings: spec.Settings, Kind: spec.Kind, Args: spec.Grant.Args, CallerEnv: spec.Env, Config: spec.config, Agy: spec.prober}
	if err := policy.CheckLean(req); err != nil || settings.WorkspaceCode.In(spec.Settings) == "run" || spec.workspaces.Checked() {
		return err
	}
	set := workspace.Set{Dir: spec.Dir, Added: spec.Args.All("add-dir")}
	code := set.CodeInDir()
	for _, added := range set.Added {
		code = append(code, set.CodeInAdded(added)...)
	}
	if len(code) > 0 {
		return fmt.Errorf("agy would run the workspace's own code: %s; add --lean to avoid it, or --workspace-code run if you trust it", code)
	}
	return nil
}

// checkLeanCommand refuses the slash commands that need the usual agent.
func checkLeanCommand(message string) error {
	if word := agy.SlashCommand(message); word != compactCommand && !agy.AnswersItself(word) {
		return fmt.Errorf("a lean agent has no skills or tools, so it cannot run %.60s; to send that as text, add --disable-slash-commands", word)
	}
	return nil
}

// atEachStart returns the effect, if any, that writes the agent's file. l may be nil.
func (l *leanTurn) atEachStart() []effect.Effect {
	if l == nil {
		return nil
	}
	planned := stage.Folder{Path: l.folder.folder.Path}
	l.agent.Stage(&planned)
	return []effect.Effect{effect.New("write the lean agent to "+planned.Path, "agy takes a system prompt only from an agent's file", func(_ context.Context, run *effect.Run) error {
		if err := l.folder.makeEmpty(run); err != nil {
			return err
		}
		return stage.Write(planned.Files)
	})}
}

// watchLean returns others, which may be nil, with the check that a lean turn starts no tool.
// A turn of /compact is exempt, since the model may open the transcript for it.
func watchLean(others func(*agy.Step) error, compacts bool) func(*agy.Step) error {
	return func(step *agy.Step) error {
		if err := policy.WatchLean(step); err != nil && !compacts {
			return err
		}
		if others == nil {
			return nil
		}
		return others(step)
	}
}
