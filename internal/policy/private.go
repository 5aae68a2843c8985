package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

// A toolCap lists the only tools that a run may have. name is that of the
// restriction, or "" if there is no cap.
type toolCap struct {
	name  string
	tools []string
}

// readToolCap reads only-tools and the OpenClaw provider's variable. Two caps
// leave the tools that both allow.
func readToolCap(req Request) (toolCap, error) {
	var own toolCap
	if settings.OnlyTools.In(req.Settings) != nil {
		own = toolCap{settings.OnlyTools.Named(req.Settings), settings.OnlyTools.In(req.Settings)}
		if err := CheckTools(own.tools); err != nil {
			return toolCap{}, fmt.Errorf("%s: %w", own.name, err)
		}
	}
	value, set := req.CallerEnv.Lookup(settings.ToolCapVariable)
	if !set || req.Chained {
		return own, nil
	}
	tools, err := ParseCap(value)
	if err != nil {
		return toolCap{}, cannotEnforce(settings.ToolCapVariable, err)
	}
	if own.tools != nil {
		tools = slices.DeleteFunc(tools, func(tool string) bool { return !slices.Contains(own.tools, tool) })
	}
	return toolCap{cmp.Or(own.name, settings.ToolCapVariable), tools}, nil
}

// runPrivateAgent makes g a fresh agent with just these tools. It also returns the
// allow rules that those need.
func runPrivateAgent(req Request, g Grant, tools []string, notes *note.List) (Grant, []string, error) {
	if err := isolate(req, g.Args, notes); err != nil {
		return g, nil, err
	}
	if err := checkHooks(req); err != nil {
		return g, nil, err
	}
	reach, err := connectTools(req, tools, notes)
	if err != nil {
		return g, nil, err
	}
	g.Gate, err = newGate(req)
	if err != nil {
		return g, nil, err
	}
	g.Gate.Cap = &reach.allowed
	g.Folder, err = req.NewFolder()
	if err != nil {
		return g, nil, err
	}
	id, err := NewAgent(reach.allowed, reach.servers...).Stage(g.Folder, g.Gate, req.Self)
	if err != nil {
		return g, nil, err
	}

	g.PrivateAgent = true
	g.Args.Enable("disable-slash-commands")
	g.Args.Add("agent", id)
	if reach.relay != "" {
		g.Env = g.Env.With(relayenv.CapVariable, reach.relay)
	}
	notes.Change("run the private agent "+id+", without slash commands",
		"the tool cap allows "+cmp.Or(strings.Join(reach.allowed.Tools, ", "), "no tools"))
	return g, reach.rules, nil
}

// isolate leaves in args only the flags that cannot bring other tools or context.
func isolate(req Request, args *agy.Args, notes *note.List) error {
	if req.Kind != agy.OneShot && req.Kind != agy.Slash {
		return errors.New("a tool cap is for a one-shot run; give a prompt with -p, and no --input-format")
	}
	const why = "a tool cap starts a fresh agent with no other permission"
	removeFlags(args, why, notes, "conversation", "continue", agy.SkipFlag)
	kept := []string{"print", "model", "effort", "output-format", "print-timeout", "sandbox", "disable-slash-commands"}
	// OpenClaw's plugin gives the cap itself, and beside it the folders that setup was given.
	if req.CallerEnv.Get("OPENCLAW_CLI") != "" && settings.OnlyTools.Origin(req.Settings).Source == settings.Flag {
		kept = append(kept, "gemini_dir", "app_data_dir")
	}
	for _, f := range args.Flags {
		if !slices.Contains(kept, f.Name) {
			return fmt.Errorf("%.40s could get round a tool cap; remove it", f.Spelling())
		}
	}
	if settings.Session.In(req.Settings) != "" {
		notes.Change("ignore the session", why)
	}
	return nil
}

