package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
)

func (s *sim) addedDirs() []string {
	var dirs []string
	for _, dir := range s.flags.addDirs {
		dirs = append(dirs, absolute(s.cwd, dir))
	}
	return dirs
}

// workspaces is the launch directory, on versions where that counts, and the added ones.
func (s *sim) workspaces() []string {
	dirs := s.addedDirs()
	if s.version.from("1.2.15") && !slices.Contains(dirs, s.cwd) {
		dirs = slices.Insert(dirs, 0, s.cwd)
	}
	return dirs
}

// commandDir is where tools run: the workspace that sorts first, which need not be the caller's.
func (s *sim) commandDir() string {
	if dirs := s.workspaces(); len(dirs) > 0 {
		return slices.Min(dirs)
	}
	scratch := filepath.Join(s.dataDir(), "scratch")
	_ = os.MkdirAll(scratch, 0o755) // the tool that needs it reports the fault
	return scratch
}

// upToGitRoot is dir and its parents as far as the repository's root, or just dir outside one.
func upToGitRoot(dir string) []string {
	for chain := []string{dir}; ; {
		top := chain[len(chain)-1]
		if exists(filepath.Join(top, ".git")) {
			return chain
		}
		if filepath.Dir(top) == top {
			return chain[:1]
		}
		chain = append(chain, filepath.Dir(top))
	}
}

// customDirs is the .agents folders of the workspaces and of the launch directory's repository.
func (s *sim) customDirs() []string {
	roots := s.workspaces()
	if chain := upToGitRoot(s.cwd); s.version.from("1.2.15") && !slices.Contains(roots, chain[len(chain)-1]) {
		roots = append(roots, chain[len(chain)-1])
	}
	var dirs []string
	for _, root := range roots {
		for _, name := range []string{".agents", ".agent", "_agents", "_agent"} {
			if dir := filepath.Join(root, name); exists(dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// ruleFiles is the AGENTS.md and GEMINI.md files that agy would give the model.
func (s *session) ruleFiles() []string {
	if !s.agent.inheritsCustomizations() {
		return nil
	}
	dirs := append([]string{s.geminiDir, s.configDir()}, s.addedDirs()...)
	if s.version.from("1.2.15") {
		dirs = append(dirs, upToGitRoot(s.cwd)...)
	}
	var files []string
	for _, dir := range dirs {
		for _, name := range []string{"AGENTS.md", "GEMINI.md"} {
			if path := filepath.Join(dir, name); exists(path) && !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	return files
}

type plugin struct {
	name, dir string
}

func readPlugin(dir string) (plugin, bool) {
	var manifest struct {
		Name string `json:"name"`
	}
	ok := readJSON(filepath.Join(dir, "plugin.json"), &manifest)
	return plugin{cmp.Or(manifest.Name, filepath.Base(dir)), dir}, ok
}

func readPlugins(dirs []string) []plugin {
	var plugins []plugin
	for _, dir := range dirs {
		if p, ok := readPlugin(dir); ok {
			plugins = append(plugins, p)
		}
	}
	return plugins
}

// plugins is the global plugins and those of the workspaces.
func (s *sim) plugins() []plugin {
	var dirs []string
	for _, parent := range append([]string{s.configDir()}, s.customDirs()...) {
		dirs = append(dirs, children(filepath.Join(parent, "plugins"))...)
	}
	return readPlugins(dirs)
}

func children(dir string) []string {
	entries, _ := os.ReadDir(dir) // a missing folder has none
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// readJSON reports whether the file could be read. agy passes over those that cannot.
func readJSON(path string, into any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, into) == nil
}

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func within(dir, path string) bool {
	relative, err := filepath.Rel(resolved(dir), resolved(path))
	return err == nil && filepath.IsLocal(relative)
}
