package mcpbridge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson/jsonc"
)

const (
	maxFileBytes = jsonc.MaxBytes
	maxServers   = 256
	maxExpanded  = 1 << 20
	serversKey   = "mcpServers"
)

// A Config is what a host offers to one run.
type Config struct {
	// Servers are the enabled servers, in the order of their definitions.
	Servers []Server
	// ExcludedTools is Gemini's tools.exclude: built-in tools that the host
	// has turned off. This package does not enforce it.
	ExcludedTools []string
	// Variables names the environment variables that the servers'
	// definitions refer to.
	Variables []string
	// Skipped says which definitions cannot be used, and why.
	Skipped []error
}

// Server returns the enabled server of that name.
func (c *Config) Server(name string) (Server, bool) {
	i := slices.IndexFunc(c.Servers, func(s Server) bool { return s.Name == name })
	if i < 0 {
		return Server{}, false
	}
	return c.Servers[i], true
}

// Load reads Gemini settings, Claude --mcp-config files and agy's own format.
// Each source is a path or inline JSON of at most 4 MiB, and a later server
// replaces an earlier one of its name. env, as in [os.Environ], gives values
// to references such as ${TOKEN}.
func Load(env []string, sources ...string) (*Config, error) {
	config := new(Config)
	for _, source := range sources {
		name, doc, err := jsonc.Load(source)
		if err != nil {
			return nil, err
		}
		if err := config.add(name, doc, env); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	slices.Sort(config.Variables)
	config.Variables = slices.Compact(config.Variables)
	return config, nil
}

func (c *Config) add(source string, doc *jsonc.Doc, env []string) error {
	top := fields{doc: doc, object: doc.Root}
	allowed, excluded := top.list("mcp", "allowed"), top.list("mcp", "excluded")
	c.ExcludedTools = slices.Concat(c.ExcludedTools, top.list("tools", "exclude"), top.list("excludeTools"))
	servers := doc.Root.NonNull(serversKey)
	if servers != nil && !servers.IsObject() {
		top.fail(servers, serversKey, "an object with a member for each server")
	}
	if top.err != nil {
		return top.err
	}
	if servers == nil {
		c.noteMisplaced(source, doc)
	}
	count := len(c.Servers)
	for name, definition := range servers.Members() {
		count++
		if count > maxServers {
			return doc.Errorf(definition, "more servers than the limit of %d", maxServers)
		}
		c.Servers = slices.DeleteFunc(c.Servers, func(s Server) bool { return s.Name == name })
		if (allowed != nil && !slices.Contains(allowed, name)) || slices.Contains(excluded, name) {
			continue
		}
		f := fields{doc: doc, object: definition, env: env}
		server, err := f.server(name)
		switch {
		case errors.Is(err, errUnwanted):
		case err != nil:
			c.Skipped = append(c.Skipped, fmt.Errorf("%s: server %q is left out: %w", source, name, err))
		default:
			c.Servers = append(c.Servers, server)
			c.Variables = append(c.Variables, f.variables...)
		}
	}
	return nil
}

// noteMisplaced keeps a file in another tool's layout from passing silently
// for one without servers.
func (c *Config) noteMisplaced(source string, doc *jsonc.Doc) {
	for key, v := range doc.Root.Members() {
		plain := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(key))
		if v.IsObject() && (plain == "servers" || plain == "mcpservers") {
			c.Skipped = append(c.Skipped, fmt.Errorf("%s: %w", source, doc.Errorf(v, "%q is not read; call it %q", key, serversKey)))
			return
		}
	}
}