// A toolAccess is how a private agent reaches the tools of its cap.
type toolAccess struct {
	allowed Cap
	servers []AgentServer
	// relay is the value of relayenv.CapVariable, or "" if there are no tools.
	relay string
	// rules are the allow rules to send, if agy takes any.
	rules []string
}

// connectTools finds the tools' server, and leaves out the tools that cannot be used.
func connectTools(req Request, tools []string, notes *note.List) (toolAccess, error) {
	if len(tools) == 0 {
		return toolAccess{}, nil
	}
	host, server, err := cappedServer(req)
	if err != nil {
		return toolAccess{}, err
	}
	saved, err := req.Config.Saved()
	shared, sharedErr := req.Config.Shared()
	if err := cmp.Or(err, sharedErr); err != nil {
		return toolAccess{}, err
	}
	server = mcpbridge.Rules(saved.Rules.With(shared).With(config.Rules{Deny: settings.Deny.In(req.Settings)})).Restrict(server)
	var usable []string
	for _, tool := range tools {
		if server.Offers(tool) && settings.Permissions.In(req.Settings) != "read-only" {
			usable = append(usable, tool)
		} else {
			notes.Warnf("the tool %s is left out: the MCP config or a permission rule forbids it", tool)
		}
	}
	allowed, tooLong := NewCap(server.Name, usable)
	for _, tool := range tooLong {
		notes.Warnf("the tool %s is left out: its name is too long for agy", tool)
	}
	if len(allowed.Tools) == 0 {
		return toolAccess{}, nil
	}

	access := toolAccess{allowed: allowed, servers: []AgentServer{allowed.Relay(server.Name, req.Self)}}
	access.relay, err = relayenv.Run{Configs: host.Sources, Dir: req.Dir, Variables: host.Values(req.CallerEnv)}.Encode()
	if err != nil {
		return toolAccess{}, err
	}
	takes, err := takesSettings(req.Agy, notes)
	if takes {
		access.rules = allowed.Rules()
	} else if err == nil && !allowsCap(saved, allowed) {
		notes.Warnf("this agy takes no rules for one run, so it may deny the cap's tools; add %q to permissions.allow in %s",
			MCPRule(allowed.Server, "*"), req.Agy.SavedSettings)
	}
	return access, err
}

// cappedServer returns OpenClaw's server, or else the only one.
func cappedServer(req Request) (host mcp.Offer, server mcpbridge.Server, err error) {
	s := req.Settings
	if settings.MCPMode.In(s) == "off" {
		return host, server, fmt.Errorf("its tools need an MCP server, but %s is off; allow no tools, or turn MCP on", settings.MCPMode.Named(s))
	}
	if len(settings.MCPConfig.In(s)) == 0 {
		return host, server, errors.New("its tools need an MCP server; give one with --mcp-config")
	}
	host, err = req.Host()
	if err != nil {
		return host, server, err
	}
	server, found := host.Server("openclaw")
	// OpenClaw's cap names OpenClaw's tools, never those of a server beside it.
	_, openClawCaps := req.CallerEnv.Lookup(settings.ToolCapVariable)
	switch {
	case found:
		return host, server, nil
	case len(host.Skipped) > 0:
		return host, server, host.Skipped[0]
	case openClawCaps:
		return host, server, errors.New(`the MCP config has no server named "openclaw"`)
	case len(host.Servers) != 1:
		return host, server, fmt.Errorf(`the MCP config has %d servers; give just one, or name the one with these tools "openclaw"`, len(host.Servers))
	}
	return host, host.Servers[0], nil
}

// allowsCap reports whether the saved settings let agy call every tool of a cap.
func allowsCap(saved config.Settings, allowed Cap) bool {
	granted := func(rule string) bool { return slices.Contains(saved.Allow, rule) }
	missing := slices.DeleteFunc(allowed.Rules(), granted)
	return len(missing) == 0 || granted(MCPRule(allowed.Server, "*")) || granted("mcp(*)") || saved.Skips()
}
