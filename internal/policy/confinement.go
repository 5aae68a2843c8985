package policy

import (
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
)

// planConfinement returns the run's confinement, and req with a NewFolder that keeps
// the hook out of the writable paths where it can.
func planConfinement(req Request, notes *note.List) (Request, confine.Confinement, error) {
	if err := checkConfined(req.Settings); err != nil {
		return req, confine.Confinement{}, err
	}
	run := confine.Request{Settings: req.Settings, Args: req.Args, Env: req.CallerEnv, Dir: req.Dir, Self: req.Self, Agy: req.Agy.Path}
	if settings.Confine.In(req.Settings) != "off" {
		run.SignIn, _ = SignIn(req.Settings, req.CallerEnv, req.Config)
		run.CloudCredentials = CloudCredentials(req.CallerEnv)
	}
	c, err := confine.Plan(run, notes)
	if err != nil || !c.On() {
		return req, c, cannotEnforce(settings.Confine.Named(req.Settings), err)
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

// checkConfined refuses a list that would limit nothing. In a config file it may be
// waiting for the runs that give --confine, and --confine off may set it aside.
func checkConfined(s *settings.Settings) error {
	for _, list := range confine.Lists() {
		from := list.Origin(s).Source
		if settings.Confine.In(s) == "off" && len(list.In(s)) > 0 && from >= settings.Variable && settings.Confine.Origin(s).Source < from {
			return exit.Usage.Errorf("%s limits nothing without --confine; add --confine workspace or read-only, or remove it", list.Named(s))
		}
	}
	return nil
}

// protectHook returns c with the private folder of g's hook read-only, where that can be.
func protectHook(c confine.Confinement, g Grant, notes *note.List) confine.Confinement {
	folder := confine.Resolved(g.Folder.Path)
	if c.Writable.Cover(folder) && !c.Namespaces {
		notes.Warnf("the kernel does not protect this run's hook: the only place for it, %s, is writable", filepath.Dir(g.Folder.Path))
		return c
	}
	if c.Namespaces {
		c.ReadOnly = append(slices.Clip(c.ReadOnly), folder)
	}
	if g.Gate.Command != "" {
		heard := confine.Resolved(g.Folder.Add(heardFile, nil))
		c.Writable = append(slices.Clip(c.Writable), heard)
		notes.Change("let agy write to "+heard+" too", "the hook notes there that it has run")
	}
	return c
}

// confined returns g under c, with what the wrapper's helpers need in there.
func confined(req Request, g Grant, c confine.Confinement, notes *note.List) (Grant, error) {
	if !c.On() {
		return g, nil
	}
	if g.Args.On("sandbox") || agy.ACPFlags(g.Args).On("sandbox") {
		return g, refuse(settings.Confine.Named(req.Settings), "agy's sandbox makes mounts, which the kernel forbids inside it; remove --sandbox or --permissions sandbox")
	}
	if err := checkNotRemote(g.Args); err != nil {
		return g, cannotEnforce(settings.Confine.Named(req.Settings), err)
	}
	if g.Gate != nil {
		c = protectHook(c, g, notes)
	}
	if c.Temp != "" {
		g.Env = g.Env.With("TMPDIR", c.Temp)
	}
	// A nested wrapper confines its agy again, and must leave it the same paths.
	if len(c.Chosen) > 0 {
		g.Env = g.Env.With("AGY_WRAP_WRITABLE", string(rawjson.Encode(c.Chosen)))
	}
	g.Env = g.Env.With(UpdateVariable, "true")
	notes.Change("turn agy's self-update off", "a confined agy cannot replace its binary")
	g.Confinement = c
	return g, nil
}
