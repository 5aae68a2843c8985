package doctor

import (
	"slices"

	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/safefile"
	"agy-wrap/mcpbridge"
)

func (e Exam) mcp() []Check {
	file := mcpbridge.File{Path: e.home().MCPConfig()}
	if file.Path == "" {
		return []Check{Skip.found("there is no home folder to find agy's MCP config in")}
	}
	relaying := len(e.Settings.MCPConfig) > 0 && e.Settings.MCPMode == "relay"
	entry, err := file.Entry()
	if err != nil {
		return append(e.hostServers(), Fail.explained(err.Error(), "correct the file; until then no host's MCP servers reach agy"))
	}
	checks := append(e.hostServers(), e.relayEntry(file.Path, entry, relaying))
	if e.Settings.MCPMode == "relay" && (relaying || entry.Installed) && !entry.Disabled {
		checks = append(checks, e.allowRule())
	}
	return checks
}

func (e Exam) hostServers() []Check {
	s := e.Settings
	if len(s.MCPConfig) == 0 || s.MCPMode == "off" {
		return nil
	}
	where := s.Origin("mcp-config").Where()
	config, err := mcpbridge.Load(e.Env, s.MCPConfig...)
	if err != nil {
		return []Check{Fail.found("mcp-config: %v", err).fix("correct the file, or mcp-config in %s", where)}
	}
	checks := []Check{OK.found("mcp-config (%s) has %s", where, view.Counted(len(config.Servers), "server"))}
	for _, skipped := range config.Skipped {
		checks = append(checks, Warn.explained(skipped.Error(), "correct that server's definition"))
	}
	return checks
}

func (e Exam) relayEntry(path string, entry mcpbridge.Entry, relaying bool) Check {
	const repoint = "run: agy-wrap setup mcp"
	switch {
	case !entry.Installed:
		return OK.found("the relay is not in %s; the first run that needs it adds it", path)
	case entry.Disabled:
		status := Warn
		if relaying {
			status = Fail
		}
		return status.found("the relay is disabled in %s, so no host's MCP servers reach agy", path).fix("run: agy mcp enable %s", mcpbridge.RelayName)
	case !entry.Runnable:
		return Warn.found("the relay in %s names %s, which cannot be run", path, entry.Command).fix(repoint)
	case !safefile.Same(entry.Command, e.Self):
		return Warn.found("the relay in %s is another binary, %s", path, entry.Command).fix(repoint)
	}
	return OK.found("the relay in %s is this binary", path)
}

// allowRule can only warn, since a host may pass the skip flag on each run.
func (e Exam) allowRule() Check {
	const rule = "mcp(" + mcpbridge.RelayName + "/*)"
	saved := e.home().Settings()
	skips := e.Settings.Permissions == "skip" || (e.Settings.Permissions == "" && e.Args.On("dangerously-skip-permissions"))
	if skips {
		return OK.found("permissions are skipped, so relayed tools need no allow rule")
	}
	rules, err := mcpbridge.LoadRules(slices.DeleteFunc([]string{existing(saved), e.Args.Get("settings")}, func(s string) bool { return s == "" })...)
	if err != nil {
		return Fail.found("agy's permission rules cannot be read, so the relay offers no tools: %v", err).fix("correct that file")
	}
	rules.Allow = append(rules.Allow, e.Settings.Allow...)
	if rules.AllowRelay() {
		return OK.found("an allow rule covers the relay's tools")
	}
	return Warn.found("no rule allows %s, so agy refuses relayed tools in a headless run that does not skip permissions", rule).
		fix("add %q to permissions.allow in %s, or to allow in the wrapper's config", rule, saved)
}
