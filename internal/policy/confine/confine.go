// Package confine decides what a confined agy, and all that it starts, may write, cannot
// change and cannot read. Planning only reads. Package launch has the kernel enforce the result.
package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
)

// LandlockLeavesOpen says what a run without namespaces can still do.
const LandlockLeavesOpen = "the network, the API key, credentials in files, modes of files, agy's settings and programs, " +
	"a workspace's hooks and git's config, and on older kernels signals and Unix sockets"

// A Request is what [Plan] needs to know of a run.
type Request struct {
	Settings *settings.Settings
	// Args are agy's, and Env is the caller's.
	Args *agy.Args
	Env  environ.Env
	// Dir is the working directory. Self and Agy are the two binaries.
	Dir, Self, Agy string
	// SignIn is the run's way, and CloudCredentials the file that Cloud needs.
	SignIn           config.SignIn
	CloudCredentials string
}

// A Confinement says what agy may do with files. The zero value sets no limit.
type Confinement struct {
	// Writable are the only files and folders that may be written.
	Writable Paths
	// Chosen are the paths of the setting writable, resolved.
	Chosen Paths
	// Sockets are the Unix sockets that the sign-in needs.
	Sockets Paths
	// Effects make the paths that must exist before agy starts.
	Effects []effect.Effect

	// Namespaces says that the run gets its own. The fields below need that.
	Namespaces bool
	// ReadOnly lie in writable or hidden folders, and can only be read.
	ReadOnly Paths
	// Throwaway are folders that agy must be able to write, but whose changes must not last.
	Throwaway Paths
	// Hidden cannot be read.
	Hidden Paths
	// Temp is the run's own temporary folder, or "".
	Temp string

	// placeStandIns is the sandbox's Prepare.
	placeStandIns func() error
}

// On reports whether there is a limit.
func (c Confinement) On() bool { return c.Writable != nil }

// Sandbox returns what the kernel is to enforce, or nil.
func (c Confinement) Sandbox() *launch.Sandbox {
	if !c.On() {
		return nil
	}
	return &launch.Sandbox{
		Writable: c.Writable, Sockets: c.Sockets, Namespaces: c.Namespaces,
		ReadOnly: c.ReadOnly, Throwaway: c.Throwaway, Hidden: c.Hidden, Prepare: c.placeStandIns,
	}
}

// A site is where a run takes place. Its paths lead through no link.
type site struct {
	// dir is the working directory, and added are the folders of --add-dir that exist.
	dir   string
	added Paths
	// data and projects are the folders that agy writes.
	data, projects string
	// home is as agy names it.
	home agy.Home
}

func (at site) workspaces() Paths { return append(Paths{at.dir}, at.added...) }

