package policy

import (
	"fmt"
	"net/url"
	"os"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/egress"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/mcpbridge"
)

// Sandbox returns what the kernel is to enforce, or nil.
func (g Grant) Sandbox() *launch.Sandbox {
	sandbox := g.Confinement.Sandbox()
	if sandbox != nil {
		sandbox.Ports = g.Network.Ports()
	}
	return sandbox
}

// AllowedHosts reads the setting allow-host.
func AllowedHosts(s *settings.Settings) (egress.Hosts, error) {
	const most = 1000
	values := settings.AllowHost.In(s)
	if len(values) > most {
		return nil, exit.Usage.Errorf("%s: more than the limit of %d hosts", settings.AllowHost.Named(s), most)
	}
	var hosts egress.Hosts
	for _, value := range values {
		h, err := egress.ParseHost(value)
		if err != nil {
			return nil, exit.Usage.Errorf("%s %.100q: %w", settings.AllowHost.Named(s), text.HideAddress(value), err)
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}

// PlanNetwork returns the network of a sandbox with namespaces, for a run with these MCP
// servers. env is the caller's.
func PlanNetwork(s *settings.Settings, env environ.Env, agySettings *config.Reader, servers []mcpbridge.Server) (*egress.Network, error) {
	allowed, err := AllowedHosts(s)
	if err != nil {
		return nil, err
	}
	proxy, err := ProxyURL(s)
	if err != nil {
		return nil, err
	}
	if proxy != "" {
		env = env.WithProxy(proxy)
	}
	upstream, err := egress.UpstreamOf(env)
	if err != nil {
		return nil, err
	}

	way, _ := SignIn(s, env, agySettings)
	hosts := egress.ForSignIn(way, env)
	for _, server := range servers {
		if h, ok := egress.HostOf(server.URL); ok {
			hosts = append(hosts, h)
		}
	}
	key := gemini.NewKey(env.Get(config.KeyVariable))
	effective, _ := agySettings.Effective() // Settings that cannot be read ask for no key.
	var model *url.URL
	if key.Token != "" && (way == config.Key || (way == config.Gateway && effective.UsesAPIKey())) {
		if model, err = gemini.BaseURL(env); err != nil {
			return nil, err
		}
	}
	return egress.New(append(hosts, allowed...), upstream, key, model), nil
}

// closeNetwork returns g with a network of its own, if its sandbox has one.
func closeNetwork(req Request, g Grant, notes *note.List) (Grant, error) {
	s, sandbox := req.Settings, g.Confinement.Sandbox()
	if sandbox == nil {
		return g, nil
	}
	if !sandbox.Namespaces {
		if settings.AllowHost.Origin(s).Source == settings.Flag {
			notes.Warnf("%s has no effect inside a confined run, whose network stays as it is", settings.AllowHost.Named(s))
		}
		_, err := AllowedHosts(s)
		return g, err
	}
	network, err := PlanNetwork(s, req.CallerEnv, g.Config, ownServers(req, g))
	if err != nil {
		return g, err
	}
	if way, _ := SignIn(s, req.CallerEnv, g.Config); way == config.Cloud {
		if _, err := os.Stat(CloudCredentials(req.CallerEnv)); err != nil {
			notes.Warnf("a confined agy cannot reach the machine's own Cloud credentials; name a file in %s", config.CredentialsVariable)
		}
	}
	notes.Change("close agy's network, but for the wrapper's proxy", "confine is "+settings.Confine.In(s))
	if req.CallerEnv.Get(config.KeyVariable) != "" {
		notes.Change("keep the value of "+config.KeyVariable+" from agy", "a confined agy gets at most a token for this run")
	}
	g.Network, g.Env = network, network.Env(g.Env)
	return g, nil
}

// ownServers returns the MCP servers that the run may give agy. Package mcp reports a bad config.
func ownServers(req Request, g Grant) []mcpbridge.Server {
	if g.PrivateAgent && len(g.Gate.Cap.Tools) > 0 {
		_, server, _ := cappedServer(req)
		return []mcpbridge.Server{server}
	}
	if g.PrivateAgent || req.lean() || settings.MCPMode.In(req.Settings) == "off" || len(settings.MCPConfig.In(req.Settings)) == 0 {
		return nil
	}
	host, err := req.Host()
	if err != nil {
		return nil
	}
	return host.Servers
}

// ForServers returns req under g's confinement. Where the configs have the API key, by a
// variable or inline, the servers get the run's token: all that they are given, agy can read.
func (g Grant) ForServers(req mcp.Request) mcp.Request {
	req.Sandbox = g.Sandbox()
	if g.Network == nil {
		return req
	}
	env := make(environ.Env, len(req.CallerEnv))
	for i, entry := range req.CallerEnv {
		name := environ.Name(entry)
		env[i] = name + g.Network.Conceal(strings.TrimPrefix(entry, name))
	}
	read := req.Host
	req.CallerEnv, req.Host = env, func() (mcp.Offer, error) {
		given, err := read()
		if err != nil {
			return given, err
		}
		var host mcp.Offer
		for _, source := range given.Sources {
			host.Sources = append(host.Sources, g.Network.Conceal(source))
		}
		if host.Config, err = mcpbridge.Load(env, host.Sources...); err != nil {
			return mcp.Offer{}, fmt.Errorf("MCP config: %w", err)
		}
		return host, nil
	}
	return req
}
