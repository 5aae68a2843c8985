// Package mcp plans how a run's MCP servers reach agy, and keeps other runs away
// from those that direct mode puts in agy's config.
package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

// An Offer is the servers in the configs of mcp-config.
type Offer struct {
	*mcpbridge.Config
	// Sources are those configs in a form that the relay can read again.
	Sources []string
}

// HostReader returns a function that reads the configs at its first call. They
// may be pipes.
func HostReader(s *settings.Settings, env environ.Env) func() (Offer, error) {
	return sync.OnceValues(func() (Offer, error) {
		host, err := readHost(settings.MCPConfig.In(s), env)
		if err != nil {
			return Offer{}, fmt.Errorf("MCP config (%s): %w", settings.MCPConfig.Origin(s).Where(), err)
		}
		return host, nil
	})
}

func readHost(given []string, env environ.Env) (Offer, error) {
	var sources []string
	for _, source := range given {
		lasting, err := jsonc.Lasting(source)
		if err != nil {
			return Offer{}, err
		}
		sources = append(sources, lasting)
	}
	loaded, err := mcpbridge.Load(env, sources...)
	return Offer{loaded, sources}, err
}

// Values returns the NAME=value entries of env that the configs refer to.
func (o Offer) Values(env environ.Env) (entries []string) {
	for _, name := range o.Variables {
		entries = append(entries, name+"="+env.Get(name))
	}
	return entries
}

// A Request is what [Plan] needs to know of a run.
type Request struct {
	Settings *settings.Settings
	// CallerEnv is the wrapper's own environment.
	CallerEnv environ.Env
	Home      agy.Home
	Self, Dir string
	Host      func() (Offer, error)
	// Config has the settings that agy will get, whose rules bind the relay too.
	Config *config.Reader
	// AgyDir is where agy starts, or "" for Dir.
	// Sandbox is nil unless agy is confined.
	AgyDir  string
	Sandbox *launch.Sandbox
}

// required reports whether the user named the servers, so that the run fails without
// them. Those in a host's own file are a convenience: a chat must go on.
func (req Request) required() bool {
	return settings.MCPConfig.Origin(req.Settings).Name != settings.HostMCPVariable
}

// rules returns those of the settings that read gives, of agy's other files, and of the
// host's tools.exclude, whose entries may name a tool of a server, as TOOL or SERVER__TOOL.
func (req Request) rules(read func() (config.Settings, error), host Offer) (config.Rules, error) {
	own, err := read()
	shared, sharedErr := req.Config.Shared()
	if err := cmp.Or(err, sharedErr); err != nil {
		return config.Rules{}, fmt.Errorf("agy's permission rules cannot be read: %w", err)
	}
	rules := own.With(shared)
	for _, entry := range host.ExcludedTools {
		for _, server := range host.Servers {
			rules.Deny = append(rules.Deny, "mcp("+server.Name+"/"+strings.TrimPrefix(entry, server.Name+"__")+")")
		}
	}
	return rules, nil
}

// unmet returns the error that ends a run which requires its servers.
func (req Request) unmet(why error) error {
	return exit.Failed.Errorf("%s: %w", settings.MCPConfig.Named(req.Settings), why)
}

// without deals with trouble that costs the run servers: as an error, or else a warning.
func (req Request) without(why error, warnf func(string, ...any)) error {
	if req.required() {
		return req.unmet(why)
	}
	warnf("running without this run's MCP servers: %v", why)
	return nil
}

// A Setup is how agy gets a run's servers.
type Setup struct {
	// Relay is what agy's environment must tell the relay, and wrappers inside the run.
	Relay   relayenv.Run
	Effects []effect.Effect
	// Supervise is why the wrapper must outlive agy, or "".
	Supervise string
}

// Inherited returns the setup of a run without servers. Of an outer run's setup
// it keeps only the hold on agy's config, if that run is still there.
func Inherited(env environ.Env) Setup {
	outer, _ := relayenv.Decode(env.Get(relayenv.Variable))
	// A sandbox does not see the process of the run around it, and ends with that run.
	if outer.Lender == 0 || (!leftover.Alive(outer.Lender) && !launch.InSandbox()) {
		return Setup{}
	}
	return Setup{Relay: outer.Loan()}
}

// Env returns env with the relay's variable set, or else cleared.
func (s Setup) Env(env environ.Env) (environ.Env, error) {
	if s.Relay.Configs == nil && s.Relay.Lent == "" {
		return env.Without(relayenv.Variable), nil
	}
	value, err := s.Relay.Encode()
	return env.With(relayenv.Variable, value), err
}

// Plan returns the setup for the servers of mcp-config.
func Plan(req Request, notes *note.List) (Setup, error) {
	none := Inherited(req.CallerEnv)
	s := req.Settings
	if settings.MCPMode.In(s) == "off" || len(settings.MCPConfig.In(s)) == 0 {
		return none, nil
	}
	host, err := req.Host()
	if req.required() && err != nil {
		return none, err
	}
	if req.required() && len(host.Skipped) > 0 {
		return none, fmt.Errorf("%s: %w", settings.MCPConfig.Named(s), host.Skipped[0])
	}
	setup := none
	if err == nil {
		setup, err = offer(req, host, none, notes)
	}
	if err != nil {
		err = req.without(err, notes.Warnf)
	}
	return setup, err
}

