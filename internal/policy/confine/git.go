package confine

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/environ"
)

// mostGitFiles limits the config files and the git folders of one run.
const mostGitFiles = 1000

// A repository is a work tree of git's. The zero value is none.
type repository struct {
	// top has the .git that is, or leads to, gitDir. common is the folder with the objects,
	// hooks and config, which differs from gitDir in a linked worktree.
	top, gitDir, common string
}

// findRepository returns the repository around dir. Like git, it passes an empty .git by.
func findRepository(dir string) repository {
	for ; ; dir = filepath.Dir(dir) {
		gitDir := resolve(dir, ".git")
		if named, ok := strings.CutPrefix(readLine(gitDir), "gitdir: "); ok {
			gitDir = resolve(dir, named)
		}
		common := resolve(gitDir, readLine(filepath.Join(gitDir, "commondir")))
		if exists(filepath.Join(gitDir, "HEAD")) && exists(filepath.Join(common, "HEAD")) {
			return repository{dir, gitDir, common}
		}
		if dir == filepath.Dir(dir) {
			return repository{}
		}
	}
}

// readLine returns what one of git's files of one line holds, or "".
func readLine(path string) string {
	const longestPath = 8 << 10
	data, _, _ := agy.ReadStart(path, longestPath)
	return strings.TrimRight(string(data), "\r\n")
}

// written returns the folder, if any, that a commit writes. A checkout could name any
// repository in its .git, so that folder must name the checkout in turn.
func (r repository) written() Paths {
	dotGit := filepath.Join(r.top, ".git")
	switch {
	case r.top == "":
		return nil
	case r.gitDir == dotGit, r.gitDir == r.common && workTreeOf(r.gitDir) == r.top:
		return Paths{r.gitDir}
	case filepath.Dir(r.gitDir) == filepath.Join(r.common, "worktrees") && workTreeOf(r.gitDir) == r.top:
		return Paths{r.common}
	}
	return nil
}

// workTreeOf returns the work tree that the folder of a linked worktree or a submodule names, or "".
func workTreeOf(gitDir string) (top string) {
	if dotGit := readLine(filepath.Join(gitDir, "gitdir")); dotGit != "" {
		return resolve(gitDir, filepath.Dir(dotGit))
	}
	entries, _ := readGitConfig(filepath.Join(gitDir, "config")) // configGuards reports it.
	for _, e := range entries {
		if e.is("core", "worktree") {
			top = resolve(gitDir, e.value)
		}
	}
	return top
}

// gitGuards returns what git runs or obeys in the repositories around these paths.
func gitGuards(env environ.Env, workspaces, chosen Paths) (guards []guard, err error) {
	configs := slices.Concat(under(env.Home(), ".gitconfig"), under(configHome(env), "git/config"), []string{"/etc/gitconfig"},
		under(env.Get("GIT_CONFIG_GLOBAL"), "."), under(env.Get("GIT_CONFIG_SYSTEM"), "."))
	var tops, commons, gitDirs []string
	for _, dir := range slices.Concat(workspaces, chosen) {
		r := findRepository(dir)
		// A .git that is no repository must not become one.
		if dotGit := filepath.Join(dir, ".git"); slices.Contains(workspaces, dir) && r.top != dir && (r.top == "" || there(dotGit, nil)) {
			guards = append(guards, folders(dotGit)...)
			tops = append(tops, dir)
		}
		if r.top != "" {
			tops, gitDirs = append(tops, r.top), append(gitDirs, r.gitDir)
			commons = withModules(commons, r.common)
		}
	}
	for _, common := range commons {
		worktrees, err := agy.Entries(filepath.Join(common, "worktrees"))
		if err != nil || len(commons) > mostGitFiles {
			return nil, fmt.Errorf("cannot list the worktrees and submodules of %s, or it has more than %d; prune them", common, mostGitFiles)
		}
		guards = append(guards, folders(filepath.Join(common, "hooks"))...)
		gitDirs, configs = append(append(gitDirs, common), worktrees...), append(configs, filepath.Join(common, "config"))
	}
	for _, gitDir := range Paths(gitDirs).sorted() {
		// commondir would lead git to another folder's hooks and config. It must not be empty.
		guards = append(guards, files("./\n", filepath.Join(gitDir, "commondir"))...)
		configs = append(configs, filepath.Join(gitDir, "config.worktree"))
		if top := workTreeOf(gitDir); top != "" {
			tops, guards = append(tops, top), append(guards, present(filepath.Join(gitDir, "gitdir"))...)
		}
	}
	for _, top := range tops {
		dotGit := filepath.Join(top, ".git")
		if info, err := os.Stat(dotGit); err == nil && !info.IsDir() {
			guards = append(guards, present(dotGit)...)
		} else if err == nil && exists(dotGit+"/HEAD") {
			guards = append(guards, files("", dotGit+"/config")...) // This way passes a .git that is a link.
		}
	}
	named, err := configGuards(env, configs, tops)
	return append(guards, named...), err
}

// withModules returns known with a git folder and those of its submodules.
func withModules(known []string, gitDir string) []string {
	if slices.Contains(known, gitDir) {
		return known
	}
	return modulesIn(append(known, gitDir), filepath.Join(gitDir, "modules"))
}

// modulesIn goes by a module's config, which no earlier run can have removed. The name of
// a module may have slashes.
func modulesIn(known []string, dir string) []string {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		_, err := datadir.Regular(filepath.Join(path, "config"))
		switch {
		case !entry.IsDir() || len(known) > mostGitFiles:
		case err == nil:
			known = withModules(known, path)
		default:
			known = modulesIn(known, path)
		}
	}
	return known
}

// configGuards returns git's config files, those that they include on any condition, and
// the hooks that they name for the work trees tops.
func configGuards(env environ.Env, configs, tops []string) (guards []guard, err error) {
	const mostNamed = 4 * mostGitFiles
	named := 0
	for i := 0; i < len(configs); i++ {
		entries, err := readGitConfig(configs[i])
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			path := env.ExpandHome(strings.TrimPrefix(e.value, ":(optional)"))
			switch {
			case path == "":
			case e.is("core", "hookspath"):
				named++
				for _, top := range tops {
					hooks := strings.TrimRight(absolute(top, path), "/")
					// Husky's hooks only run the scripts above them.
					guards = append(guards, ignoredFolders(cmp.Or(strings.TrimSuffix(hooks, "/_"), "/"))...)
				}
			case e.is("include", "path"), e.is("includeif", "path"):
				named++
				path = absolute(filepath.Dir(configs[i]), path)
				if !slices.Contains(configs, path) {
					configs = append(configs, path)
				}
			}
			if named > mostNamed {
				return nil, fmt.Errorf("git's config has more than %d includes and hooks paths; remove some from %s", mostNamed, configs[i])
			}
		}
	}
	return append(guards, files("", configs...)...), nil
}

// nestedGitPlaces returns where a .git would make a repository of a writable workspace that
// lies inside another. A stand-in there would keep agy from the rules and hooks above.
func nestedGitPlaces(at site, roots Paths) (places []string) {
	for _, dir := range at.workspaces() {
		path := filepath.Join(dir, ".git")
		if top := findRepository(dir).top; top != "" && !there(path, nil) && roots.Cover(dir) && !slices.Contains(places, path) {
			places = append(places, path)
		}
	}
	return places
}
