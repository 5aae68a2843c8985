package main

import (
	"fmt"
	"strings"
)

type flagKind int

const (
	boolFlag flagKind = iota
	stringFlag
	durationFlag
	intFlag
)

type flagSpec struct {
	name, aliasOf string
	kind          flagKind
	since         string
	help          string // empty: accepted but hidden
}

var flagSpecs = []flagSpec{
	{"add-dir", "", stringFlag, "", "One more workspace folder; may be repeated"},
	{"agent", "", stringFlag, "1.1.1", "The custom agent to run"},
	{"c", "continue", boolFlag, "", "Same as --continue"},
	{"continue", "", boolFlag, "", "Resume this directory's latest conversation"},
	{"conversation", "", stringFlag, "", "Resume the conversation with this id"},
	{"dangerously-skip-permissions", "", boolFlag, "", "Run tools without asking"},
	{"disable-slash-commands", "", boolFlag, "1.1.9", "Treat a leading slash as text"},
	{"effort", "", stringFlag, "1.1.5", "How hard the model thinks"},
	{"i", "prompt-interactive", stringFlag, "", "Same as --prompt-interactive"},
	{"input-format", "", stringFlag, "1.1.15", "How stdin is read (text, stream-json)"},
	{"json-schema", "", stringFlag, "1.1.8", "Schema of the structured output, inline or a path"},
	{"log-file", "", stringFlag, "", "Where to write the log"},
	{"mode", "", stringFlag, "1.1.0", "Execution mode"},
	{"model", "", stringFlag, "1.0.5", "The model to use"},
	{"new-project", "", boolFlag, "1.0.12", "Start a project"},
	{"output-format", "", stringFlag, "1.1.8", "How to print (text, json, stream-json)"},
	{"p", "print", stringFlag, "", "Same as --print"},
	{"print", "", stringFlag, "", "Answer this prompt and exit"},
	{"print-timeout", "", durationFlag, "", "Time limit of a turn"},
	{"project", "", stringFlag, "1.0.12", "The project to use"},
	{"prompt", "print", stringFlag, "", "Same as --print"},
	{"prompt-interactive", "", stringFlag, "", "Answer this prompt and stay"},
	{"r", "conversation", stringFlag, "1.5.18", "Same as --conversation"},
	{"remote-agent", "", boolFlag, "1.5.0", "Use remote agents"},
	{"remote-control", "", boolFlag, "1.2.6", "Accept a remote connection"},
	{"resume", "conversation", stringFlag, "1.5.18", "Same as --conversation"},
	{"sandbox", "", boolFlag, "", "Restrict commands"},
	{"settings", "", stringFlag, "1.3.5", "Settings for this run, inline JSON or a path"},

	{"app_data_dir", "", stringFlag, "", ""},
	{"gemini_dir", "", stringFlag, "", ""},
	{"h", "help", boolFlag, "", ""},
	{"help", "", boolFlag, "", ""},
	{"v", "", intFlag, "", ""},
	{"version", "", boolFlag, "", ""},
}

var subcommandSpecs = []struct{ name, since, help string }{
	{"acp", "1.5.0", "Serve the Agent Client Protocol"},
	{"agent", "", "Same as agents"},
	{"agents", "", "List the custom agents"},
	{"changelog", "", "Release notes"},
	{"help", "", "This text"},
	{"install", "", "Set up the shell"},
	{"mcp", "1.1.16", "MCP servers"},
	{"mic-serve", "", "Share the microphone"},
	{"models", "", "List the models"},
	{"plugin", "", "Plugins"},
	{"plugins", "", "Same as plugin"},
	{"remote-control", "1.2.6", "The remote-control daemon"},
	{"update", "", "Install a newer version"},
}

// usage has the layout and names of agy's help; the descriptions are the fake agy's.
func usage(v version) string {
	rows := []string{"Usage of agy:"}
	for _, spec := range flagSpecs {
		if spec.help == "" || !v.from(spec.since) {
			continue
		}
		name, help := "--"+spec.name, spec.help
		if len(spec.name) == 1 {
			name = name[1:]
		}
		if spec.name == "effort" {
			help += " (" + strings.Join(validEfforts(v), "|") + ")"
		}
		rows = append(rows, fmt.Sprintf("  %-32s%s", name, help))
	}
	rows = append(rows, "", "Available subcommands:")
	for _, spec := range subcommandSpecs {
		if v.from(spec.since) {
			rows = append(rows, fmt.Sprintf("  %-16s%s", spec.name, spec.help))
		}
	}
	return strings.Join(rows, "\n")
}
