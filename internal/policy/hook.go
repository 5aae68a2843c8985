package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/note"
)

// checkHooks refuses an agy that is not known to obey hooks.
func checkHooks(req Request, notes *note.List) error {
	switch {
	case req.Self == "":
		return errors.New("the wrapper cannot find its own binary, which is the hook")
	case Proven(req.CallerEnv.StateDir(), req.Agy):
		return nil
	case req.Agy.VersionUnasked():
		assume("that agy obeys hooks", notes)
		return nil
	}
	return fmt.Errorf("this agy (version %s) is not known to obey hooks; run `agy-wrap doctor --live`, and again after each update", req.Agy.Version())
}

// newGate returns the run's hook, with the approval command if there is one.
func newGate(req Request) (*Gate, error) {
	command := req.Settings.Approve
	switch {
	case command == "":
		return &Gate{}, nil
	case strings.TrimSpace(command) == "":
		// The shell would exit with 0, and so approve of everything.
		return nil, exit.Usage.Errorf("the approval command is blank; name a program")
	case req.Dir == "":
		return nil, errors.New("the working directory, where the approval command runs, is gone")
	}
	return &Gate{Command: command, Dir: req.Dir, Wait: ApprovalWait}, nil
}

// askApproval has g's hook ask the approval command.
func askApproval(req Request, g Grant, notes *note.List) (Grant, error) {
	notes.Change("ask the approval command before each tool that can change something", "approve is set by "+req.Settings.Origin("approve").Where())
	if g.PrivateAgent {
		return g, nil // Its hook asks already.
	}
	g, err := hookUsualAgent(req, g, excludedTools(req, g, notes), notes)
	if err != nil {
		return g, err
	}
	effective, _ := g.Config.Effective()
	if req.Kind.Prints() && !g.Args.On(agy.SkipFlag) && !effective.Skips() && len(effective.Allow) == 0 {
		notes.Warnf("an approval grants nothing, so agy may still deny the call; add --permissions skip or --allow rules")
	}
	return g, nil
}

// excludeTools enforces a host's tools.exclude where that is possible.
func excludeTools(req Request, g Grant, notes *note.List) Grant {
	tools := excludedTools(req, g, notes)
	if len(tools) == 0 {
		return g
	}
	hooked, err := hookUsualAgent(req, g, tools, notes)
	if err != nil {
		notes.Warnf("the host's tools.exclude is not enforced, so agy can still use %s: %v", strings.Join(tools, ", "), err)
		return g
	}
	return hooked
}

func excludedTools(req Request, g Grant, notes *note.List) []string {
	if len(req.Settings.MCPConfig) == 0 || g.Capped() {
		return nil
	}
	host, err := req.Host()
	if err != nil || len(host.ExcludedTools) == 0 || reachesNoModel(req) {
		return nil // mcp.Plan reports a config that cannot be read.
	}
	tools, unusable := Excluded(host.ExcludedTools)
	for _, entry := range unusable {
		notes.Warnf("%.200q in the host's tools.exclude is not enforced: only whole tools are; use --deny", entry)
	}
	return tools
}

// hookUsualAgent gives g a gate as a hook of the private folder's workspace.
func hookUsualAgent(req Request, g Grant, blocked []string, notes *note.List) (Grant, error) {
	if req.Kind == agy.ACP {
		return g, errors.New("agy acp takes no hook for one run")
	}
	if err := checkHooks(req, notes); err != nil {
		return g, err
	}
	gate, err := newGate(req)
	if err != nil {
		return g, err
	}
	gate.Blocked = blocked
	if !req.Agy.Version().Has(agy.HooksSeeSubagents) && !req.Agy.VersionUnasked() {
		gate.Blocked = slices.Concat(blocked, SubagentTools())
	}
	folder, err := req.NewFolder()
	if err != nil {
		return g, err
	}
	if err := gate.Stage(folder, req.Self); err != nil {
		return g, err
	}
	if len(gate.Blocked) > 0 {
		notes.Change("deny "+strings.Join(gate.Blocked, ", "), "the host excludes them, or their work would pass no hook")
	}
	g.Gate, g.Folder = gate, folder
	return g, nil
}
