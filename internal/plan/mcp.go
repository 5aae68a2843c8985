package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/relayenv"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

const (
	relayVariable = relayenv.Variable
)

// bridgeMCP gives agy this run's MCP servers.
func (r *run) bridgeMCP() error {
	// Of an outer run's setup, only its hold on agy's config is handed on.
	handed := r.outerLoan()
	if r.kind != slash && !r.chained && !r.policy.privateAgent && r.s.MCPMode != "off" && len(r.s.MCPConfig) > 0 {
		if err := r.offerServers(&handed); err != nil {
			return err
		}
	}
	if handed.Configs == nil && handed.Lent == "" {
		return nil
	}
	return r.handOn(handed)
}

func (r *run) handOn(handed relayenv.Run) error {
	value, err := handed.Encode()
	r.env = r.env.With(relayVariable, value)
	return err
}

func (r *run) offerServers(handed *relayenv.Run) error {
	config, err := r.hostConfig()
	if err != nil {
		if r.s.Origin("mcp-config").Name == settings.HostMCPVariable {
			r.withoutServers(err)
			return nil
		}
		return err
	}
	for _, skipped := range config.Skipped {
		r.warnf("%v", skipped)
	}
	if len(config.Servers) == 0 {
		return nil
	}
	file := mcpbridge.File{Path: r.home.MCPConfig()}
	if file.Path == "" {
		r.withoutServers(errors.New("there is no home folder to find agy's config in; set HOME"))
		return nil
	}
	rules, err := r.config.Given()
	if err != nil {
		r.withoutServers(fmt.Errorf("the rules in --settings cannot be read: %w", err))
		return nil
	}
	handed.Settings, handed.Deny, handed.Ask = r.home.Settings(), rules.Deny, rules.Ask
	if r.s.MCPMode == "direct" {
		r.lendServers(file, config.Servers, handed)
	} else {
		r.relayServers(file, config, handed)
	}
	return nil
}

// hostConfig reads the configs of mcp-config. Any step may call it, and more
// than once, since a pipe's contents take the pipe's place in the setting.
func (r *run) hostConfig() (config *mcpbridge.Config, err error) {
	if r.host != nil {
		return r.host, nil
	}
	for i := 0; i < len(r.s.MCPConfig) && err == nil; i++ {
		var source string
		source, err = jsonc.Lasting(r.s.MCPConfig[i])
		r.s.MCPConfig[i] = cmp.Or(source, r.s.MCPConfig[i])
	}
	if err == nil {
		config, err = mcpbridge.Load(r.Env, r.s.MCPConfig...)
	}
	if err != nil {
		return nil, fmt.Errorf("MCP config (%s): %w", r.s.Origin("mcp-config").Where(), err)
	}
	r.host = config
	return config, nil
}

func (r *run) relayServers(file mcpbridge.File, config *mcpbridge.Config, handed *relayenv.Run) {
	handed.Configs = r.s.MCPConfig
	handed.Dir, _ = os.Getwd()
	if r.s.Env != "inherit" {
		for _, name := range config.Variables {
			handed.Variables = append(handed.Variables, name+"="+r.Env.Get(name))
		}
	}
	r.change("set "+relayVariable, "the relay is to forward to "+serverNames(config.Servers))

	switch entry, err := file.Entry(); {
	case err != nil:
		r.withoutServers(err)
	case entry.Disabled:
		r.withoutServers(fmt.Errorf(`%s has "disabled": true for the server %q`, file.Path, mcpbridge.RelayName))
	case !entry.Runnable:
		if entry.Installed {
			r.change("point the relay in "+file.Path+" at "+r.Self, entry.Command+" is gone")
		} else {
			r.change("add the relay to "+file.Path, "agy starts only the servers that are named there")
		}
		r.Actions = append(r.Actions, func() (func(), error) {
			if _, err := file.Install(r.Self); err != nil {
				r.withoutServers(err)
			}
			return nil, nil
		})
	}
}

func (r *run) lendServers(file mcpbridge.File, servers []mcpbridge.Server, handed *relayenv.Run) {
	rules, err := handed.Rules()
	if err != nil {
		r.withoutServers(fmt.Errorf("agy's permission rules cannot be read: %w", err))
		return
	}
	*handed = relayenv.Run{Lent: file.Path, Lender: os.Getpid()}
	inside, _ := handed.Encode() // One path is far below the limit.
	for i, server := range servers {
		servers[i] = rules.Restrict(server)
		// A server may run the wrapper, under an agy that hands it no environment.
		if server.Command != "" {
			servers[i].Env = map[string]string{relayVariable: inside}
			maps.Copy(servers[i].Env, server.Env)
		}
	}
	r.change("put "+serverNames(servers)+" in "+file.Path+" for this run", "mcp-mode is direct")
	r.stay("the servers must leave agy's config when agy ends")
	r.Actions = append(r.Actions, func() (func(), error) {
		loan, err := r.awaitLoan(file, servers)
		if errors.Is(err, mcpbridge.ErrBusy) {
			return nil, errBusy(err)
		} else if err != nil {
			r.withoutServers(err)
			r.Command.Env = environ.Env(r.Command.Env).Without(relayVariable)
			return nil, nil
		}
		r.lending = true
		for _, skipped := range loan.Skipped {
			r.warnf("%v", skipped)
		}
		return func() {
			if err := loan.Return(); err != nil {
				r.warnf("this run's MCP servers stay in agy's config until a later run can remove them: %v", err)
			}
		}, nil
	})
}

func (r *run) withoutServers(why error) {
	r.warnf("running without this run's MCP servers: %v", why)
}

func serverNames(servers []mcpbridge.Server) string {
	names := make([]string, len(servers))
	for i, server := range servers {
		names[i] = server.Name
	}
	return strings.Join(names, ", ")
}

// sweepMCP clears away what a killed direct run left. Every run calls it.
func (r *run) sweepMCP() {
	if path := r.home.MCPConfig(); path != "" {
		if err := (mcpbridge.File{Path: path}).Sweep(); err != nil {
			r.warnf("cannot remove the MCP servers that a killed run left: %v", err)
		}
	}
}
