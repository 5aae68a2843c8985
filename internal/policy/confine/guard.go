package confine

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// statesFolder, in agy's data folder, tells the wrapper where session names are.
const statesFolder = ".agy-wrap-states-v1"

// A guard is a file or folder that a later run executes or trusts.
type guard struct {
	// standIn takes its place while it is missing.
	standIn
	// name is for a warning. Left out, it is the path.
	name string
}

func folders(paths ...string) (guards []guard) {
	for _, path := range paths {
		guards = append(guards, guard{standIn: standIn{path: path, folder: true}})
	}
	return guards
}

// ignoredFolders are folders whose stand-ins git clean and git stash leave alone.
func ignoredFolders(paths ...string) []guard {
	guards := folders(paths...)
	for i := range guards {
		guards[i].content = ignoreAll
	}
	return guards
}

// files takes the content that means the same as no file.
func files(content string, paths ...string) (guards []guard) {
	for _, path := range paths {
		guards = append(guards, guard{standIn: standIn{path: path, content: content}})
	}
	return guards
}

// present is for paths that do no harm until the user has made them.
func present(paths ...string) []guard {
	return files("", slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })...)
}

// allGuards returns the guards of a run, whether or not it could write them.
func allGuards(req Request, at site, chosen Paths) ([]guard, error) {
	guards := slices.Concat(installed(req, at), agyGuards(at), homeGuards(req.Env))
	dirs := slices.Concat(agy.UpToRepository(at.dir), at.added)
	for _, path := range chosen {
		if exists(filepath.Join(path, ".git")) {
			dirs = append(dirs, path)
		}
	}
	for _, dir := range dirs {
		guards = append(guards, workspaceGuards(dir, at)...)
	}
	git, err := gitGuards(req.Env, at.workspaces(), chosen)
	return append(guards, git...), err
}

// installed returns the wrapper's own files, and what agy loads in every workspace.
func installed(req Request, at site) []guard {
	folder := func(name, path string) guard { return guard{standIn{path: path, folder: true}, name} }
	guards := []guard{
		folder("the wrapper's config", req.Env.ConfigDir()),
		folder("the wrapper's config", req.Settings.File),
		folder("the wrapper's state", req.Env.StateDir()),
		folder("the wrapper's cache", req.Env.CacheDir()),
		folder("the wrapper's links", req.Env.DataDir()),
		folder("the wrapper's binary", req.Self),
		folder("agy's binary", req.Agy),
	}
	for _, path := range configFiles(req, at.dir) {
		guards = append(guards, folder("an MCP config", path))
	}
	shared := filepath.Join(at.home.Gemini, "config")
	if settings.Namespaces.In(req.Settings) {
		guards = append(guards, folder("agy's shared config", shared))
	} else {
		// Its projects are writable.
		guards = append(guards, folder("agy's global hooks", filepath.Join(shared, "hooks.json")),
			folder("agy's MCP config", at.home.MCPConfig()), folder("agy's plugins", at.home.Plugins()))
	}
	return slices.DeleteFunc(guards, func(g guard) bool { return g.path == "" })
}

// configFiles returns the files of the setting mcp-config, which the relay reads.
func configFiles(req Request, dir string) (paths []string) {
	for _, source := range settings.MCPConfig.In(req.Settings) {
		if _, err := datadir.Regular(absolute(dir, source)); err == nil && !text.IsInlineJSON(source) {
			paths = append(paths, absolute(dir, source))
		}
	}
	return paths
}

// rewritten returns the folders that agy fills by itself, and also runs or obeys. It
// writes a script to bin before each command, so read-only would not do.
func rewritten(at site) (all Paths) {
	for _, folder := range under(at.data, "bin builtin knowledge mcp updater") {
		all = append(all, Resolved(folder))
	}
	return append(all, at.projects)
}

func agyGuards(at site) []guard {
	guards := slices.Concat(
		files("{}\n", under(at.data, "settings.json hooks.json mcp_config.json")...),
		folders(under(at.data, statesFolder+" plugins skills bin builtin knowledge mcp updater")...),
		present(under(at.data, "keybindings.json plugin-secrets.json hooks scripts")...),
		folders(under(at.home.Gemini, "bin")...),
		files("", under(at.home.Gemini, "GEMINI.md AGENTS.md")...),
		files("{}\n", under(at.home.Gemini, "config.json settings.json")...),
		folders(agy.MountedBy(filepath.Join(at.home.Gemini, "config"))...),
	)
	// People keep the script of their status line beside the settings that name it.
	entries, _ := os.ReadDir(at.data)
	for _, entry := range entries {
		info, err := entry.Info()
		isScript := slices.Contains([]string{".sh", ".py", ".js", ".mjs"}, filepath.Ext(entry.Name()))
		if err == nil && (isScript || (info.Mode().IsRegular() && info.Mode()&0o100 != 0)) {
			guards = append(guards, present(filepath.Join(at.data, entry.Name()))...)
		}
	}
	return guards
}

