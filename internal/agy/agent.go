package agy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Agent is what the file of a custom agent can do.
type Agent struct {
	Path string
	// Name is the front matter's, or else that of the file or its folder.
	Name string
	// Err says why the file cannot be judged.
	Err error
	// Starts is a key by which the agent starts programs or requests, and Approves
	// one by which it can approve its own tools. Each is "" if there is none.
	Starts, Approves string
	// LeavesHooksOut says that the hooks of the user and the workspaces do not see its tools.
	LeavesHooksOut bool
}

// AgentsIn reads the agents of one of the [CustomFolders] or of a plugin, and those that
// its agents.json mounts. What cannot be listed comes back as an Agent with an error.
func AgentsIn(root string) []Agent {
	agents := agentsBelow(filepath.Join(root, "agents"))
	list := filepath.Join(root, "agents.json")
	paths, err := listedIn(list)
	if err != nil {
		return append(agents, Agent{Path: list, Err: err})
	}
	// An entry names an agent, or a folder of them.
	for _, path := range paths {
		agents = slices.Concat(agents, agentsAt(path), agentsBelow(path))
	}
	return agents
}

func agentsBelow(dir string) []Agent {
	entries, err := Entries(dir)
	if err != nil {
		return []Agent{{Path: dir, Err: err}}
	}
	return agentsAt(entries...)
}

// agentsAt reads those of paths that are an agent's file or folder.
func agentsAt(paths ...string) (agents []Agent) {
	for _, path := range paths {
		name, extension := filepath.Base(path), filepath.Ext(path)
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			path = filepath.Join(path, "agent.md")
		case strings.EqualFold(extension, ".md"):
			name = strings.TrimSuffix(name, extension)
		default:
			continue
		}
		fields, err := readFrontMatter(path)
		if !Absent(err) && (err != nil || len(fields) > 0) {
			agents = append(agents, Agent{Path: path, Name: name, Err: err}.with(fields))
		}
	}
	return agents
}

// with returns a with what its fields say. A value in doubt counts against it.
func (a Agent) with(fields []field) Agent {
	for _, f := range fields {
		if isEmpty(f.value) {
			continue
		}
		switch f.key {
		case "name":
			a.Name = word(f.value)
		case "hooks", "plugins": // A hook's auto_approve beats a deny rule.
			a.Starts, a.Approves = f.key, f.key
		case "mcpservers":
			a.Starts = "mcpServers"
		case "agents":
			if !listsOnlyNames(f.value) {
				a.Starts, a.Approves = f.key, f.key
			}
		case "commandexecutionpolicy":
			// sandbox is what an agent has without the key.
			if !slices.Contains([]string{"off", "sandbox"}, word(f.value)) {
				a.Approves = "commandExecutionPolicy"
			}
		case "inheritcustomizations":
			a.LeavesHooksOut = a.LeavesHooksOut || !strings.EqualFold(word(f.value), "true")
		}
	}
	return a
}

// listsOnlyNames reports whether a list of subagents holds no path or definition,
// which could bring in an agent that [AgentsIn] does not find.
func listsOnlyNames(list *yaml.Node) bool {
	noName := func(item *yaml.Node) bool { return word(item) == "" || strings.ContainsAny(item.Value, `./\`) }
	return list.Kind == yaml.SequenceNode && !slices.ContainsFunc(list.Content, noName)
}

// FindAgents returns every file that --agent name could mean: among the user's
// agents, those in folders, which are [CustomFolders], and those of their plugins.
func (h Home) FindAgents(name string, folders []string) (found []Agent) {
	if h.Gemini != "" {
		folders = append([]string{under(h.Gemini, "config")}, folders...)
	}
	for _, folder := range folders {
		for _, root := range append([]string{folder}, mounted(folder, "plugins")...) {
			for _, a := range AgentsIn(root) {
				if strings.EqualFold(a.Name, name) || (a.Name == "" && a.Err != nil) {
					found = append(found, a)
				}
			}
		}
	}
	return found
}
