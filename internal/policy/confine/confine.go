// Package confine decides where a confined agy, and all that it starts, may write.
// It only reads. Package launch has the kernel enforce the result.
package confine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/settings"
)

// A Request is what [Plan] needs to know of a run.
type Request struct {
	Settings *settings.Settings
	// Args are agy's, and Env is the caller's.
	Args *agy.Args
	Env  environ.Env
	// Dir is the working directory. Self and Agy are the two binaries.
	Dir, Self, Agy string
}

// A Confinement says where agy may write. The zero value sets no limit.
type Confinement struct {
	// Writable are the only files and folders that may be written.
	Writable Paths
	// Chosen are the paths of the setting writable, resolved.
	Chosen Paths
	// Missing are those of agy's folders that must be made before it starts.
	Missing Folders
}

// On reports whether there is a limit.
func (c Confinement) On() bool { return c.Writable != nil }

// Plan returns the confinement that the settings ask for. An error has the code
// [exit.Usage] if a path is at fault, and none if the system is.
func Plan(req Request, notes *note.List) (Confinement, error) {
	s := req.Settings
	if s.Confine == "off" {
		noteUnused(s, notes)
		return Confinement{}, nil
	}
	if err := launch.CheckConfinement(); err != nil {
		return Confinement{}, err
	}
	home := agy.FindHome(req.Env, req.Args)
	if home.Gemini == "" {
		return Confinement{}, errors.New("there is no home folder to find agy's own folders in; set HOME")
	}
	dir, err := filepath.EvalSymlinks(req.Dir)
	if err != nil || req.Dir == "" {
		return Confinement{}, errors.New("the working directory is gone; change to another")
	}

	var c Confinement
	all := Paths{"/dev"}
	for _, folder := range []string{home.Data, filepath.Join(home.Gemini, "config", "projects")} {
		all = append(all, resolve(dir, folder))
		if !exists(folder) {
			c.Missing = append(c.Missing, folder)
		}
	}
	named := slices.Clone(s.Writable)
	for _, path := range named {
		if _, err := os.Stat(absolute(dir, path)); err != nil {
			return Confinement{}, exit.Usage.Errorf("%s: %w; create it, or leave it out", s.Named("writable"), err)
		}
		c.Chosen = append(c.Chosen, resolve(dir, path))
	}
	if s.Confine == "workspace" {
		all = append(all, dir)
		temp := cmp.Or(req.Env.Get("TMPDIR"), "/tmp")
		named = append(named, existing(dir, append(req.Args.All("add-dir"), temp), notes)...)
	}
	all, err = all.withNamed(dir, named)
	if err != nil {
		return Confinement{}, exit.Usage.Wrap(err)
	}
	c.Writable = all.outermost()

	notes.Change("let agy write only to "+strings.Join(c.Writable, ", "), "confine is "+s.Confine)
	warnExposed(req, home, dir, c.Writable, notes)
	if log := req.Args.Get("log-file"); log != "" && !c.Writable.Cover(resolve(dir, log)) {
		notes.Warnf("agy cannot write its --log-file %s under %s; add its folder with --writable", log, s.Named("confine"))
	}
	return c, nil
}

// noteUnused says that writable does nothing by itself. In a config file it may be
// waiting for the runs that give --confine.
func noteUnused(s *settings.Settings, notes *note.List) {
	switch {
	case len(s.Writable) == 0:
	case s.Origin("writable").Source >= settings.Variable:
		notes.Warnf("%s has no effect without --confine, so agy can write wherever you can", s.Named("writable"))
	default:
		notes.Change("leave "+s.Named("writable")+" aside", "confine is off")
	}
}

// existing returns the paths that exist, and warns of the others.
func existing(dir string, paths []string, notes *note.List) (found []string) {
	for _, path := range paths {
		if exists(absolute(dir, path)) {
			found = append(found, path)
		} else {
			notes.Warnf("%s does not exist, so it is not made writable", path)
		}
	}
	return found
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// warnExposed names what decides later runs and can be written in this one.
func warnExposed(req Request, home agy.Home, dir string, writable Paths, notes *note.List) {
	var exposed []string
	for _, guarded := range []struct{ name, path string }{
		{"the wrapper's config", cmp.Or(req.Settings.File, settings.DefaultFile(req.Env))},
		{"the wrapper's state", req.Env.StateDir()},
		{"the wrapper's cache", req.Env.CacheDir()},
		{"the wrapper's binary", req.Self},
		{"agy's binary", req.Agy},
		{"agy's global hooks", filepath.Join(home.Gemini, "config", "hooks.json")},
		{"agy's MCP config", home.MCPConfig()},
		{"agy's plugins", home.Plugins()},
	} {
		if guarded.path != "" && writable.expose(dir, guarded.path) {
			exposed = append(exposed, guarded.name)
		}
	}
	if len(exposed) > 0 {
		notes.Warnf("the writable paths hold %s, so agy can change what later runs do; choose narrower ones (--dry-run lists them)",
			strings.Join(exposed, ", "))
	}
}

// CheckFlags refuses the flags of agy's that do not go with a confinement.
func CheckFlags(args *agy.Args) error {
	if args.On("sandbox") {
		return errors.New("agy's sandbox makes mounts, which the kernel forbids inside it; remove --sandbox or --permissions sandbox")
	}
	for _, name := range []string{"remote-control", "remote-agent"} {
		if args.On(name) {
			return fmt.Errorf("--%s starts work beyond this run; remove it", name)
		}
	}
	return nil
}
