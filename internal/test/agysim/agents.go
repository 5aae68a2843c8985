package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// agent is a custom agent. Its methods treat nil as the default agent.
type agent struct {
	Name                  string         `json:"name"`
	Description           string         `json:"description"`
	Tools                 []string       `json:"tools"` // nil: those of the default agent
	Plugins               []string       `json:"plugins"`
	Hooks                 []string       `json:"hooks"` // files in the form of hooks.json
	Servers               []serverConfig `json:"mcpServers"`
	InheritMCP            *bool          `json:"inheritMcp"`
	InheritCustomizations *bool          `json:"inheritCustomizations"`
	// ExcludeDefaultComponents leaves agy's own system prompt out.
	ExcludeDefaultComponents bool `json:"excludeDefaultComponents"`
	// Body is the file's text below the frontmatter.
	Body string `json:"agysimBody"`

	path string
}

func (a *agent) inheritsMCP() bool { return a == nil || a.InheritMCP == nil || *a.InheritMCP }

func (a *agent) inheritsCustomizations() bool {
	return a == nil || a.InheritCustomizations == nil || *a.InheritCustomizations
}

func (a *agent) plugins() []plugin {
	if a == nil {
		return nil
	}
	var dirs []string
	for _, dir := range a.Plugins {
		dirs = append(dirs, absolute(filepath.Dir(a.path), dir))
	}
	return readPlugins(dirs)
}

func (a *agent) hookFiles() []string {
	if a == nil {
		return nil
	}
	var files []string
	for _, file := range a.Hooks {
		files = append(files, absolute(filepath.Dir(a.path), file))
	}
	return files
}

func (a *agent) hasTool(name string) bool {
	return a == nil || a.Tools == nil || name == "call_mcp_tool" ||
		slices.ContainsFunc(a.Tools, func(tool string) bool { return currentName(tool) == currentName(name) })
}

// canCall is hasTool, but for the tools that from 1.2.7 only an agent that lists them has.
func (t *turn) canCall(name string) bool {
	byDefault := t.agent == nil || t.agent.Tools == nil
	return t.agent.hasTool(name) && (!byDefault || !isSearchTool(name) || !t.version.from("1.2.7"))
}

// unknownTool is a name in the agent's list that agy does not have, if there is one.
func (a *agent) unknownTool() string {
	if a != nil {
		for _, name := range a.Tools {
			if !isBuiltin(name) {
				return name
			}
		}
	}
	return ""
}

func (s *sim) agents() []*agent {
	parents := []string{s.configDir()}
	if s.version.from("1.5.13") {
		parents = append(parents, s.customDirs()...)
	} else {
		for _, dir := range s.addedDirs() {
			parents = append(parents, filepath.Join(dir, ".agents"))
		}
		if s.version.from("1.2.11") && s.trusted() {
			parents = append(parents, filepath.Join(s.cwd, ".agents"))
		}
	}
	for _, p := range s.plugins() {
		parents = append(parents, p.dir)
	}
	var agents []*agent
	for _, parent := range parents {
		for _, path := range append(children(filepath.Join(parent, "agents")), mounts(parent, "agents.json")...) {
			if filepath.Ext(path) != ".md" {
				path = filepath.Join(path, "agent.md")
			}
			if a := readAgent(path, s.version); a != nil && s.version.from("1.1.6") {
				agents = append(agents, a)
			}
		}
	}
	return agents
}

func (s *sim) selectAgent() (*agent, error) {
	name := s.flags.get("agent")
	if name == "" {
		return nil, nil
	}
	var names []string
	for _, a := range s.agents() {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if !s.version.from("1.3.4") {
		return nil, nil // the default agent runs, in silence
	}
	return nil, s.refuseStart(fmt.Sprintf("unknown agent %q (available: %s)", name, strings.Join(names, ", ")))
}

// agentNote holds the agent that a conversation began with, and keeps on resume.
func (s *session) agentNote() string {
	return filepath.Join(s.brainDir(), ".system_generated", "agysim-agent")
}

type notedAgent struct {
	Agent *agent
	Path  string
}

func (s *session) rememberAgent() error {
	if s.agent == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.agentNote()), 0o755); err != nil {
		return err
	}
	return os.WriteFile(s.agentNote(), jsonLine(notedAgent{s.agent, s.agent.path}), 0o644)
}

func (s *session) recallAgent() *agent {
	var note notedAgent
	if !readJSON(s.agentNote(), &note) || note.Agent == nil {
		return nil // the default agent
	}
	note.Agent.path = note.Path
	return note.Agent
}

// readAgent returns nil for a file that agy would not discover.
func readAgent(path string, v version) *agent {
	data, _ := os.ReadFile(path)
	rest, opened := strings.CutPrefix(strings.ReplaceAll(string(data), "\r\n", "\n"), "---\n")
	front, body, closed := strings.Cut(rest, "\n---")
	object := []byte(front)
	if !isObject(object) {
		object = simpleYAML(front, v)
	}
	a := &agent{path: path}
	if !opened || !closed || json.Unmarshal(object, a) != nil || a.Name == "" || a.Description == "" {
		return nil
	}
	a.Body = strings.TrimSpace(body)
	return a
}

// simpleYAML turns top-level keys with scalars, lists of scalars or one-line JSON into
// a JSON object. It returns nil for anything else.
func simpleYAML(text string, v version) []byte {
	fields := map[string]any{}
	var key string
	var list []json.RawMessage
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || trimmed[0] == '#' {
			continue
		}
		if item, ok := strings.CutPrefix(trimmed, "- "); ok {
			value := yamlValue(item)
			if value == nil {
				return nil
			}
			list = append(list, value)
			fields[key] = list
			continue
		}
		name, rest, ok := strings.Cut(trimmed, ":")
		value := yamlValue(rest)
		if value == nil && name == "description" && v.from("1.3.6") { // it may hold a colon
			value = jsonLine(strings.TrimSpace(rest))
		}
		if !ok || value == nil || line[0] == ' ' {
			return nil
		}
		key, list, fields[name] = name, nil, value
	}
	return jsonLine(fields)
}

func yamlValue(text string) json.RawMessage {
	text = strings.TrimSpace(text)
	last := len(text) - 1
	switch {
	case text == "":
		return json.RawMessage("null")
	case json.Valid([]byte(text)):
		return json.RawMessage(text)
	case last > 0 && text[0] == '\'' && text[last] == '\'':
		return jsonLine(strings.ReplaceAll(text[1:last], "''", "'"))
	case strings.Contains(text, ": "):
		return nil
	case text[0] == '[' && text[last] == ']':
		var items []string
		for item := range strings.SplitSeq(text[1:last], ",") {
			items = append(items, strings.Trim(item, ` "'`))
		}
		return jsonLine(items)
	}
	return jsonLine(text)
}