// PlanCapped returns the setup of a run whose tool cap reaches one server, through a relay of its own.
func PlanCapped(req Request) (Setup, error) {
	setup := Inherited(req.CallerEnv)
	host, err := req.Host()
	if err != nil {
		return setup, err
	}
	servers := host.Servers
	if server, ok := host.Server(mcpbridge.HostServer); ok {
		servers = []mcpbridge.Server{server}
	}
	if req.required() {
		setup.Effects = []effect.Effect{checkServers(req, host, servers, false)}
	}
	setup.Effects = append(setup.Effects, hearRelay(relayenv.CapVariable, servers, req))
	return setup, nil
}

// offer adds the host's servers to setup. Beside an error it returns a setup that
// is safe to run with.
func offer(req Request, host Offer, setup Setup, notes *note.List) (Setup, error) {
	for _, skipped := range host.Skipped {
		notes.Warnf("%v", skipped)
	}
	if len(host.Servers) == 0 {
		return setup, nil
	}
	file := mcpbridge.File{Path: req.Home.MCPConfig()}
	if file.Path == "" {
		return setup, errors.New("there is no home folder to find agy's config in; set HOME")
	}
	if settings.MCPMode.In(req.Settings) == "direct" {
		return offerDirectly(req, host, file, setup, notes)
	}
	for _, server := range host.Servers {
		if err := Unrelayed(server); err != nil {
			notes.Warnf("%v", err)
		}
	}
	given, err := req.rules(req.Config.Given, host)
	if err != nil {
		return setup, err
	}
	setup.Relay.Settings, setup.Relay.Deny, setup.Relay.Ask = req.Home.Settings(), given.Deny, given.Ask
	setup.Relay.Configs, setup.Relay.Dir = host.Sources, req.Dir
	if settings.Env.In(req.Settings) != "inherit" || req.Sandbox != nil {
		setup.Relay.Variables = host.Values(req.CallerEnv)
	}
	notes.Change("set "+relayenv.Variable, "the relay is to forward to "+names(host.Servers))
	if req.required() {
		setup.Relay.Required, setup.Supervise = true, "the run fails if an MCP server does not start"
		setup.Effects = []effect.Effect{checkServers(req, host, host.Servers, false)}
	}
	install, err := ensureRelay(req, file)
	setup.Effects = slices.Concat(setup.Effects, install, []effect.Effect{hearRelay(relayenv.Variable, host.Servers, req)})
	return setup, err
}

// ensureRelay returns the effects that leave file with a relay that can be run.
func ensureRelay(req Request, file mcpbridge.File) ([]effect.Effect, error) {
	entry, err := file.Entry()
	switch {
	case err != nil:
		return nil, err
	case entry.Disabled:
		return nil, fmt.Errorf(`%s has "disabled": true for the server %q`, file.Path, mcpbridge.RelayName)
	case entry.Runnable:
		return nil, nil
	}
	return []effect.Effect{installRelay(req, file, entry)}, nil
}

func offerDirectly(req Request, host Offer, file mcpbridge.File, inherited Setup, notes *note.List) (Setup, error) {
	rules, err := req.rules(req.Config.Effective, host)
	if err != nil {
		return inherited, err
	}
	loan := relayenv.Run{Lent: file.Path, Lender: os.Getpid()}
	inside := loan.Query()
	servers := make([]mcpbridge.Server, len(host.Servers))
	for i, server := range host.Servers {
		servers[i] = mcpbridge.Rules(rules).Restrict(server)
		if err := missingCommand(req.CallerEnv, req.Dir, server); err != nil && !req.required() {
			notes.Warnf("MCP server %q is likely to fail: %v", server.Name, err)
		}
		// A server may run the wrapper, under an agy that hands it no environment.
		if server.Command != "" {
			servers[i].Env = map[string]string{relayenv.Variable: inside}
			maps.Copy(servers[i].Env, server.Env)
		}
	}
	setup := Setup{Relay: loan, Supervise: "the servers must leave agy's config when agy ends"}
	nested := inherited.Relay.Lent == file.Path
	if req.required() && !nested {
		setup.Effects = []effect.Effect{checkServers(req, host, host.Servers, true)}
	}
	setup.Effects = append(setup.Effects, lendServers(req, file, servers, nested))
	return setup, nil
}

// Unrelayed returns an error that names the keys of server that have no effect in relay mode.
func Unrelayed(server mcpbridge.Server) error {
	keys := server.Unrelayed()
	if len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("the relay cannot use %s of the MCP server %q; use --mcp-mode direct, which passes that to agy", strings.Join(keys, ", "), server.Name)
}

// Names returns the names of servers.
func Names(servers []mcpbridge.Server) (all []string) {
	for _, server := range servers {
		all = append(all, server.Name)
	}
	return all
}

func names(servers []mcpbridge.Server) string { return strings.Join(Names(servers), ", ") }
