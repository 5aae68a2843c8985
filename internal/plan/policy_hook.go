package plan

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy"
)

// checkHooks refuses an agy that is not known to obey hooks.
func (r *run) checkHooks() error {
	prober := r.prober()
	if r.Self == "" {
		return errors.New("the wrapper cannot find its own binary, which is the hook")
	} else if policy.Proven(r.Env.StateDir(), prober) {
		return nil
	}
	version := prober.Version()
	if r.dryRun() && !version.Known() {
		r.assume("that agy obeys hooks")
		return nil
	}
	return fmt.Errorf("this agy (version %s) is not known to obey hooks; run `agy-wrap doctor --live`, and again after each update", version)
}

// newGate returns the run's hook, with the approval command if there is one.
func (r *run) newGate() (*policy.Gate, error) {
	if r.s.Approve == "" {
		return &policy.Gate{}, nil
	}
	// The shell would exit with 0, and so approve of everything.
	if strings.TrimSpace(r.s.Approve) == "" {
		return nil, exit.Usage.Errorf("the approval command is blank; name a program")
	}
	dir, err := os.Getwd()
	return &policy.Gate{Command: r.s.Approve, Dir: dir, Wait: policy.ApprovalWait}, err
}

func (r *run) askApproval() error {
	if !r.policy.privateAgent { // whose hook asks already
		if err := r.hookWorkspace(r.excludedTools()); err != nil {
			return err
		}
		effective, _ := r.config.Effective()
		if r.kind.printing() && !r.args.On(skipFlag) && !effective.Skips() && len(effective.Allow) == 0 {
			r.warnf("an approval grants nothing, so agy may still deny the call; add --permissions skip or --allow rules")
		}
	}
	r.change("ask the approval command before each tool that can change something", "approve is set by "+r.s.Origin("approve").Where())
	return nil
}

// excludeTools enforces a host's tools.exclude where that is possible.
func (r *run) excludeTools() {
	if tools := r.excludedTools(); len(tools) > 0 {
		if err := r.hookWorkspace(tools); err != nil {
			r.warnf("the host's tools.exclude is not enforced, so agy can still use %s: %v", strings.Join(tools, ", "), err)
		}
	}
}

func (r *run) excludedTools() []string {
	if len(r.s.MCPConfig) == 0 || r.policy.privateAgent || r.policy.providerCap {
		return nil
	}
	config, err := r.hostConfig()
	if err != nil || len(config.ExcludedTools) == 0 || r.answersItself() {
		return nil // The step for MCP reports a config that cannot be read.
	}
	tools, unusable := policy.Excluded(config.ExcludedTools)
	for _, entry := range unusable {
		r.warnf("%.200q in the host's tools.exclude is not enforced: only whole tools are; use --deny", entry)
	}
	return tools
}

// hookWorkspace puts the gate in the private folder, for agy's usual agent.
func (r *run) hookWorkspace(blocked []string) error {
	switch {
	case r.kind == acp:
		return errors.New("agy acp takes no hook for one run")
	case r.args.Get("agent") != "":
		return errors.New("an agent can leave hooks out; remove --agent")
	}
	if err := r.checkHooks(); err != nil {
		return err
	}
	gate, err := r.newGate()
	if err != nil {
		return err
	}
	gate.Blocked = blocked
	if version := r.prober().Version(); !version.Has(agy.HooksSeeSubagents) && (version.Known() || !r.dryRun()) {
		gate.Blocked = append(gate.Blocked, policy.SubagentTools()...)
	}
	folder, err := r.stage()
	if err != nil {
		return err
	}
	if err := gate.Stage(folder, r.Self); err != nil {
		return err
	}
	if len(gate.Blocked) > 0 {
		r.change("deny "+strings.Join(gate.Blocked, ", "), "the host excludes them, or their work would pass no hook")
	}
	r.watch(gate)
	return nil
}

// watch has the supervisor end a run whose gate does not hold.
func (r *run) watch(gate *policy.Gate) {
	if !r.kind.printing() {
		return
	}
	check, earlier := gate.Watch(append(r.args.All("add-dir"), ".")), r.turn.Forbid
	r.turn.Forbid = func(s *agy.Step) error {
		if err := check(s); err != nil || earlier == nil {
			return exit.Failed.Wrap(err)
		}
		return earlier(s)
	}
	r.read("the run must end if a tool gets past the hook")
}
