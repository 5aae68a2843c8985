package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/stage"
	"agy-wrap/mcpbridge"
)

// ParseCap reads the tool cap that the OpenClaw provider hands over.
func ParseCap(value string) ([]string, error) {
	const maxBytes, maxTools = 256000, 1000
	if len(value) > maxBytes {
		return nil, fmt.Errorf("longer than the limit of %d bytes", maxBytes)
	}
	var given struct {
		Native   []string `json:"native"`
		OpenClaw []string `json:"openClaw"`
	}
	err := json.Unmarshal([]byte(value), &given)
	switch {
	case err != nil || given.OpenClaw == nil:
		return nil, errors.New(`not JSON like {"native":[],"openClaw":["TOOL"]}`)
	case len(given.Native) > 0:
		return nil, errors.New(`"native" must be empty, since a cap allows none of agy's own tools`)
	case len(given.OpenClaw) > maxTools:
		return nil, fmt.Errorf("more than the limit of %d tools", maxTools)
	}
	return config.Union(given.OpenClaw), CheckTools(given.OpenClaw)
}

// CheckTools refuses what could be more than the name of one tool.
func CheckTools(tools []string) error {
	for _, tool := range tools {
		if !isName(tool) {
			return fmt.Errorf("%.200q is no tool name; use 1 to 200 letters, digits and _ . : -", tool)
		}
	}
	return nil
}

// A Cap is all that a private agent may call.
type Cap struct {
	// Server is the name under which agy knows the host's server.
	Server string   `json:"server"`
	Tools  []string `json:"tools"`
}

// NewCap returns the cap for these tools of a server, and the tools that agy
// would drop for the length of their names.
func NewCap(server string, tools []string) (c Cap, tooLong []string) {
	const longestServer, longestName = 24, 64
	// With the host's own name, the user's saved rules apply.
	c.Server = server
	if !isName(server) || len(server) > longestServer {
		c.Server = "host"
	}
	room := longestName - len("mcp__") - max(len(c.Server), len(mcpbridge.RelayName))
	for _, tool := range tools {
		if len(tool) > room {
			tooLong = append(tooLong, tool)
		} else {
			c.Tools = append(c.Tools, tool)
		}
	}
	return c, tooLong
}

// Rules returns the allow rules that a headless agy needs for the cap's tools.
func (c Cap) Rules() []string {
	rules := make([]string, len(c.Tools))
	for i, tool := range c.Tools {
		rules[i] = MCPRule(c.Server, tool)
	}
	return rules
}

// admits reports whether a call is within the cap, and names what it calls.
func (c Cap) admits(tool string, args json.RawMessage) (called string, ok bool) {
	if tool != agy.MCPCall {
		return tool, false
	}
	found, err := members(args, "ServerName", "ToolName")
	if err != nil {
		return tool, false
	}
	server, name := rawjson.Text(found[0]), rawjson.Text(found[1])
	return server + "/" + name, server == c.Server && slices.Contains(c.Tools, name)
}

// An AgentServer is an MCP server in an agent's frontmatter.
type AgentServer struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// Relay returns the server through which a private agent reaches the cap's tools on the
// host's server. That keeps the host's secrets out of the agent's file.
func (c Cap) Relay(host, self string) AgentServer {
	return AgentServer{Name: c.Server, Command: self, Args: append([]string{"__hook", "relay", host}, c.Tools...)}
}

const agentDescription = "Made by agy-wrap for one run with an exact list of tools."

// An Agent is a private agent that inherits nothing.
type Agent struct {
	Servers []AgentServer
	// tools are agy's own, and plugins are folders.
	tools, plugins []string
	body           string
}

// NewAgent returns the agent that is told of the cap's tools.
func NewAgent(c Cap, servers ...AgentServer) Agent {
	body := "You have no tools. Answer from the conversation alone."
	if len(c.Tools) > 0 {
		body = fmt.Sprintf("Your only tools are these, of the MCP server %q: %s.\n"+
			"Use them through %s. Any other call is denied. Start no background work.",
			c.Server, strings.Join(c.Tools, ", "), agy.MCPCall)
	}
	return Agent{Servers: servers, body: body}
}

// Stage plans the agent's files, with the gate as its plugin, and returns the
// value for --agent.
func (a Agent) Stage(folder *stage.Folder, g *Gate, self string) (string, error) {
	if err := g.stage(folder, "guard", self); err != nil {
		return "", err
	}
	manifest := folder.Add("guard/plugin.json", rawjson.Encode(map[string]string{"name": g.Name, "description": agentDescription}))
	// Short, because agy drops tools whose full names grow too long.
	id := "aw-" + randomHex()
	a.plugins = []string{filepath.Dir(manifest)}
	a.addFile(folder, id)
	return id, nil
}

// addFile plans the file that defines the agent id. The frontmatter is one line of JSON and
// is closed before the body, so no text in that can add to it.
func (a Agent) addFile(folder *stage.Folder, id string) {
	front := rawjson.Encode(struct {
		Name                     string        `json:"name"`
		Description              string        `json:"description"`
		MainAgent                bool          `json:"mainAgent"`
		Subagent                 bool          `json:"subagent"`
		ExcludeDefaultComponents bool          `json:"excludeDefaultComponents"`
		InheritCustomizations    bool          `json:"inheritCustomizations"`
		InheritMCP               bool          `json:"inheritMcp"`
		Tools                    []string      `json:"tools"`
		Servers                  []AgentServer `json:"mcpServers"`
		Plugins                  []string      `json:"plugins"`
	}{
		Name: id, Description: agentDescription, MainAgent: true, ExcludeDefaultComponents: true,
		// Never null, which would mean agy's defaults.
		Tools: append([]string{}, a.tools...), Servers: append([]AgentServer{}, a.Servers...),
		Plugins: append([]string{}, a.plugins...),
	})
	folder.Add(".agents/agents/"+id+".md", fmt.Appendf(nil, "---\n%s\n---\n%s\n", front, a.body))
}