// homeGuards returns what a login or a shell runs.
func homeGuards(env environ.Env) []guard {
	// Bash reads only the first of its three profiles, so a stand-in leads on to the next.
	next := func(name string) string { return "if [ -r ~/" + name + " ]; then . ~/" + name + "; fi\n" }
	home := env.Home()
	return slices.Concat(
		files(next(".bash_login"), under(home, ".bash_profile")...),
		files(next(".profile"), under(home, ".bash_login")...),
		files("", under(home, ".profile .bashrc .bash_aliases .bash_logout .xprofile")...),
		files("", under(cmp.Or(env.Get("ZDOTDIR"), home), ".zshenv .zprofile .zshrc .zlogin .zlogout")...),
		present(under(home, ".bashrc.d .oh-my-zsh .cshrc .tcshrc .login .kshrc")...),
		folders(under(home, ".ssh .local/bin bin .agents")...),
		folders(under(configHome(env), "fish systemd autostart environment.d")...),
	)
}

func configHome(env environ.Env) string {
	return cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(env.Home(), ".config"))
}

// workspaceGuards returns the folders from which agy loads the code of dir.
func workspaceGuards(dir string, at site) []guard {
	personal, _ := agy.PersonalFolders(dir) // A file that cannot be read names none, and cannot be mended.
	custom := append(agy.CustomFolders(dir), personal...)
	for _, folder := range custom {
		custom = append(custom, agy.MountedBy(folder)...)
	}
	// In the home folder, .gemini is agy's own, whose parts have their guards.
	if gemini := filepath.Dir(agy.ProjectConfig(dir)); !datadir.Within(at.data, resolve(dir, gemini)) {
		custom = append(custom, gemini)
	}
	return ignoredFolders(custom...)
}

// exposed names the guards that writable leaves open to a run without mounts.
func exposed(guards []guard, dir string, writable Paths) (names []string) {
	for _, g := range guards {
		if writable.expose(dir, g.path) {
			names = append(names, g.name)
		}
	}
	return names
}

// A protection is what keeps guards from changing.
type protection struct {
	readOnly Paths
	// standIns has one for each of readOnly that is, or may be, a stand-in.
	standIns []standIn
	// exposed names the guards that the run is given to write.
	exposed []string
}

// protect returns the protection of those guards that lie in roots. The folders in made
// will exist when agy starts, and those in throwaway need nothing more.
func protect(guards []guard, roots, made, throwaway Paths) (p protection) {
	roots = slices.DeleteFunc(slices.Clone(roots), func(root string) bool { return root == "/dev" })
	var all Paths
	standIns := map[string]standIn{}
	for _, g := range withLinked(guards) {
		target, links := walk(g.path)
		// Whoever can replace a link chooses where it leads.
		all = append(all, slices.DeleteFunc(links, func(link string) bool { return !roots.Cover(link) })...)
		switch {
		case target == os.DevNull:
		case slices.ContainsFunc(roots, Paths{target}.Cover):
			p.exposed = append(p.exposed, cmp.Or(g.name, g.path))
		case roots.Cover(target):
			if s, needed := g.placed(target, made); needed {
				all, standIns[s.path] = append(all, s.path), s
			}
		}
	}
	for _, path := range all.outermost() {
		if throwaway.Cover(path) {
			continue
		}
		p.readOnly = append(p.readOnly, path)
		if s, ok := standIns[path]; ok {
			p.standIns = append(p.standIns, s)
		}
	}
	return p
}

// withLinked returns guards, and one for each link in their folders, such as a hook that
// leads to a script of the workspace. A link in a bin folder may lead to what the run is to build.
func withLinked(guards []guard) []guard {
	const mostEntries = 1000
	for _, g := range guards {
		if !g.folder || filepath.Base(g.path) == "bin" {
			continue
		}
		entries, _ := datadir.FirstEntries(g.path, mostEntries)
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				guards = append(guards, ignoredFolders(g.path+"/"+entry.Name())...)
			}
		}
	}
	return guards
}

// placed returns the stand-in that keeps target from being changed or made. It is at the
// first name of target that is missing. None is needed where nothing can be made.
func (s standIn) placed(target string, made Paths) (_ standIn, needed bool) {
	s.path = target
	for !there(s.path, made) {
		parent := filepath.Dir(s.path)
		// A folder that is another run's stand-in is shared with it.
		if info, err := os.Lstat(parent); err == nil && info.IsDir() && !marked(filepath.Join(parent, ignoreFile)) {
			return s, canBeMadeIn(parent)
		}
		if slices.ContainsFunc(made, Paths{parent}.Cover) {
			break
		}
		s = standIn{path: parent, folder: true, content: ignoreAll}
	}
	return s, true
}

func there(path string, made Paths) bool {
	_, err := os.Lstat(path)
	return err == nil || slices.ContainsFunc(made, func(folder string) bool { return strings.HasPrefix(folder+"/", path+"/") })
}
