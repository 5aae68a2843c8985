package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
)

// A Request is what [Host.Choose] needs to know of a setup.
type Request struct {
	Settings *settings.Settings
	// Self is the path of the running binary.
	Self string
	// Permissions, GeminiDir and AppDataDir are the values of those flags, or "".
	Permissions, GeminiDir, AppDataDir string
	// SignIn is what [Host.ChooseSignIn] returned.
	SignIn string
	// Agy asks the real agy, unless AgyErr says why there is none. In a dry run it is offline.
	Agy    probe.Prober
	AgyErr error
}

// Choose returns the plugin to install.
func (h Host) Choose(req Request, warnf func(format string, args ...any)) (Plugin, error) {
	if req.Self == "" {
		return Plugin{}, errors.New("the path of this binary cannot be found")
	}
	permissions, err := h.choosePermissions(req)
	if err != nil {
		return Plugin{}, err
	}
	if req.AgyErr != nil {
		warnf("turns will fail until agy is found: %v", req.AgyErr)
	}
	p := Plugin{Command: req.Self, Permissions: permissions, SignIn: req.SignIn, EnvMode: "google", ExactTools: policy.ProvenOrRenewable(h.env.StateDir(), req.Agy)}
	if req.Settings.Env != "inherit" {
		p.EnvMode = req.Settings.Env
	}
	p.Confinement, err = h.chooseConfinement(req.Settings, permissions, warnf)
	if err != nil {
		return Plugin{}, err
	}
	p.Args, p.Env, err = h.pinnedSettings(req)
	if err != nil {
		return Plugin{}, err
	}
	list := req.Agy.Families(req.Settings.Aliases, false)
	if list.Source == "built-in" && req.AgyErr == nil && !req.Agy.Offline {
		warnf("OpenClaw gets the built-in list of models, which may differ from your account's; run this again once agy is signed in: %s", list.Error)
	}
	p.Models = ListModels(list.Families, req.Settings.ContextLimit)
	return p, nil
}

// choosePermissions returns the mode of a flag, else that of the installed plugin,
// else the configured one. The plugin's flags outrank the config file, so they
// must not be laxer unasked. Nor must they be laxer than the provider that they replace.
func (h Host) choosePermissions(req Request) (string, error) {
	installed, err := h.Installed()
	if err != nil {
		return "", err
	}
	flag := req.Permissions
	if req.Settings.Origin("permissions").Source == settings.Flag {
		flag = cmp.Or(flag, req.Settings.Permissions)
	}
	mode := cmp.Or(flag, installed.Permissions, req.Settings.Permissions, "skip")
	if PermissionsMeaning(mode) == "" {
		return "", fmt.Errorf("--permissions: there is no mode %q; use skip, sandbox, settings or read-only", mode)
	}
	if flag != "" {
		return mode, nil
	}
	doc, err := h.parseConfig()
	if err != nil {
		return "", err
	}
	old, err := oldPermissions(doc)
	return stricter(mode, old), err
}

// ChooseSignIn returns the plugin's --sign-in: that of a flag, else that of the installed
// plugin, else that of a variable. With "", each turn goes by the wrapper's config.
func (h Host) ChooseSignIn(s *settings.Settings) (string, error) {
	installed, err := h.Installed()
	from := s.Origin("sign-in").Source
	switch {
	case from < settings.Variable || (from == settings.Variable && installed.SignIn != ""):
		return installed.SignIn, err
	case s.ChoosesSignIn():
		return s.SignIn, err
	}
	return "", err
}

// PermissionsMeaning says what a mode lets a chat do, or "" if there is no such mode.
func PermissionsMeaning(mode string) string {
	const unattended = "What they would ask you about is refused; OpenClaw's tools need the allow rule mcp(agy-wrap/*)."
	switch mode {
	case "skip":
		return "agy asks nobody. Whoever can message this OpenClaw, and any page or file\n" +
			"that the model reads, can have it run any command and read, change or delete any\n" +
			"file as your user. OpenClaw's tool policy, approvals and sandbox do not cover\n" +
			"agy's own tools. For less, give --permissions sandbox, settings or read-only."
	case "sandbox":
		return "agy's own settings decide, and its sandbox restricts commands but not edits.\n" + unattended
	case "settings":
		return "agy's own settings decide.\n" + unattended
	case "read-only":
		return "agy may read files and the web, but not write, run commands or call\nOpenClaw's tools. This needs agy " + agy.SettingsFlag.Since().String() + "."
	}
	return ""
}

// pinnedSettings returns the arguments and variables that lead a gateway to the
// agy and the config that setup sees. As a service it has another environment.
func (h Host) pinnedSettings(req Request) (args []string, env map[string]string, err error) {
	s := req.Settings
	env = map[string]string{}
	from := s.Origin("agy").Source
	if req.Agy.Path != "" && from != settings.File && from != settings.Profile {
		env["AGY_WRAP_AGY"] = req.Agy.Path
	}
	if s.File != "" && (h.env.Get("AGY_WRAP_CONFIG") != "" || h.env.Get("XDG_CONFIG_HOME") != "") {
		env["AGY_WRAP_CONFIG"], err = filepath.Abs(s.File)
		if err != nil {
			return nil, nil, err
		}
	}
	if s.Profile != "" {
		env["AGY_WRAP_PROFILE"] = s.Profile
	}
	if req.AppDataDir != "" {
		args = []string{"--app_data_dir", req.AppDataDir}
	}
	if req.GeminiDir == "" {
		return args, env, nil
	}
	dir, err := filepath.Abs(h.env.ExpandHome(req.GeminiDir))
	return append(args, "--gemini_dir", dir), env, err
}
