package policy

import (
	"path/filepath"

	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/stage"
)

// planConfinement returns the run's confinement, and req with a NewFolder that keeps
// the hook out of the writable paths where it can.
func planConfinement(req Request, notes *note.List) (Request, confine.Confinement, error) {
	c, err := confine.Plan(confine.Request{
		Settings: req.Settings, Args: req.Args, Env: req.CallerEnv, Dir: req.Dir, Self: req.Self, Agy: req.Agy.Path,
	}, notes)
	if err != nil || !c.On() {
		return req, c, cannotEnforce(req.Settings.Named("confine"), err)
	}
	places := stage.Places(req.CallerEnv.CacheDir())
	for _, workspace := range append(req.Args.All("add-dir"), req.Dir) {
		if abs, err := filepath.Abs(workspace); err == nil {
			places = append(places, filepath.Dir(abs))
		}
	}
	newFolder := req.NewFolder
	req.NewFolder = func(...string) (*stage.Folder, error) { return newFolder(c.Writable.Outside(places...)...) }
	return req, c, nil
}

// confined returns g under c, with what the wrapper's helpers need in there.
func confined(req Request, g Grant, c confine.Confinement, notes *note.List) (Grant, error) {
	if !c.On() {
		return g, nil
	}
	if err := confine.CheckFlags(g.Args); err != nil {
		return g, cannotEnforce(req.Settings.Named("confine"), err)
	}
	switch {
	case g.Gate == nil:
	case len(c.Writable.Outside(g.Folder.Path)) == 0:
		notes.Warnf("the kernel does not protect this run's hook: the only place for it, %s, is writable", filepath.Dir(g.Folder.Path))
	case g.Gate.Command != "":
		heard := g.Folder.Add(heardFile, nil)
		c.Writable = append(c.Writable, heard)
		notes.Change("let agy write to "+heard+" too", "the hook notes there that it has run")
	}
	// A nested wrapper confines its agy again, and must leave it the same paths.
	if len(c.Chosen) > 0 {
		g.Env = g.Env.With("AGY_WRAP_WRITABLE", string(rawjson.Encode(c.Chosen)))
	}
	g.Env = g.Env.With("AGY_CLI_DISABLE_AUTO_UPDATE", "true")
	notes.Change("turn agy's self-update off", "a confined agy cannot replace its binary")
	g.Confinement = c
	return g, nil
}
