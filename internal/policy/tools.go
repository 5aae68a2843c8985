package policy

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
)

// readsOnly knows agy's tools that change nothing. Any other might.
func readsOnly(tool string) bool {
	return listed(" view_file read_file list_dir grep_search find_by_name command_status search_web read_url_content"+
		" list_resources read_resource list_permissions list_plugin_accounts list_browser_pages read_browser_page"+
		" browser_get_dom browser_get_network_request browser_list_network_requests capture_browser_console_logs"+
		" finish wait wait_5_seconds ", tool) || tool == checklistTool
}

// checklistTool only keeps the model's own list of what it has left to do.
const checklistTool = "update_steps"

// unruledTools lists the tools that run code or delete, and that no permission is known to cover.
func unruledTools() []string {
	return []string{"run_workflow", "notebook_execution", "delete_knowledge"}
}

// A toolKind is one tool under all its names, which differ between agy's releases, between
// places in one, and in Gemini CLI.
type toolKind struct {
	// action is that of the deny rule which switches the tool off, or "".
	action string
	names  []string
}

// kindOf returns a tool's kind. The tools that list and search take read_file too, but that
// rule would stop all reading.
func kindOf(tool string) toolKind {
	for _, kind := range []toolKind{
		{"command", []string{"run_command", "run_shell_command", "ShellTool"}},
		{"read_file", []string{"read_file", "view_file", "read_many_files"}},
		{"write_file", []string{"write_file", "write_to_file", "create_file"}},
		{"write_file", []string{"edit_file", "replace_file_content", "multi_replace_file_content", "sed_file", "replace"}},
		{"write_file", []string{"notebook_edit"}},
		{"read_url", []string{"read_url_content", "web_fetch"}},
		{"mcp", []string{agy.MCPCall}},
		{"", []string{"search_web", "google_web_search"}},
		{"", []string{"list_dir", "list_directory"}},
		{"", []string{"find_by_name", "glob"}},
		{"", []string{"grep_search", "search_file_content"}},
	} {
		if slices.Contains(kind.names, tool) {
			return kind
		}
	}
	return toolKind{names: []string{tool}}
}

// isEagerTool reports whether tool is one of an MCP server's that agy offers by its own name.
func isEagerTool(tool string) bool { return strings.HasPrefix(tool, "mcp_") }

// actionOf returns the action of the deny rule that switches a tool off, or "".
func actionOf(tool string) string {
	if isEagerTool(tool) {
		return "mcp"
	}
	return kindOf(tool).action
}

// SubagentTools lists the tools that start a subagent, whose own calls pass no
// hook before agy 1.5.
func SubagentTools() []string { return []string{"invoke_subagent", "browser_subagent", "swarm"} }

// Excluded returns agy's names for the entries of a host's tools.exclude, which
// may be Gemini CLI's, and the entries that are not just a tool's name.
func Excluded(entries []string) (tools, unusable []string) {
	for _, entry := range entries {
		if isName(entry) {
			tools = append(tools, kindOf(entry).names...)
		} else {
			unusable = append(unusable, entry)
		}
	}
	return config.Union(tools), unusable
}

// isName is true for what can stand in a permission rule as just a name.
func isName(s string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-"
	return s != "" && len(s) <= 200 && strings.Trim(s, letters) == ""
}
