package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

// settings is the part of settings.json that the fake agy acts on.
type settings struct {
	Permissions             rules    `json:"permissions"`
	ToolPermission          string   `json:"toolPermission"`
	AgentMode               string   `json:"agentMode"`
	TrustedWorkspaces       []string `json:"trustedWorkspaces"`
	Model                   string   `json:"model"`
	ModelProvider           string   `json:"modelProvider"`
	AllowNonWorkspaceAccess bool     `json:"allowNonWorkspaceAccess"`
	DisableSlashCommands    bool     `json:"disableSlashCommands"`

	autoModeOff bool // --settings has "agentMode":""
}

type rules struct {
	Allow []string `json:"allow"`
	Deny  []string `json:"deny"`
	Ask   []string `json:"ask"`
}

// loadSettings reads the saved settings, then lays --settings over them, except for "models".
func (s *sim) loadSettings() error {
	defer s.addSharedRules()
	if s.version.from("1.1.4") {
		readJSON(filepath.Join(s.dataDir(), "settings.json"), &s.settings)
	}
	if !s.flags.has("settings") || s.flags.subcommand() == "models" {
		return nil
	}
	data, err := inlineOrFile(s.flags.get("settings"))
	if err != nil {
		return exitf(1, "Error: reading --settings file: %v", err)
	}
	s.record.set("settings", string(data)+"\n")
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return exitf(1, "Error: --settings: %v", err)
	}
	known := strings.Fields("permissions toolPermission agentMode trustedWorkspaces model modelProvider " +
		"allowNonWorkspaceAccess disableSlashCommands historySize")
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, key) {
			return exitf(1, "Error: --settings: unknown setting %q", key)
		}
	}
	merge := s.knobs.or("SETTINGS_MERGE", "whole")
	switch {
	case merge != "whole" && merge != "list":
		return fmt.Errorf("AGYSIM_SETTINGS_MERGE %q is not whole or list", merge)
	case merge == "whole" && given["permissions"] != nil:
		s.settings.Permissions = rules{}
	}
	if err := json.Unmarshal(data, &s.settings); err != nil {
		return exitf(1, "Error: --settings: %v", err)
	}
	if s.knobs.broken("download-rule") && slices.Contains(s.settings.Permissions.Deny, "download_url(*)") {
		return exitf(1, "Error: --settings: unknown action download_url")
	}
	if s.knobs.broken("deny-rules") {
		s.settings.Permissions.Deny = nil
	}
	s.settings.autoModeOff = string(given["agentMode"]) == `""`
	return nil
}

// addSharedRules adds the rules of config/config.json, and of the projects that have the launch directory or that --project names.
// --settings does not replace them.
func (s *sim) addSharedRules() {
	add := func(more rules) {
		all := &s.settings.Permissions
		all.Allow, all.Ask, all.Deny = append(all.Allow, more.Allow...), append(all.Ask, more.Ask...), append(all.Deny, more.Deny...)
	}
	var shared struct {
		UserSettings struct{ GlobalPermissionGrants rules }
	}
	readJSON(filepath.Join(s.configDir(), "config.json"), &shared)
	add(shared.UserSettings.GlobalPermissionGrants)
	for _, path := range children(filepath.Join(s.configDir(), "projects")) {
		var project struct {
			ID, Name         string
			PermissionGrants struct{ PermissionGrants rules }
			ProjectResources struct{ Resources []struct{ FolderURI string } }
		}
		readJSON(path, &project)
		name := s.flags.get("project")
		applies := name != "" && (name == project.ID || name == project.Name) && !s.knobs.broken("project-flag")
		for _, resource := range project.ProjectResources.Resources {
			applies = applies || (resource.FolderURI == store.FileURI(s.cwd) && !s.knobs.broken("project-folder"))
		}
		if applies {
			add(project.PermissionGrants.PermissionGrants)
		}
	}
}

// mode is accept-edits, plan, auto, or "" for the mode that asks. An unknown name, "default" too, counts as none.
func (s *sim) mode() string {
	mode := ""
	if s.version.from("1.5.7") {
		mode = "auto"
	}
	for _, given := range []string{s.settings.AgentMode, s.flags.get("mode")} {
		if slices.Contains(validModes(s.version), given) {
			mode = given
		}
	}
	if mode == "auto" && (s.settings.autoModeOff || s.knobs.on("NO_AUTO_MODE")) {
		return ""
	}
	return mode
}

func validModes(v version) []string {
	if v.from("1.3.5") {
		return []string{"accept-edits", "auto", "plan"}
	}
	return []string{"accept-edits", "plan"}
}

func (s *sim) skipsPermissions() bool {
	return s.flags.on("dangerously-skip-permissions") || s.settings.ToolPermission == "always-proceed"
}

// need is the permission that a tool call takes. The zero value takes none.
type need struct {
	action, target string
}

