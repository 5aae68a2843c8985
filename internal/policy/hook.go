package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
)

// approveDirVariable tells a nested call where the approval command that it inherits runs.
const approveDirVariable = "AGY_WRAP_APPROVE_DIR"

// checkHooks refuses an agy that is known not to obey hooks. One that is untried gets the
// live check before it starts.
func checkHooks(req Request) error {
	switch {
	case req.Self == "":
		return errors.New("the wrapper cannot find its own binary, which is the hook")
	case launch.NeedsDoubleQuotes(req.Self) && !req.Agy.Version().Has(agy.QuotedHooks) && !req.Agy.VersionUnasked():
		return fmt.Errorf("before %s agy skips a hook whose path needs quotes, as %s does; run `agy update`, or move the wrapper", agy.QuotedHooks.Since(), req.Self)
	case StandingOf(req.CallerEnv.StateDir(), req.Agy) == Failed:
		return FailedLiveCheck()
	}
	return nil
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
	command, dir := settings.Approve.In(req.Settings), approveDir(req)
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
	if req.CallerEnv.Get("AGY_WRAP_APPROVE") != settings.Approve.In(req.Settings) {
		return req.Dir
	}
	return cmp.Or(req.CallerEnv.Get(approveDirVariable), req.Dir)
}

// askApproval has g's hook ask the approval command.
func askApproval(req Request, g Grant, notes *note.List) (Grant, error) {
	notes.Change("ask the approval command before each tool that can change something", "approve is set by "+settings.Approve.Origin(req.Settings).Where())
	g.Env = g.Env.With(approveDirVariable, approveDir(req))
	if g.PrivateAgent {
		return g, nil // Its hook asks already.
	}
	g, err := hookUsualAgent(req, g, notes)
	if err != nil {
		return g, err
	}
	effective, _ := g.Config.Effective()
	if req.Kind.Prints() && !g.Args.On(agy.SkipFlag) && !effective.Grants() && g.Args.Get("mode") == "" && len(effective.Allow) == 0 {
		notes.Warnf("an approval grants nothing, so agy may still deny the call; add --permissions skip or --allow rules")
	}
	return g, nil
}

// hookLimits has a hook, where that is possible, deny the tools that the run's limits
// name. The turn can then go on, where the watch would end it.
func hookLimits(req Request, g Grant, notes *note.List) (Grant, error) {
	backsRules := (g.ReadOnly || g.HostTools) && !g.Capped()
	if req.lean() || (len(g.limits.excluded) == 0 && !backsRules) {
		return g, nil
	}
	// A run that can do with the watch does not depend on the live check; see [Grant.WantsProof].
	// A read-only one gets the hook all the same, since a quick tool would finish before agy is killed.
	needsHook := !req.Kind.Prints() && len(g.limits.unruled) > 0
	unproven := !needsHook && StandingOf(req.CallerEnv.StateDir(), req.Agy) != Passed
	if unproven && (!g.ReadOnly || g.HostTools || g.sender != nil) {
		g.lacksProof = true
		return g, nil
	}
	hooked, err := hookUsualAgent(req, g, notes)
	if err == nil {
		hooked.HookInDoubt = unproven
		return hooked, nil
	}
	notes.Change("rely on deny rules and on watching agy's steps, without a hook", err.Error())
	return g, checkWatched(req.Kind, g, err)
}

// hookUsualAgent gives g a gate as a hook of the private folder's workspace.
func hookUsualAgent(req Request, g Grant, notes *note.List) (Grant, error) {
	if req.Kind == agy.ACP {
		return g, errors.New("agy acp takes no hook for one run")
	}
	if err := cmp.Or(checkHooks(req), checkTrusted(req)); err != nil {
		return g, err
	}
	gate, err := newGate(req)
	if err != nil {
		return g, err
	}
	if gate.Command != "" {
		gate.Free = freeFolders(req, g)
	}
	blocked := config.Union(g.limits.excluded, g.limits.unruled)
	gate.Blocked, gate.Denied, gate.HostTools = blocked, deniedActions(g), g.HostTools
	if g.sender != nil {
		gate.Sender = &senderGate{*g.sender, workspace.Set{Dir: req.Dir, Added: g.Args.All("add-dir")}.Roots()}
	}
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

// deniedActions returns those that g's rules deny for any target. An agy that takes no rules
// is denied the changes that read-only names.
func deniedActions(g Grant) (actions []string) {
	if g.ReadOnly {
		actions = []string{"write_file", "command"}
	}
	sent, _ := g.Config.Given() // The grant has read them.
	for _, rule := range sent.Deny {
		if action, target := splitRule(rule); target == "*" && action != "" {
			actions = append(actions, action)
		}
	}
	return config.Union(actions)
}
