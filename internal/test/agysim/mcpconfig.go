package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tailscale/hujson"
)

// serverConfig is one MCP server, from a mcp_config.json or an agent's frontmatter.
type serverConfig struct {
	Name           string            `json:"name"`
	Command        string            `json:"command"`
	Args           []string          `json:"args"`
	Env            map[string]string `json:"env"`
	Cwd            string            `json:"cwd"`
	ServerURL      string            `json:"serverUrl"`
	URL            string            `json:"url"`
	Headers        map[string]string `json:"headers"`
	Disabled       bool              `json:"disabled"`
	DisabledTools  []string          `json:"disabledTools"`
	EnabledTools   []string          `json:"enabledTools"`
	TimeoutSeconds int               `json:"timeoutSeconds"`

	hidden bool // started, but not shown to this agent
}

func (c serverConfig) timeout(standard time.Duration) time.Duration {
	switch {
	case c.TimeoutSeconds < 0:
		return 365 * 24 * time.Hour
	case c.TimeoutSeconds > 0:
		return time.Duration(c.TimeoutSeconds) * time.Second
	}
	return standard
}

// readServers reads dir's mcp_config.json as tolerantly as this version does.
func (s *sim) readServers(dir string) []serverConfig {
	data, _ := os.ReadFile(filepath.Join(dir, "mcp_config.json")) // missing is the same as empty
	if s.version.from("1.1.23") {
		data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	}
	if s.version.from("1.1.24") {
		if standard, err := hujson.Standardize(append(data, '\n')); err == nil {
			data = standard
		}
	}
	var file struct {
		Servers map[string]json.RawMessage `json:"mcpServers"`
	}
	if json.Unmarshal(data, &file) != nil {
		return nil
	}
	var configs []serverConfig
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		var c serverConfig
		err := json.Unmarshal(file.Servers[name], &c)
		switch {
		case err == nil && c.Command+c.ServerURL+c.URL != "":
			c.Name = name
			configs = append(configs, c)
		case !s.version.from("1.1.14"):
			return nil
		}
	}
	return configs
}

// serverConfigs is every server that this run starts.
func (s *session) serverConfigs() []serverConfig {
	configs := s.readServers(s.configDir())
	if s.version.from("1.1.7") {
		for _, dir := range s.customDirs() {
			configs = append(configs, s.readServers(dir)...)
		}
	}
	for i := range configs {
		configs[i].hidden = !s.agent.inheritsMCP()
	}
	for _, p := range append(s.plugins(), s.agent.plugins()...) {
		for _, c := range s.readServers(p.dir) {
			if s.version.from("1.2.2") {
				c.Name = p.name + "_" + c.Name
			}
			configs = append(configs, c)
		}
	}
	if s.agent != nil {
		configs = append(configs, s.agent.Servers...)
	}
	return slices.DeleteFunc(configs, func(c serverConfig) bool { return c.Disabled })
}
