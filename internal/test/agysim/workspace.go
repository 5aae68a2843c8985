package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func (s *sim) trusted() bool { return slices.Contains(s.settings.TrustedWorkspaces, s.cwd) }

// commandDir is where tools run: the workspace that sorts first, which need not be the caller's.
func (s *sim) commandDir() string {
	if s.knobs.broken("command-dir") {
		return s.cwd
	}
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

// customDirs is the .agents folders, under their four names, of the launch directory, its parents up to the git root,
// and the added directories. One that links out of its workspace is passed over.
func (s *sim) customDirs() []string {
	var dirs []string
	add := func(workspace, parent string) {
		for _, name := range []string{".agents", ".agent", "_agents", "_agent"} {
			dir := filepath.Join(parent, name)
			if exists(dir) && (within(workspace, dir) || s.knobs.broken("workspace-link")) && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	if s.version.from("1.2.15") {
		chain := upToGitRoot(s.cwd)
		for _, parent := range chain {
			add(chain[len(chain)-1], parent)
		}
		if root := chain[len(chain)-1]; personalDir(root) != "" {
			add(root, personalDir(root))
		}
	}
	for _, dir := range s.addedDirs() {
		add(dir, dir)
	}
	if s.knobs.broken("workspace-code") {
		for _, below := range children(s.cwd) {
			add(s.cwd, below)
		}
	}
	return dirs
}

// personalDir is the folder that the repository's config names for this user, or "".
func personalDir(root string) string {
	var config struct {
		Dir string `json:"personal_customization_dir"`
	}
	if !readJSON(filepath.Join(root, ".gemini", "config.json"), &config) || config.Dir == "" {
		return ""
	}
	return absolute(root, strings.ReplaceAll(config.Dir, "{user}", cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"))))
}

// mounts is what a list such as plugins.json in parent names. An entry is an item or a folder of items, relative to
// the folder above parent.
func mounts(parent, list string) (paths []string) {
	var file struct {
		Entries []struct{ Path string }
	}
	readJSON(filepath.Join(parent, list), &file)
	for _, entry := range file.Entries {
		dir := absolute(filepath.Dir(parent), entry.Path)
		paths = slices.Concat(paths, []string{dir}, children(dir))
	}
	return paths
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
	return pluginsIn(append([]string{s.configDir()}, s.customDirs()...))
}

// pluginsIn reads each parent's plugins folder and plugins.json.
func pluginsIn(parents []string) []plugin {
	var dirs []string
	for _, parent := range parents {
		for _, dir := range append(children(filepath.Join(parent, "plugins")), mounts(parent, "plugins.json")...) {
			if !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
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
