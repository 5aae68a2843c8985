package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	agyconfig "agy-wrap/internal/agy/config"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/safefile"
	"agy-wrap/mcpbridge"
)

func (e Exam) mcp(ctx context.Context) []Check {
	file := mcpbridge.File{Path: e.home().MCPConfig()}
	if file.Path == "" {
		return []Check{Skip.found("there is no home folder to find agy's MCP config in")}
	}
	relaying := len(e.Settings.MCPConfig) > 0 && e.Settings.MCPMode == "relay"
	entry, err := file.Entry()
	if err != nil {
		return append(e.hostServers(ctx), Fail.explained(err.Error(), "correct the file; until then no host's MCP servers reach agy"))
	}
	checks := append(e.hostServers(ctx), e.relayEntry(file.Path, entry, relaying))
	if e.Settings.MCPMode == "relay" && (relaying || entry.Installed) && !entry.Disabled {
		checks = append(checks, e.allowRule())
	}
	return checks
}

func (e Exam) hostServers(ctx context.Context) []Check {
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
	return append(checks, e.connectAll(ctx, config.Servers)...)
}

// connectAll connects to the servers at once, with the environment that a run gives them.
func (e Exam) connectAll(ctx context.Context, servers []mcpbridge.Server) []Check {
	const limit = 30 * time.Second
	env, err := policy.Environment(e.Settings, e.Env, agyconfig.NewReader(e.home().Settings(), e.Args.Get("settings")), new(note.List))
	if err != nil {
		return []Check{Skip.found("the MCP servers cannot be tried: %v", err)}
	}
	relay := mcpbridge.Relay{Env: e.Settings.ForNested(env).Without(relayenv.Variable)}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
	defer cancel()
	found := make([][]Check, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() {
			tools, err := relay.Check(ctx, server)
			found[i] = e.serverChecks(server, tools, err)
		})
	}
	connecting.Wait()
	return slices.Concat(found...)
}

// serverChecks words how connecting to server went.
func (e Exam) serverChecks(server mcpbridge.Server, tools int, err error) (checks []Check) {
	direct := e.Settings.MCPMode == "direct"
	agySignsIn := slices.ContainsFunc(server.Unrelayed(), func(key string) bool { return key == "oauth" || key == "authProviderType" })
	unrelayed := mcp.Unrelayed(server)
	if unrelayed != nil && !direct {
		checks = append(checks, Warn.explained(unrelayed.Error(), ""))
	}
	failed := Warn.found("the server %q gives no tools: %v", server.Name, err)
	switch {
	case err == nil:
		return append(checks, OK.found("the server %q answers, with %s", server.Name, view.Counted(tools, "tool")))
	case direct && agySignsIn && strings.Contains(err.Error(), "HTTP 401"):
		return append(checks, Skip.found("the server %q answers, and only agy can sign in to it", server.Name))
	case server.URL != "":
		return append(checks, failed.fix("start that server, or correct its address and headers"))
	}
	return append(checks, failed.fix("correct its command, or run that yourself to see what it says"))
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
