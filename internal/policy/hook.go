package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan/note"
)

// approveDirVariable tells a nested call where the approval command that it inherits runs.
const approveDirVariable = "AGY_WRAP_APPROVE_DIR"

// checkHooks refuses an agy that is not known to obey hooks.
func checkHooks(req Request, notes *note.List) error {
	switch {
	case req.Self == "":
		return errors.New("the wrapper cannot find its own binary, which is the hook")
	case launch.NeedsDoubleQuotes(req.Self) && !req.Agy.Version().Has(agy.QuotedHooks) && !req.Agy.VersionUnasked():
		return fmt.Errorf("before %s agy skips a hook whose path needs quotes, as %s does; run `agy update`, or move the wrapper", agy.QuotedHooks.Since(), req.Self)
	case Proven(req.CallerEnv.StateDir(), req.Agy):
		return nil
	case req.Agy.VersionUnasked():
		assume("that agy obeys hooks", notes)
		return nil
	}
	return fmt.Errorf("this agy (version %s) is not known to obey hooks; run `agy-wrap doctor --live`, and again after each update", req.Agy.Version())
}

// checkTrusted refuses an interactive run in which agy would load no workspace's hooks.
func checkTrusted(req Request) error {
	if req.Kind != agy.Interactive {
		return nil
	}
	effective, _ := req.Config.Effective() // Settings that cannot be read trust nothing.
	if effective.Trusts(req.Dir) {
		return nil
	}
	return fmt.Errorf("an interactive agy loads no hook in a folder that it does not trust; start agy in %q once and trust it, or give a prompt with -p", req.Dir)
}

// newGate returns the run's hook, with the approval command if there is one.
func newGate(req Request) (*Gate, error) {
	command, dir := req.Settings.Approve, approveDir(req)
	switch {
	case command == "":
		return &Gate{}, nil
	case strings.TrimSpace(command) == "":
		// The shell would exit with 0, and so approve of everything.
		return nil, exit.Usage.Errorf("the approval command is blank; name a program")
	case dir == "":
		return nil, errors.New("the working directory, where the approval command runs, is gone")
	}
	if _, err := launch.Shell(command); err != nil {
		return nil, fmt.Errorf("the approval command cannot run: %w", err)
	}
	return &Gate{Command: command, Dir: dir, Wait: ApprovalWait}, nil
}

// approveDir returns the folder of the run that chose the approval command. Elsewhere a
// relative path in the command could name another program.
func approveDir(req Request) string {
	if req.CallerEnv.Get("AGY_WRAP_APPROVE") != req.Settings.Approve {
		return req.Dir
	}
	return cmp.Or(req.CallerEnv.Get(approveDirVariable), req.Dir)
}

// askApproval has g's hook ask the approval command.
func askApproval(req Request, g Grant, notes *note.List) (Grant, error) {
	notes.Change("ask the approval command before each tool that can change something", "approve is set by "+req.Settings.Origin("approve").Where())
	g.Env = g.Env.With(approveDirVariable, approveDir(req))
	if g.PrivateAgent {
		return g, nil // Its hook asks already.
	}
	g, err := hookUsualAgent(req, g, excludedTools(req, g, notes), notes)
	if err != nil {
		return g, err
	}
	effective, _ := g.Config.Effective()
	if req.Kind.Prints() && !g.Args.On(agy.SkipFlag) && !effective.Grants() && g.Args.Get("mode") == "" && len(effective.Allow) == 0 {
		notes.Warnf("an approval grants nothing, so agy may still deny the call; add --permissions skip or --allow rules")
	}
	return g, nil
}

// excludeTools has a hook deny, where that is possible, a host's tools.exclude and the
// tools that the rules of a run may miss.
func excludeTools(req Request, g Grant, notes *note.List) Grant {
	tools := excludedTools(req, g, notes)
	backsRules := (g.ReadOnly || g.HostTools) && !g.Capped()
	if len(tools) == 0 && (!backsRules || !Proven(req.CallerEnv.StateDir(), req.Agy)) {
		return g
	}
	hooked, err := hookUsualAgent(req, g, tools, notes)
	switch {
	case err == nil:
		return hooked
	case len(tools) > 0:
		notes.Warnf("the host's tools.exclude is not enforced, so agy can still use %s: %v", strings.Join(tools, ", "), err)
	default:
		notes.Change("rely on the deny rules, without a hook", err.Error())
	}
	return g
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
	if err := cmp.Or(checkHooks(req, notes), checkTrusted(req)); err != nil {
		return g, err
	}
	gate, err := newGate(req)
	if err != nil {
		return g, err
	}
	if g.ReadOnly {
		blocked = slices.Concat(blocked, unruledTools())
	}
	gate.Blocked, gate.HostTools = blocked, g.HostTools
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
		notes.Change("deny "+strings.Join(gate.Blocked, ", "), "the host excludes them, or their work would pass no rule or hook")
	}
	g.Gate, g.Folder = gate, folder
	return g, nil
}
