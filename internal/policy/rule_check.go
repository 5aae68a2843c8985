package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// checkRules refuses the deny rules that agy would pass over in silence, and warns of such
// allow rules.
func checkRules(req Request, notes *note.List) error {
	s := req.Settings
	for _, rule := range settings.Allow.In(s) {
		if err := CheckRule(rule); err != nil {
			return fmt.Errorf("%s: %w", settings.Allow.Named(s), err)
		}
		if err := cmp.Or(checkTarget(rule), checkAction(req, rule)); err != nil {
			notes.Warnf("%s: %v", settings.Allow.Named(s), err)
		}
	}
	for _, rule := range settings.Deny.In(s) {
		if err := cmp.Or(CheckRule(rule), checkTarget(rule)); err != nil {
			return fmt.Errorf("%s: %w", settings.Deny.Named(s), err)
		}
		if err := cmp.Or(checkAction(req, rule), checkRelayed(req, rule)); err != nil {
			return cannotEnforce(settings.Deny.Named(s), err)
		}
	}

	// agy's own settings stop only a run that the wrapper was asked to restrict, and the
	// saved ones, which may be any age, not even that.
	restricted := toolRestriction(req) != ""
	given, err := req.Config.Given()
	if err != nil && req.Config.PipeLost() {
		return err
	}
	for _, err := range lostRules(req, given) {
		if restricted {
			return fmt.Errorf("--settings: %w", err)
		}
		notes.Warnf("--settings: %v", err)
	}
	if restricted {
		saved, _ := req.Config.Saved()
		for _, err := range lostRules(req, saved) {
			notes.Warnf("%s: %v", req.Agy.SavedSettings, err)
		}
	}
	return nil
}

// lostRules returns an error for each deny or ask rule in s that will not hold. Keys and
// actions that resemble no known one may be a newer agy's, and pass.
func lostRules(req Request, s config.Settings) (lost []error) {
	for _, key := range s.UnknownPermissions() {
		for _, list := range []string{"deny", "ask"} {
			if text.Typo(key, list) || strings.EqualFold(key, "denied") {
				lost = append(lost, fmt.Errorf("agy ignores the key %.40q in permissions; did you mean %q?", key, list))
				break
			}
		}
	}
	for _, rule := range slices.Concat(s.Deny, s.Ask) {
		action, _ := splitRule(rule)
		if action != rule && !text.Typo(action, text.Nearest(action, actions())) {
			continue
		}
		if err := cmp.Or(CheckRule(rule), checkTarget(rule), checkRelayed(req, rule)); err != nil {
			lost = append(lost, err)
		}
	}
	return lost
}

// checkAction refuses a rule whose action this agy may not have.
func checkAction(req Request, rule string) error {
	action, target := splitRule(rule)
	if action != "unsandboxed" || takesUnsandboxed(req) || req.Agy.VersionUnasked() {
		return nil
	}
	return fmt.Errorf("from %s on, agy takes no unsandboxed rule on a personal account; use command(%s)", agy.AccountsLackUnsandboxed.Since(), text.HideArguments(target))
}

// takesUnsandboxed is false wherever the account may be a personal one that has no such action.
func takesUnsandboxed(req Request) bool {
	way, _ := SignIn(req.Settings, req.AgyEnv, req.Config)
	return way != config.Account || req.Agy.Version().Lacks(agy.AccountsLackUnsandboxed)
}

// checkRelayed refuses a deny rule that the wrapper must apply for agy, and cannot read.
func checkRelayed(req Request, rule string) error {
	s := req.Settings
	if !strings.HasPrefix(rule, "mcp("+regexPrefix) || len(settings.MCPConfig.In(s)) == 0 || settings.MCPMode.In(s) == "off" {
		return nil
	}
	return errors.New("a regex: rule cannot reach the servers of --mcp-config, which agy knows by other names; write mcp(server/tool), with * for any text")
}
