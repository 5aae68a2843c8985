package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/relayenv"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

// toolCap returns the only tools allowed and the name of the restriction, which
// is "" if there is no cap. Two caps leave the tools that both allow.
func (r *run) toolCap() (tools []string, name string, err error) {
	if tools = r.s.OnlyTools; tools != nil {
		name = r.named("only-tools")
		if err := policy.CheckTools(tools); err != nil {
			return nil, "", fmt.Errorf("%s: %w", name, err)
		}
	}
	value, set := r.Env.Lookup(settings.ToolCapVariable)
	if r.policy.providerCap = set && r.chained; !set || r.chained {
		return tools, name, nil
	}
	hosts, err := policy.ParseCap(value)
	if tools != nil {
		hosts = slices.DeleteFunc(hosts, func(tool string) bool { return !slices.Contains(tools, tool) })
	}
	return hosts, cmp.Or(name, settings.ToolCapVariable), cannotEnforce(settings.ToolCapVariable, err)
}

// capTools makes the run a fresh private agent with just these tools.
func (r *run) capTools(tools []string) error {
	if err := r.isolate(); err != nil {
		return err
	}
	if err := r.checkHooks(); err != nil {
		return err
	}
	allowed, servers, err := r.connectCap(tools)
	if err != nil {
		return err
	}
	gate, err := r.newGate()
	if err != nil {
		return err
	}
	gate.Cap = &allowed
	folder, err := r.stage()
	if err != nil {
		return err
	}
	id, err := policy.NewAgent(allowed, servers...).Stage(folder, gate, r.Self)
	if err != nil {
		return err
	}
	r.args.Enable("disable-slash-commands")
	r.args.Add("agent", id)
	r.change("run the private agent "+id+", without slash commands",
		"the tool cap allows "+cmp.Or(strings.Join(allowed.Tools, ", "), "no tools"))
	r.watch(gate)
	return nil
}

// isolate leaves only the flags that cannot bring other tools or context.
func (r *run) isolate() error {
	if r.kind != oneShot && r.kind != slash {
		return errors.New("a tool cap is for a one-shot run; give a prompt with -p, and no --input-format")
	}
	const why = "a tool cap starts a fresh agent with no other permission"
	r.removeFlags(why, "conversation", "continue", skipFlag)
	kept := []string{"print", "model", "effort", "output-format", "print-timeout", "sandbox", "disable-slash-commands"}
	for _, f := range r.args.Flags {
		if !slices.Contains(kept, f.Name) {
			return fmt.Errorf("%.40s could get round a tool cap; remove it", f.Spelling())
		}
	}
	if r.s.Session != "" {
		r.change("ignore the session", why)
	}
	r.s.Session = ""
	r.kind, r.policy.privateAgent = oneShot, true
	return nil
}

// connectCap finds the tools' server, and returns the tools that can be used.
func (r *run) connectCap(tools []string) (policy.Cap, []policy.AgentServer, error) {
	if len(tools) == 0 {
		return policy.Cap{}, nil, nil
	}
	config, host, err := r.cappedServer()
	if err != nil {
		return policy.Cap{}, nil, err
	}
	saved, err := r.config.Saved()
	if err != nil {
		return policy.Cap{}, nil, err
	}
	host = mcpbridge.Rules{Ask: saved.Ask, Deny: slices.Concat(saved.Deny, r.s.Deny)}.Restrict(host)
	tools = slices.DeleteFunc(slices.Clone(tools), func(tool string) bool {
		off := !host.Offers(tool) || r.s.Permissions == "read-only"
		if off {
			r.warnf("the tool %s is left out: the MCP config or a permission rule forbids it", tool)
		}
		return off
	})
	allowed, tooLong := policy.NewCap(host.Name, tools)
	for _, tool := range tooLong {
		r.warnf("the tool %s is left out: its name is too long for agy", tool)
	}
	if len(allowed.Tools) == 0 {
		return policy.Cap{}, nil, nil
	}
	server, err := allowed.Connect(host, r.prober().Version(), r.Self)
	if err == nil && server.Command != "" {
		err = r.feedCapRelay(config)
	}
	if err == nil {
		err = r.allowCap(allowed, saved)
	}
	return allowed, []policy.AgentServer{server}, err
}

// cappedServer returns OpenClaw's server, or else the only one.
func (r *run) cappedServer() (*mcpbridge.Config, mcpbridge.Server, error) {
	var none mcpbridge.Server
	if r.s.MCPMode == "off" {
		return nil, none, fmt.Errorf("its tools need an MCP server, but %s is off; allow no tools, or turn MCP on", r.named("mcp-mode"))
	} else if len(r.s.MCPConfig) == 0 {
		return nil, none, errors.New("its tools need an MCP server; give one with --mcp-config")
	}
	config, err := r.hostConfig()
	if err != nil {
		return nil, none, err
	}
	if host, ok := config.Server("openclaw"); ok {
		return config, host, nil
	}
	// OpenClaw's cap names OpenClaw's tools, never those of a server beside it.
	_, openClaws := r.Env.Lookup(settings.ToolCapVariable)
	switch {
	case len(config.Skipped) > 0:
		return nil, none, config.Skipped[0]
	case openClaws:
		return nil, none, errors.New(`the MCP config has no server named "openclaw"`)
	case len(config.Servers) != 1:
		return nil, none, fmt.Errorf(`the MCP config has %d servers; give just one, or name the one with these tools "openclaw"`, len(config.Servers))
	}
	return config, config.Servers[0], nil
}

func (r *run) feedCapRelay(config *mcpbridge.Config) error {
	handed := relayenv.Run{Configs: r.s.MCPConfig}
	handed.Dir, _ = os.Getwd()
	for _, name := range config.Variables {
		if value, set := r.Env.Lookup(name); set {
			handed.Variables = append(handed.Variables, name+"="+value)
		}
	}
	value, err := handed.Encode()
	r.env = r.env.With(policy.CapRelayVariable, value)
	return err
}

// allowCap sees to the permission that each call takes beside the hook's.
func (r *run) allowCap(allowed policy.Cap, saved config.Settings) error {
	has, err := r.takesSettings()
	if err != nil || has {
		r.policy.capRules = allowed.Rules()
		return err
	}
	all := policy.MCPRule(allowed.Server, "*")
	granted := func(rule string) bool { return slices.Contains(saved.Allow, rule) }
	missing := slices.DeleteFunc(allowed.Rules(), granted)
	if len(missing) > 0 && !granted(all) && !granted("mcp(*)") && !saved.Skips() {
		r.warnf("this agy takes no rules for one run, so it may deny the cap's tools; add %q to permissions.allow in %s", all, r.home.Settings())
	}
	return nil
}