// Plan returns the confinement that the settings ask for. An error has the code
// [exit.Usage] if a setting is at fault, and none if the system is.
func Plan(req Request, notes *note.List) (Confinement, error) {
	s := req.Settings
	if settings.Confine.In(s) == "off" {
		for _, list := range Lists() {
			if len(list.In(s)) > 0 {
				notes.Change("leave "+list.Named(s)+" aside", "confine is off")
			}
		}
		if !settings.Namespaces.In(s) {
			notes.Change("leave "+settings.Namespaces.Named(s)+" aside", "confine is off")
		}
		return Confinement{}, nil
	}
	nested := launch.InSandbox()
	if err := cmp.Or(checkNeedsNamespaces(s, nested), launch.CheckConfinement()); err != nil {
		return Confinement{}, err
	}
	at, err := findSite(req)
	if err != nil {
		return Confinement{}, err
	}
	c := Confinement{Namespaces: settings.Namespaces.In(s) && !nested}
	if c.Chosen, err = chosenPaths(s, settings.Writable, at.dir); err != nil {
		return Confinement{}, err
	}
	roots, err := writableRoots(req, at, c.Namespaces, notes)
	if err != nil {
		return Confinement{}, exit.Usage.Wrap(err)
	}
	c.Writable = roots.outermost()

	why := "confine is " + settings.Confine.In(s)
	switch {
	case c.Namespaces:
		if c, err = withMounts(c, req, at, roots, notes); err != nil {
			return Confinement{}, err
		}
	case nested:
		notes.Change("keep the network and the hidden paths of the outer run", "a run inside a confined one cannot make mounts")
	default:
		c.Effects = makeFolders(at.data, at.projects)
		notes.Change("leave open "+LandlockLeavesOpen, "namespaces is off")
		warnExposed(exposed(installed(req, at), at.dir, c.Writable), notes)
	}
	notes.Change("let agy write only to "+strings.Join(c.Writable, ", "), why)
	if c.Namespaces {
		notes.Change("keep read-only "+strings.Join(c.ReadOnly, ", "), "later runs execute or trust them")
		notes.Change("keep no change to "+strings.Join(c.Throwaway, ", "), "later runs execute or trust them")
		notes.Change("hide "+cmp.Or(strings.Join(c.Hidden, ", "), "nothing"), why)
	}
	if log := req.Args.Get("log-file"); log != "" && !c.Writable.Cover(resolve(at.dir, log)) {
		notes.Warnf("agy cannot write its --log-file %s under %s; add its folder with --writable", log, settings.Confine.Named(s))
	}
	c.Sockets, err = keyringSocket(req, at.data, c.Namespaces, notes)
	return c, err
}

// Lists returns the lists that mean something only to a confined run.
func Lists() []settings.Key[[]string] {
	return []settings.Key[[]string]{settings.Writable, settings.Hide, settings.AllowHost}
}

// checkNeedsNamespaces refuses the settings that a run without mounts and a network of its own would lose.
func checkNeedsNamespaces(s *settings.Settings, nested bool) error {
	for _, list := range []settings.Key[[]string]{settings.Hide, settings.AllowHost} {
		if len(list.In(s)) > 0 && !settings.Namespaces.In(s) {
			return exit.Usage.Errorf("%s needs namespaces, which %s turns off; remove one of them", list.Named(s), settings.Namespaces.Named(s))
		}
	}
	// The outer run has read the same config.
	if nested && settings.Hide.Origin(s).Source >= settings.Variable {
		return fmt.Errorf("a run inside a confined one cannot hide more; give %s to the outer run", settings.Hide.Named(s))
	}
	return nil
}

func findSite(req Request) (site, error) {
	home := agy.FindHome(req.Env, req.Args)
	if home.Gemini == "" {
		return site{}, errors.New("there is no home folder to find agy's own folders in; set HOME")
	}
	dir, err := filepath.EvalSymlinks(req.Dir)
	if err != nil || req.Dir == "" {
		return site{}, errors.New("the working directory is gone; change to another")
	}
	at := site{dir: dir, home: home, data: resolve(dir, home.Data), projects: resolve(dir, filepath.Join(home.Gemini, "config", "projects"))}
	for _, added := range agy.AddedDirs(req.Args) {
		if exists(absolute(dir, added)) {
			at.added = append(at.added, resolve(dir, added))
		}
	}
	return at, nil
}

// chosenPaths returns the paths of a setting, which must exist.
func chosenPaths(s *settings.Settings, setting settings.Key[[]string], dir string) (chosen Paths, err error) {
	for _, path := range setting.In(s) {
		if _, err := os.Stat(absolute(dir, path)); err != nil {
			return nil, exit.Usage.Errorf("%s: %w; create it, or leave it out", setting.Named(s), err)
		}
		chosen = append(chosen, resolve(dir, path))
	}
	return chosen, nil
}

