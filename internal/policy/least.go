package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/settings"
)

// LeastPermissions returns the value of permissions for a question whose caller has given
// none. It is "" where the caller's flags say what agy may do. given is their --settings.
func LeastPermissions(s *settings.Settings, args *agy.Args, given config.Settings) string {
	mode := args.Get("mode")
	ownServers := len(settings.MCPConfig.In(s)) > 0 && settings.MCPConfig.Origin(s).Name != settings.HostMCPVariable
	switch {
	case args.On(agy.SkipFlag), mode == "auto", mode == "accept-edits", given.Grants(), settings.OnlyTools.In(s) != nil:
		return ""
	case args.On("sandbox"):
		return "sandbox"
	case len(settings.Allow.In(s))+len(given.Allow) > 0, ownServers, settings.Approve.In(s) != "", settings.Confine.In(s) != "off":
		return "settings"
	}
	return "read-only"
}

// ConfinedRules returns the allow rules of a question that the kernel confines, and whose
// caller has not chosen its permissions.
func ConfinedRules(s *settings.Settings) []string {
	switch {
	case settings.Permissions.Given(s) || settings.Permissions.In(s) == "" || settings.Confine.In(s) == "off" || settings.SenderTools.In(s) != nil:
		return nil
	case settings.Confine.In(s) == "workspace":
		return []string{"command(*)", "write_file(*)"}
	}
	return []string{"command(*)"}
}

// checkOnlyReads is for a question on an agy that takes no rules for one run. That has no
// auto mode, so it refuses what its saved settings do not grant.
func checkOnlyReads(req Request) error {
	saved, err := req.Config.Saved()
	if err != nil || !actsUnasked(saved) {
		return err
	}
	return fmt.Errorf("%s lets agy act unasked, and %w, or give --permissions settings to accept that", req.Agy.SavedSettings, lacksSettings())
}

func actsUnasked(saved config.Settings) bool {
	return saved.Grants() || slices.ContainsFunc(saved.Allow, func(rule string) bool { return !strings.HasPrefix(rule, "read_") })
}

// watchEdits is the watch of a read-only run that has no deny rules. Reports differ on
// whether such an agy asks before it writes in a workspace.
func watchEdits(step *agy.Step) error {
	if action, _ := RuleFor(step); action == "write_file" && step.State != agy.Failed {
		return fmt.Errorf("agy started %s, so the read-only run was ended; to allow edits, add --mode accept-edits", step.Name())
	}
	return nil
}

// RuleFor returns the action and target of the rule that covers a tool call. The action
// is "" if none is known to, and the target if the step does not show it.
func RuleFor(step *agy.Step) (action, target string) {
	var p struct{ CommandLine, Path, TargetFile, AbsolutePath, URL, ServerName, ToolName string }
	_ = json.Unmarshal(step.Tool.Parameters, &p) // A call of another shape shows no target.
	edits, _ := Excluded([]string{"write_file", "edit_file"})
	switch name := step.Name(); {
	case name == "run_command":
		return "command", p.CommandLine
	case slices.Contains(edits, name):
		return "write_file", cmp.Or(p.Path, p.TargetFile)
	case name == "read_file" || name == "view_file":
		return "read_file", cmp.Or(p.Path, p.AbsolutePath)
	case name == agy.MCPCall && p.ServerName != "":
		return "mcp", p.ServerName + "/" + p.ToolName
	case name == "read_url_content":
		page, err := url.Parse(p.URL)
		if err != nil {
			return "read_url", ""
		}
		return "read_url", page.Hostname()
	}
	return "", ""
}
