package agy

import (
	"cmp"
	"os"
	"path/filepath"

	"agy-wrap/internal/environ"
)

// Home locates agy's files. Its paths are "" when there is no home folder.
type Home struct {
	// Gemini is ~/.gemini, or what [GeminiDir] returns.
	Gemini string
	// Data is the folder with conversations/, brain/ and log/.
	Data string
}

// FindHome returns where an agy with this environment and these arguments
// keeps its files.
func FindHome(env environ.Env, args *Args) Home {
	// agy ignores a relative --gemini_dir.
	if dir := GeminiDir(args); filepath.IsAbs(dir) {
		return Home{dir, filepath.Join(dir, dataName(args))}
	}
	var h Home
	if home := env.Home(); filepath.IsAbs(home) {
		h.Gemini = filepath.Join(home, ".gemini")
		h.Data = filepath.Join(h.Gemini, dataName(args))
	}
	// Hosts set this variable, but nothing shows that agy reads it. Stored
	// conversations are the proof that this one does.
	dir := env.ExpandHome(env.Get("ANTIGRAVITY_USER_DATA_DIR"))
	if dir != "" && args.Get("app_data_dir") == "" && holdsConversations(dir) {
		h.Data = dir
	}
	return h
}

// Desktop returns the desktop app's counterpart of Data.
func (h Home) Desktop() string { return under(h.Gemini, "antigravity") }

// GeminiDir returns the value of --gemini_dir, or of the flag --gemini-dir that
// the subcommand acp has for it, or "".
func GeminiDir(args *Args) string {
	if args.Subcommand() != "acp" {
		return args.Get("gemini_dir")
	}
	own, _ := Parse(args.Rest[1:], nil)
	return cmp.Or(own.Get("gemini-dir"), args.Get("gemini_dir"))
}

func dataName(args *Args) string {
	if dir := args.Get("app_data_dir"); filepath.IsLocal(dir) {
		return dir
	}
	return "antigravity-cli"
}

func holdsConversations(dir string) bool {
	f, err := os.Open(filepath.Join(dir, "conversations"))
	if err != nil {
		return false
	}
	defer f.Close()
	names, _ := f.Readdirnames(1)
	return len(names) > 0
}

// MCPConfig returns the path of the global MCP config.
func (h Home) MCPConfig() string { return under(h.Gemini, "config", "mcp_config.json") }

// Plugins returns the folder of global plugins.
func (h Home) Plugins() string { return under(h.Gemini, "config", "plugins") }

// Settings returns the path of the saved settings.
func (h Home) Settings() string { return under(h.Data, "settings.json") }

// Logs returns the folder of agy's logs.
func (h Home) Logs() string { return under(h.Data, "log") }

func under(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}
