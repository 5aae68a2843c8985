package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

// declaration is a tool as a request describes it. agy uses either key for the schema.
type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	JSONSchema  json.RawMessage `json:"parametersJsonSchema,omitempty"`
	Parameters  *parameters     `json:"parameters,omitempty"`

	arguments []string
}

type parameters struct {
	Type       string              `json:"type"`
	Properties map[string]argument `json:"properties"`
	Required   []string            `json:"required"`
}

type argument struct {
	Type string `json:"type"`
}

// signatures lists each tool with its arguments, of which those with a "?" may be left out.
// Only those of the first five tools and of the subagents' are from reports.
func (v version) signatures() []string {
	first := []string{
		"run_command CommandLine toolSummary WaitMsBeforeAsync", "read_file Path", "write_file Path Content",
		"edit_file Path Target Replacement", "call_mcp_tool ServerName ToolName Arguments?",
	}
	if !v.from("1.4.3") {
		first = []string{
			"run_command CommandLine Cwd toolSummary toolAction WaitMsBeforeAsync", "view_file AbsolutePath", "write_to_file TargetFile CodeContent",
			"replace_file_content TargetFile", "call_mcp_tool ServerName ToolName Arguments? toolSummary toolAction",
		}
	}
	return append(first, "search_web query", "read_url_content Url", "ask_question questions?", "invoke_subagent Subagents", "send_message Recipient Message",
		"run_workflow CommandLine?", "define_subagent Name?", "schedule Prompt?", "update_steps Steps?",
		"list_dir DirectoryPath", "grep_search SearchPath Query", "find_by_name SearchDirectory Pattern", "read_resource ServerName Uri")
}

// filler stands for n bytes of agy's own words.
func filler(n int) string { return strings.Repeat("Words of agy's own. ", n/20) }

// declarations are the tools that the turn's model is offered. With the system prompt
// they come to about the 8,900 tokens that were measured.
func (t *turn) declarations() (all []declaration) {
	for i, signature := range t.version.signatures() {
		words := strings.Fields(signature)
		d := declaration{Name: words[0], Description: filler(1200)}
		if (!t.canCall(d.Name) && !t.knobs.on("IGNORE_AGENT_TOOLS")) || (d.Name == "call_mcp_tool" && t.agent != nil && len(t.servers.visible()) == 0) {
			continue
		}
		if d.Name == "read_resource" && (!t.servers.haveResources() || t.knobs.broken("resources")) {
			continue
		}
		schema := &parameters{Type: "OBJECT", Properties: map[string]argument{}}
		for _, word := range words[1:] {
			name, optional := strings.CutSuffix(word, "?")
			d.arguments, schema.Properties[name] = append(d.arguments, name), argument{argumentType(name)}
			if !optional {
				schema.Required = append(schema.Required, name)
			}
		}
		if d.Parameters = schema; i%2 == 0 {
			d.Parameters, d.JSONSchema = nil, []byte(lowerTypes.Replace(string(jsonLine(schema))))
		}
		all = append(all, d)
	}
	if t.version.from("1.3.3") && !t.knobs.broken("eager-tool") {
		all = append(all, t.servers.eagerDeclarations()...)
	}
	if t.schema != nil && t.canCall("finish") {
		all = append(all, declaration{Name: "finish", Description: filler(200), JSONSchema: t.schema})
	}
	return all
}

var lowerTypes = strings.NewReplacer(`"OBJECT"`, `"object"`, `"STRING"`, `"string"`, `"INTEGER"`, `"integer"`, `"ARRAY"`, `"array"`)

func argumentType(name string) string {
	switch name {
	case "WaitMsBeforeAsync":
		return "INTEGER"
	case "Arguments":
		return "OBJECT"
	case "Subagents":
		return "ARRAY"
	}
	return "STRING"
}

// checkDeclared refuses a call that the request did not offer in that form. No hook sees such a one.
func (t *turn) checkDeclared(call store.Call) error {
	declared := t.declarations()
	at := slices.IndexFunc(declared, func(d declaration) bool { return d.Name == call.Name })
	if at < 0 {
		return fmt.Errorf("unknown tool %q", call.Name)
	}
	var args map[string]json.RawMessage
	if err := json.Unmarshal([]byte(call.Args), &args); err != nil {
		return err
	}
	for name := range args {
		if !slices.Contains(declared[at].arguments, name) && !t.knobs.broken("undeclared-argument") {
			return fmt.Errorf("invalid tool call: %s has no argument %q", call.Name, name)
		}
	}
	return nil
}

// systemPrompt is agy's own text, the agent's body and the rules files.
func (t *turn) systemPrompt() string {
	var parts []string
	if t.agent == nil || !t.agent.ExcludeDefaultComponents || t.knobs.broken("lean") {
		parts = append(parts, filler(17_000))
	}
	if t.agent != nil {
		parts = append(parts, t.agent.Body)
	}
	for _, path := range t.ruleFiles() {
		data, _ := os.ReadFile(path) // it was found a moment ago
		parts = append(parts, string(data))
		if t.knobs.broken("agents-file") {
			parts = append(parts, string(data))
		}
	}
	return strings.Join(parts, "\n\n")
}