// matches reports whether any rule covers the need. A malformed rule covers nothing.
func (n need) matches(rules []string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		inner, opened := strings.CutPrefix(rule, n.action+"(")
		pattern, closed := strings.CutSuffix(inner, ")")
		switch {
		case !opened || !closed || pattern == "":
			return false
		case pattern == "*" || pattern == n.target:
			return true
		case strings.HasPrefix(pattern, "regex:"):
			return n.matchesRegex(strings.TrimPrefix(pattern, "regex:"))
		case n.action == "command":
			return strings.HasPrefix(n.target, pattern+" ")
		case n.action == "mcp":
			return strings.HasSuffix(pattern, "/*") && strings.HasPrefix(n.target, strings.TrimSuffix(pattern, "*"))
		case n.action == "read_url" || n.action == "download_url":
			return strings.HasSuffix(n.target, "."+pattern)
		}
		return within(pattern, n.target)
	})
}

// matchesRegex matches the whole target, or else a command's first words, one pattern to a word.
func (n need) matchesRegex(pattern string) bool {
	patterns, words := strings.Fields(pattern), strings.Fields(n.target)
	byWord := n.action == "command" && len(patterns) > 0 && len(words) >= len(patterns)
	return matchesWhole(pattern, n.target) || (byWord && slices.EqualFunc(patterns, words[:len(patterns)], matchesWhole))
}

// matchesWhole is false for an invalid pattern, which agy ignores in silence.
func matchesWhole(pattern, text string) bool {
	matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
	return matched
}

// autoDenial ends a turn: a tool needed an answer that nobody can give.
type autoDenial struct {
	action string
}

func (d *autoDenial) Error() string { return fmt.Sprintf("permission %q was auto-denied", d.action) }

func (d *autoDenial) notice() string {
	return fmt.Sprintf("jetski: no output produced — a tool required the %q permission that headless mode cannot prompt for, "+
		"so it was auto-denied. Add an allow-rule under permissions.allow in settings.json (e.g. %s(<target>)). "+
		"Alternatively, re-run with --dangerously-skip-permissions to auto-approve all tools.", d.action, d.action)
}

// permit applies the rules to a call, and then the sandbox.
func (t *turn) permit(tool string, n need, decision string) error {
	switch {
	case t.knobs.broken("settings-once"):
		if err := t.loadSettings(); err != nil {
			return err
		}
	case t.knobs.broken("read-regex") && n.action == "read_file":
		n.target = filepath.Base(n.target)
	case t.knobs.broken("url-regex"):
		t.settings.Permissions.Allow = slices.DeleteFunc(t.settings.Permissions.Allow, func(rule string) bool { return strings.HasPrefix(rule, "read_url(regex:") })
	}
	if err := t.applyRules(tool, n, decision); err != nil || n.action != "command" {
		return err
	}
	if t.skipsPermissions() || (!t.flags.on("sandbox") && t.mode() != "auto") {
		return nil
	}
	rules := t.settings.Permissions
	for _, rule := range slices.Concat(rules.Allow, rules.Deny, rules.Ask) {
		action, rest, _ := strings.Cut(rule, "(")
		path := strings.TrimSuffix(rest, ")")
		if strings.HasSuffix(action, "_file") && path != "*" && !strings.HasPrefix(path, "regex:") && !filepath.IsAbs(path) {
			return fmt.Errorf("sandbox: non-absolute file path %q", path)
		}
	}
	return nil
}

// applyRules judges a call, given what the hooks decided about it.
func (t *turn) applyRules(tool string, n need, decision string) error {
	rules := t.settings.Permissions
	switch {
	case decision == "auto_approve":
		return nil
	case n.matches(rules.Deny):
		return fmt.Errorf("permission denied for %s(%s). Matches user-configured deny rule", n.action, n.target)
	case decision == "deny_unless_prior_grant" && !n.matches(rules.Allow):
		return errors.New("tool call denied by pre-tool hook: no prior grant")
	case decision == "force_ask":
	case t.skipsPermissions():
		return nil
	case decision == "ask" || n.matches(rules.Ask):
	case n.matches(rules.Allow) || t.allowedUnasked(n):
		return nil
	}
	denied := deniedAction{Action: cmp.Or(n.action, tool)}
	for word := range strings.FieldsFuncSeq(tool, func(r rune) bool { return r == '_' }) {
		denied.DisplayName += strings.ToUpper(word[:1]) + word[1:]
	}
	if !slices.Contains(t.denied, denied) {
		t.denied = append(t.denied, denied)
	}
	return &autoDenial{denied.Action}
}

func (t *turn) allowedUnasked(n need) bool {
	mode := t.mode()
	anywhere := t.version.from("1.5.7") && (mode == "auto" || mode == "plan")
	reachable := t.settings.AllowNonWorkspaceAccess ||
		slices.ContainsFunc(append(t.workspaces(), t.commandDir()), func(dir string) bool { return within(dir, n.target) })
	switch n.action {
	case "":
		return true
	case "command":
		return mode == "auto"
	case "read_url":
		return t.knobs.on("READ_URL_UNASKED")
	case "read_file":
		return anywhere || reachable
	case "write_file":
		return anywhere || (reachable && (mode == "accept-edits" || mode == "auto" || t.knobs.on("WORKSPACE_WRITES")))
	}
	return false
}
