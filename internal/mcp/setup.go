// Package mcp plans how a run's MCP servers reach agy, and keeps other runs away
// from those that direct mode puts in agy's config.
package mcp

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/mcp/starts"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

// A Host is what the configs of mcp-config offer.
type Host struct {
	*mcpbridge.Config
	// Sources are those configs in a form that the relay can read again.
	Sources []string
}

// HostReader returns a function that reads the configs at its first call. They
// may be pipes.
func HostReader(s *settings.Settings, env environ.Env) func() (Host, error) {
	return sync.OnceValues(func() (Host, error) {
		host, err := readHost(s.MCPConfig, env)
		if err != nil {
			return Host{}, fmt.Errorf("MCP config (%s): %w", s.Origin("mcp-config").Where(), err)
		}
		return host, nil
	})
}

func readHost(given []string, env environ.Env) (Host, error) {
	var sources []string
	for _, source := range given {
		lasting, err := jsonc.Lasting(source)
		if err != nil {
			return Host{}, err
		}
		sources = append(sources, lasting)
	}
	loaded, err := mcpbridge.Load(env, sources...)
	return Host{loaded, sources}, err
}

// Values returns the NAME=value entries of env that the configs refer to.
func (h Host) Values(env environ.Env) (entries []string) {
	for _, name := range h.Variables {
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
	Host      func() (Host, error)
	// Config has the settings that agy will get, whose rules bind the relay too.
	Config *config.Reader
}

// A Setup is how agy gets a run's servers.
type Setup struct {
	// Relay is what agy's environment must tell the relay, and wrappers inside the run.
	Relay   relayenv.Run
	Effects []effect.Effect
	// Lends says that servers stand in agy's config until the run ends.
	Lends bool
}

// Inherited returns the setup of a run without servers. Of an outer run's setup
// it keeps only the hold on agy's config, if that run is still there.
func Inherited(env environ.Env) Setup {
	outer, _ := relayenv.Decode(env.Get(relayenv.Variable))
	if !starts.Alive(outer.Lender) {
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

// Plan returns the setup for the servers of mcp-config. Only a config that the
// caller named and that cannot be read is an error; other trouble costs the run
// its servers.
func Plan(req Request, notes *note.List) (Setup, error) {
	none := Inherited(req.CallerEnv)
	s := req.Settings
	if s.MCPMode == "off" || len(s.MCPConfig) == 0 {
		return none, nil
	}
	host, err := req.Host()
	if err != nil && s.Origin("mcp-config").Name != settings.HostMCPVariable {
		return none, err
	}
	setup := none
	if err == nil {
		setup, err = offer(req, host, none, notes)
	}
	if err != nil {
		notes.Warnf(withoutServers, err)
	}
	return setup, nil
}

const withoutServers = "running without this run's MCP servers: %v"

// offer adds the host's servers to setup. Beside an error it returns a setup that
// is safe to run with.
func offer(req Request, host Host, setup Setup, notes *note.List) (Setup, error) {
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
	if req.Settings.MCPMode == "direct" {
		return offerDirectly(req, host, file, setup, notes)
	}
	for _, server := range host.Servers {
		if err := Unrelayed(server); err != nil {
			notes.Warnf("%v", err)
		}
	}
	given, err := req.Config.Given()
	if err != nil {
		return setup, fmt.Errorf("agy's permission rules cannot be read: %w", err)
	}
	setup.Relay.Settings, setup.Relay.Deny, setup.Relay.Ask = req.Home.Settings(), given.Deny, given.Ask
	setup.Relay.Configs, setup.Relay.Dir = host.Sources, req.Dir
	if req.Settings.Env != "inherit" {
		setup.Relay.Variables = host.Values(req.CallerEnv)
	}
	notes.Change("set "+relayenv.Variable, "the relay is to forward to "+names(host.Servers))
	setup.Effects, err = EnsureRelay(file, req.Self)
	return setup, err
}

// EnsureRelay returns the effects that leave file with a relay that can be run.
func EnsureRelay(file mcpbridge.File, self string) ([]effect.Effect, error) {
	entry, err := file.Entry()
	switch {
	case err != nil:
		return nil, err
	case entry.Disabled:
		return nil, fmt.Errorf(`%s has "disabled": true for the server %q`, file.Path, mcpbridge.RelayName)
	case entry.Runnable:
		return nil, nil
	}
	return []effect.Effect{installRelay{file, entry, self}}, nil
}

func offerDirectly(req Request, host Host, file mcpbridge.File, inherited Setup, notes *note.List) (Setup, error) {
	effective, err := req.Config.Effective()
	if err != nil {
		return inherited, fmt.Errorf("agy's permission rules cannot be read: %w", err)
	}
	loan := relayenv.Run{Lent: file.Path, Lender: os.Getpid()}
	inside, _ := loan.Encode() // One path is far below the limit.
	servers := make([]mcpbridge.Server, len(host.Servers))
	for i, server := range host.Servers {
		servers[i] = mcpbridge.Rules(effective.Rules).Restrict(server)
		if err := missingCommand(req, server); err != nil {
			notes.Warnf("MCP server %q is likely to fail: %v", server.Name, err)
		}
		// A server may run the wrapper, under an agy that hands it no environment.
		if server.Command != "" {
			servers[i].Env = map[string]string{relayenv.Variable: inside}
			maps.Copy(servers[i].Env, server.Env)
		}
	}
	lending := lendServers{file: file, servers: servers, nested: inherited.Relay.Lent == file.Path}
	return Setup{Relay: loan, Effects: []effect.Effect{lending}, Lends: true}, nil
}

// missingCommand is all that can be known of a server's failure when agy itself connects.
func missingCommand(req Request, server mcpbridge.Server) error {
	if server.URL != "" {
		return nil
	}
	_, err := wire.ServerCommand(launch.Command{Path: server.Command, Env: req.CallerEnv, Dir: req.Dir}, server.Env, server.Cwd)
	return err
}

// Unrelayed returns an error that names the keys of server that have no effect in relay mode.
func Unrelayed(server mcpbridge.Server) error {
	keys := server.Unrelayed()
	if len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("the relay cannot use %s of the MCP server %q; use --mcp-mode direct, which passes that to agy", strings.Join(keys, ", "), server.Name)
}

func names(servers []mcpbridge.Server) string {
	all := make([]string, len(servers))
	for i, server := range servers {
		all[i] = server.Name
	}
	return strings.Join(all, ", ")
}
