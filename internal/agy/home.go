package agy

import (
	"cmp"
	"path/filepath"

	"agy-wrap/internal/datadir"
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
		return Home{dir, dataFolder(dir, args)}
	}
	var h Home
	if home := env.Home(); filepath.IsAbs(home) {
		h.Gemini = filepath.Join(home, ".gemini")
		h.Data = dataFolder(h.Gemini, args)
	}
	// Hosts set this variable, but nothing shows that agy reads it. Stored
	// conversations are the proof that this one does.
	dir := env.ExpandHome(env.Get("ANTIGRAVITY_USER_DATA_DIR"))
	if dir != "" && args.Get("app_data_dir")+ACPFlags(args).Get("app-data-dir") == "" && holdsConversations(dir) {
		h.Data = dir
	}
	return h
}

// Desktop returns the desktop app's counterpart of Data.
func (h Home) Desktop() string { return under(h.Gemini, "antigravity") }

// GeminiDir returns the value of --gemini_dir, or of the flag --gemini-dir that
// the subcommand acp has for it, or "".
func GeminiDir(args *Args) string {
	return cmp.Or(ACPFlags(args).Get("gemini-dir"), args.Get("gemini_dir"))
}

// ACPFlags returns the flags that follow the subcommand acp. Any other run has none.
func ACPFlags(args *Args) *Args {
	if args.Subcommand() != "acp" {
		return &Args{}
	}
	own, _ := Parse(args.Rest[1:], nil)
	return own
}

// AddedDirs returns the values of --add-dir, with those of acp's own.
func AddedDirs(args *Args) []string {
	return append(args.All("add-dir"), ACPFlags(args).All("add-dir")...)
}

// dataFolder returns the data folder that goes with the folder gemini.
func dataFolder(gemini string, args *Args) string {
	own := ACPFlags(args).Get("app-data-dir")
	if filepath.IsAbs(own) {
		return own
	}
	if dir := cmp.Or(own, args.Get("app_data_dir")); filepath.IsLocal(dir) {
		return filepath.Join(gemini, dir)
	}
	return filepath.Join(gemini, "antigravity-cli")
}

func holdsConversations(dir string) bool {
	entries, _ := datadir.FirstEntries(datadir.Conversations(dir), 1)
	return len(entries) > 0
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
