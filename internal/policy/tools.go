package policy

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
)

// readsOnly knows agy's tools that change nothing. Any other might.
func readsOnly(tool string) bool {
	return listed(" view_file read_file list_dir grep_search find_by_name command_status search_web read_url_content"+
		" list_resources read_resource list_permissions list_plugin_accounts list_browser_pages read_browser_page"+
		" browser_get_dom browser_get_network_request browser_list_network_requests capture_browser_console_logs"+
		" finish wait wait_5_seconds ", tool)
}

// unruledTools lists the tools that run code, and that no permission is known to cover.
func unruledTools() []string { return []string{"run_workflow", "notebook_execution"} }

// SubagentTools lists the tools that start a subagent, whose own calls pass no
// hook before agy 1.5.
func SubagentTools() []string { return []string{"invoke_subagent", "browser_subagent"} }

// Excluded returns agy's names for the entries of a host's tools.exclude, which
// may be Gemini CLI's, and the entries that are not just a tool's name.
func Excluded(entries []string) (tools, unusable []string) {
	// agy's own names differ between releases, and between places in one.
	same := [][]string{
		{"search_web", "google_web_search"},
		{"read_url_content", "web_fetch"},
		{"run_command", "run_shell_command", "ShellTool"},
		{"read_file", "view_file", "read_many_files"},
		{"write_file", "write_to_file", "create_file"},
		{"edit_file", "replace_file_content", "multi_replace_file_content", "sed_file", "replace"},
		{"list_dir", "list_directory"},
		{"find_by_name", "glob"},
		{"grep_search", "search_file_content"},
	}
	for _, entry := range entries {
		i := slices.IndexFunc(same, func(names []string) bool { return slices.Contains(names, entry) })
		switch {
		case i >= 0:
			tools = append(tools, same[i]...)
		case isName(entry):
			tools = append(tools, entry)
		default:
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
