package policy

import (
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
)

// leanPrefix opens the name of every lean agent. agy stores it with the conversation.
const leanPrefix = "aw-lean"

// A LeanAgent is a private agent without tools, whose system prompt is Instructions.
type LeanAgent struct {
	Name         string `json:"name"`
	Instructions string `json:"instructions"`
}

// NewLeanAgent returns an agent under a name that no other file can have claimed.
func NewLeanAgent(instructions string) LeanAgent {
	return LeanAgent{leanPrefix + randomHex(), instructions}
}

// IsLeanName reports whether name can be that of a [LeanAgent].
func IsLeanName(name string) bool { return strings.HasPrefix(name, leanPrefix) && isName(name) }

// Stage plans the agent's file.
func (a LeanAgent) Stage(folder *stage.Folder) {
	// The tools are fixed for the conversation, and any later turn may bring a schema.
	agent := Agent{tools: []string{"finish"}, body: a.Instructions}
	if agent.body == "" {
		agent.body = "You are a helpful assistant."
	}
	agent.addFile(folder, a.Name)
}

// CheckLean refuses what cannot go with a lean agent. req has the caller's arguments.
func CheckLean(req Request) error {
	s := req.Settings
	way, _ := SignIn(s, req.CallerEnv, req.Config)
	switch {
	case way == config.Account:
		return errors.New("a lean agent replaces agy's system prompt, which Google's terms rule out on an account; use --sign-in key, with " + config.KeyVariable)
	case req.Args.Get("agent") != "":
		return errors.New("a lean agent cannot go with --agent, which names another; remove one of them")
	case req.asksCap():
		return errors.New("a lean agent cannot go with a tool cap such as --only-tools, which starts another agent; remove one of them")
	case req.Agy.Version().Lacks(agy.BareAgents):
		return fmt.Errorf("a lean agent needs agy %s; run `agy update`", agy.BareAgents.Since())
	}
	// What is configured is meant for the runs that have tools.
	for _, setting := range []*settings.Setting{settings.MCPConfig.Of(s), settings.Allow.Of(s)} {
		if setting.Asks() && setting.Origin.Source == settings.Flag {
			return fmt.Errorf("a lean agent has no tools, so it cannot use %s; remove one of them", setting.Named(s))
		}
	}
	return checkGoverned(req)
}

// lean reports whether the run asks for a [LeanAgent], and is of a kind that can start one.
// Under a tool cap a slash command is a prompt like any other.
func (req Request) lean() bool {
	return settings.Lean.In(req.Settings) && (req.Untouched == "" || (req.Kind == agy.Slash && req.asksCap()))
}

// asksCap reports whether the host or a setting asks for a tool cap.
func (req Request) asksCap() bool {
	_, hostCaps := req.CallerEnv.Lookup(settings.ToolCapVariable)
	return hostCaps || settings.OnlyTools.In(req.Settings) != nil
}

// prepareLean checks a lean run, and takes the skip flag out of args. It adds no --agent: each
// turn does, since a conversation keeps its own.
func prepareLean(req Request, args *agy.Args, notes *note.List) error {
	if err := CheckLean(req); err != nil {
		return exit.Usage.Errorf("%s: %w", settings.Lean.Named(req.Settings), err)
	}
	removeFlags(args, leanHasNoTools, notes, agy.SkipFlag)
	if len(settings.MCPConfig.In(req.Settings)) > 0 {
		notes.Change("give agy none of the run's MCP servers", leanHasNoTools)
	}
	return nil
}

const leanHasNoTools = "a lean agent has no tools"

// WatchLean fails at the step of any tool but finish.
func WatchLean(step *agy.Step) error {
	if step.IsTool() {
		return exit.Failed.Errorf("agy started the tool %.200q, but %s, so the run was ended", step.Name(), leanHasNoTools)
	}
	return nil
}
