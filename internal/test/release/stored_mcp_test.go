package release

import (
	"os"
	"path/filepath"
	"testing"
)

// hostServers is a host's MCP config. Its one server is the wrapper's own, which
// has the tool list_conversations.
const hostServers = `{"mcpServers": {"openclaw": {"command": "agy-wrap", "args": ["serve"]}}}`

// mcpConfig returns the path of agy's MCP config.
func (u *user) mcpConfig() string {
	return filepath.Join(u.home, ".gemini", "config", "mcp_config.json")
}

func TestStoredJournalIsSwept(t *testing.T) {
	t.Parallel()
	// Neither command lets agy connect to the servers, should they stay.
	commands := map[string][]string{
		"a run": {"models"},
		"setup": {"setup", "mcp", "--remove"},
	}
	for name, args := range commands {
		t.Run(name, func(t *testing.T) {
			u := userWith(t, "stored/killed")
			u.run(args...)

			before := readFile(t, filepath.Join(u.work, "before.json"))
			wantEqual(t, "agy's MCP config", readFile(t, u.mcpConfig()), before)
			info, err := os.Stat(u.mcpConfig())
			check(t, err)
			wantEqual(t, "its mode", info.Mode().String(), "-rw-r--r--")
			wantGone(t, filepath.Join(filepath.Dir(u.mcpConfig()), ".mcp_config.json.agy-wrap-journal"))
		})
	}
}

func TestStoredPrivateFolderIsSwept(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/killed")
	u.run("models")
	wantGone(t, filepath.Join(u.temp, "~agy-wrap-shp3zw77fjnu"))
}

func TestStoredRelayEntryServes(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/relay")
	u.run("--mcp-config", hostServers, "-p", "Hello.")
	wantContains(t, "the model's tools", u.recorded("tools"), "agy-wrap/list_conversations")
}

func TestStoredRelayEntryIsRemoved(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/relay")
	u.run("setup", "mcp", "--remove")
	// The release made the file for this entry alone.
	wantGone(t, u.mcpConfig())
}