// writableRoots returns every path that the run is given to write, also one that lies in another.
func writableRoots(req Request, at site, mounts bool, notes *note.List) (Paths, error) {
	roots, named := Paths{"/dev", at.data}, slices.Clone(settings.Writable.In(req.Settings))
	if !mounts {
		roots = append(roots, at.projects)
	}
	if settings.Confine.In(req.Settings) != "workspace" {
		return roots.withNamed(at.dir, named)
	}
	more := agy.AddedDirs(req.Args)
	if !mounts {
		more = append(more, tempDir(req.Env))
	}
	for _, path := range more {
		if exists(absolute(at.dir, path)) {
			named = append(named, path)
		} else {
			notes.Warnf("%s does not exist, so it is not made writable", path)
		}
	}
	roots, err := append(roots, at.dir).withNamed(at.dir, named)
	// Landlock alone could not protect the hooks there.
	if err == nil && settings.Namespaces.In(req.Settings) {
		for _, workspace := range at.workspaces() {
			roots = append(roots, findRepository(workspace).written()...)
		}
	}
	return roots, err
}

func tempDir(env environ.Env) string { return cmp.Or(env.Get("TMPDIR"), "/tmp") }

// withMounts returns c with all that needs namespaces.
func withMounts(c Confinement, req Request, at site, roots Paths, notes *note.List) (Confinement, error) {
	hidden, shown, err := hiddenPaths(req, at, roots, notes)
	if err != nil {
		return c, err
	}
	state := req.Env.StateDir()
	c.Throwaway = slices.DeleteFunc(rewritten(at), func(folder string) bool { return slices.ContainsFunc(roots, Paths{folder}.Cover) })
	// The wrapper and agy would make these by themselves, so they need no stand-ins.
	lasting := append(Paths{at.data, resolve(at.data, statesFolder)}, c.Throwaway...)
	for _, folder := range []string{state, req.Env.CacheDir(), req.Env.ConfigDir()} {
		if folder != "" && roots.Cover(resolve(at.dir, folder)) {
			lasting = append(lasting, resolve(at.dir, folder))
		}
	}
	guards, err := allGuards(req, at, c.Chosen)
	if err != nil {
		return c, err
	}
	p := protect(guards, roots, lasting, c.Throwaway)
	// Of the paths around a file the nearest decides, so a read-only one would come out of hiding.
	isHidden := func(path string) bool { return hidden.deepest(path) > shown.deepest(path) }
	c.Hidden, c.ReadOnly, c.Throwaway = hidden, slices.DeleteFunc(p.readOnly, isHidden), slices.DeleteFunc(c.Throwaway, isHidden)
	for _, path := range shown {
		if slices.Contains(roots, path) {
			c.Writable = append(c.Writable, path)
		} else {
			c.ReadOnly = append(c.ReadOnly, path)
		}
	}
	hold, place := holdStandIns(p.standIns, Ledger(state))
	c.Effects, c.placeStandIns = append(makeFolders(lasting...), hold), place
	for _, path := range nestedGitPlaces(at, roots) {
		c.Effects = append(c.Effects, setAside(path))
	}

	if temp := tempDir(req.Env); roots.Cover(resolve(at.dir, temp)) {
		p.exposed = append(p.exposed, "the private folders of other runs in "+temp)
	} else {
		folder, err := stage.Plan(nil, []string{temp, "/var/tmp", req.Env.CacheDir()})
		if err != nil {
			return c, errors.New("there is no place for the run's temporary folder; set TMPDIR to a writable one")
		}
		c.Temp, c.Effects = folder.Path, append(c.Effects, makeTemp(folder, stage.Ledger(state)))
		c.Writable = append(c.Writable, c.Temp)
	}
	c.Writable, c.ReadOnly = c.Writable.sorted(), c.ReadOnly.sorted()
	warnExposed(p.exposed, notes)
	return c, nil
}

func warnExposed(exposed []string, notes *note.List) {
	if len(exposed) > 0 {
		notes.Warnf("the writable paths hold %s, so agy can change what later runs do; choose narrower ones (--dry-run lists them)",
			strings.Join(config.Union(exposed), ", "))
	}
}
