package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

const skipFlag = "dangerously-skip-permissions"

// policyState is what the steps for restrictions share.
type policyState struct {
	// privateAgent says that the run is a fresh agent under a tool cap.
	privateAgent bool
	// providerCap says that the OpenClaw provider's wrapper has set up such an agent.
	providerCap bool
	// capRules are the allow rules that the cap's tools need.
	capRules []string
}

// restrict applies permissions, the tool cap and approvals.
func (r *run) restrict() error {
	if err := r.checkRules(); err != nil {
		return err
	}
	tools, capName, err := r.toolCap()
	if err != nil {
		return err
	}
	if capName == "" && r.s.Permissions+r.s.Approve == "" && len(r.s.Allow)+len(r.s.Deny) == 0 {
		r.excludeTools()
		return nil
	}
	if capName == "" && r.answersItself() {
		r.change("leave permissions and approvals aside", "agy answers this command without a model")
		return nil
	}
	if name := cmp.Or(capName, r.toolRestriction()); name != "" {
		if err := r.checkEnforceable(name); err != nil {
			return err
		}
	}
	if r.kind == acp {
		r.change("leave permissions to the ACP client", "agy acp asks its client")
		return nil
	}
	if capName != "" {
		if err := r.capTools(tools); err != nil {
			return cannotEnforce(capName, err)
		}
	}
	if err := r.setPermissions(); err != nil {
		return err
	}
	if r.s.Approve != "" {
		return cannotEnforce(r.named("approve"), r.askApproval())
	}
	r.excludeTools()
	return nil
}

// cannotEnforce returns nil for nil, and keeps a code that why has.
func cannotEnforce(restriction string, why error) error {
	if why == nil {
		return nil
	}
	return exit.Failed.Wrap(fmt.Errorf("cannot enforce %s: %w", restriction, why))
}

// named returns a setting's name with where it was given.
func (r *run) named(setting string) string {
	if origin := r.s.Origin(setting); origin.Source != settings.Flag {
		return setting + " (" + origin.Where() + ")"
	}
	return "--" + setting
}

// toolRestriction names a restriction on what agy's tools may do, or returns "".
func (r *run) toolRestriction() string {
	for _, setting := range r.s.Restrictions() {
		if setting.Name != "env" {
			return r.named(setting.Name)
		}
	}
	return ""
}

// checkEnforceable refuses the runs that agy's flags and hooks do not govern.
func (r *run) checkEnforceable(restriction string) error {
	if r.kind == acp {
		return cannotEnforce(restriction, errors.New("under agy acp the client decides what is permitted; restrict it there, or give a prompt with -p"))
	}
	if len(r.args.Rest) > 0 {
		return cannotEnforce(restriction, fmt.Errorf("agy reads no flags from %.40q on; remove it, or quote the prompt", r.args.Rest[0]))
	}
	for _, name := range []string{"remote-control", "remote-agent"} {
		if r.args.On(name) {
			return cannotEnforce(restriction, fmt.Errorf("--%s starts work beyond this run; remove it", name))
		}
	}
	return nil
}

// answersItself reports whether the prompt is sure to reach no model. An agy
// that does not know the command, or has commands off, takes it for a prompt.
func (r *run) answersItself() bool {
	command := strings.TrimSpace(r.draft.Message)
	if r.kind != slash || !agy.AnswersItself(command) {
		return false
	}
	effective, err := r.config.Effective()
	if off := effective.DisableSlashCommands; err != nil || off != nil && *off {
		return false
	}
	if command == "/agents" || command == "/plugin" {
		return r.prober().Version().Has(agy.AnswersLists)
	}
	return r.prober().Version().Has(agy.AnswersCommands)
}
