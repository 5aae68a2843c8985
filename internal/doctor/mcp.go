package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/agy"
	agyconfig "agy-wrap/internal/agy/config"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/view"
	"agy-wrap/mcpbridge"
)

func (e Exam) mcp(ctx context.Context) []Check {
	file := mcpbridge.File{Path: e.home().MCPConfig()}
	if file.Path == "" {
		return []Check{Skip.found("there is no home folder to find agy's MCP config in")}
	}
	relaying := len(settings.MCPConfig.In(e.Settings)) > 0 && settings.MCPMode.In(e.Settings) == "relay"
	entry, err := file.Entry()
	if err != nil {
		return append(e.hostServers(ctx), Fail.explained(err.Error(), "correct the file; until then no host's MCP servers reach agy"))
	}
	checks := append(e.hostServers(ctx), relayEntry(e.Self, file.Path, entry, relaying))
	if settings.MCPMode.In(e.Settings) == "relay" && (relaying || entry.Installed) && !entry.Disabled {
		checks = append(checks, e.allowRule())
	}
	return checks
}

func (e Exam) hostServers(ctx context.Context) []Check {
	s := e.Settings
	if len(settings.MCPConfig.In(s)) == 0 || settings.MCPMode.In(s) == "off" {
		return nil
	}
	where := settings.MCPConfig.Origin(s).Where()
	config, err := mcpbridge.Load(e.Env, settings.MCPConfig.In(s)...)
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
	env, err := policy.Environment(e.Settings, e.Env, agyconfig.NewReader(e.home().Settings(), e.Args.Get("settings")), new(note.List))
	if err != nil {
		return []Check{Skip.found("the MCP servers cannot be tried: %v", err)}
	}
	relay := mcpbridge.Relay{Env: e.Settings.ForNested(env).Without(relayenv.Variable)}
	ctx, cancel := wire.WithLimit(ctx, 30*time.Second)
	defer cancel()
	found := make([][]Check, len(servers))
	var connecting sync.WaitGroup
	for i, server := range servers {
		connecting.Go(func() {
			tools, err := relay.Check(ctx, server)
			found[i] = serverChecks(e.Settings, server, tools, err)
		})
	}
	connecting.Wait()
	return slices.Concat(found...)
}

// serverChecks words how connecting to server went.
func serverChecks(s *settings.Settings, server mcpbridge.Server, tools int, err error) (checks []Check) {
	direct := settings.MCPMode.In(s) == "direct"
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

func relayEntry(self, path string, entry mcpbridge.Entry, relaying bool) Check {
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
	case !safefile.Same(entry.Command, self):
		return Warn.found("the relay in %s is another binary, %s", path, entry.Command).fix(repoint)
	}
	return OK.found("the relay in %s is this binary", path)
}

// allowRule can only warn, since a host may pass the skip flag on each run.
func (e Exam) allowRule() Check {
	const rule = "mcp(" + mcpbridge.RelayName + "/*)"
	saved := e.home().Settings()
	skips := settings.Permissions.In(e.Settings) == "skip" || (settings.Permissions.In(e.Settings) == "" && e.Args.On(agy.SkipFlag))
	if skips {
		return OK.found("permissions are skipped, so relayed tools need no allow rule")
	}
	effective, err := agyconfig.NewReader(saved, e.Args.Get("settings")).Effective()
	if err != nil {
		return Fail.explained("agy's permission rules cannot be read, so the relay offers no tools: "+err.Error(), "correct that file")
	}
	if (mcpbridge.Rules{Allow: slices.Concat(effective.Allow, settings.Allow.In(e.Settings))}).AllowRelay() {
		return OK.found("an allow rule covers the relay's tools")
	}
	return Warn.found("no rule allows %s, so agy refuses relayed tools in a headless run that does not skip permissions", rule).
		fix("add %q to permissions.allow in %s, or to allow in the wrapper's config", rule, saved)
}
