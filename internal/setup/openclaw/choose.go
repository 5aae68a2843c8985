package openclaw

import (
	"cmp"
	"fmt"
	"path/filepath"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/settings"
)

// BySender is the default of setup's --permissions: each turn may do what its sender may.
const BySender = "sender"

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
	installed, err := h.Installed()
	if err != nil {
		return Plugin{}, err
	}
	keptPermissions, keptEnv := installed.chosen()
	permissions, err := h.choosePermissions(req, keptPermissions)
	if err != nil {
		return Plugin{}, err
	}
	if req.AgyErr != nil {
		warnf("turns will fail until agy is found: %v", req.AgyErr)
	}
	p := Plugin{Command: req.Self, Permissions: permissions, SignIn: req.SignIn, EnvMode: chooseEnv(req.Settings, keptEnv)}
	if installed.trustsEveryone() && permissions != "skip" {
		warnf("the plugin gave every sender the same tools; it now has the permissions %s and the env %s, and a guest gets no commands. "+
			"The way back is --permissions skip --env google", permissions, p.EnvMode)
	}
	p.Confinement, err = chooseConfinement(installed.Confinement, req.Settings, permissions)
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
	p.Models = ListModels(list.Families, settings.ContextLimit.In(req.Settings))
	p.Names = otherNames(list.Families, req.Settings.Aliases)
	return p, nil
}

// chooseEnv returns the env of a flag, else the strictest that is set, or secrets.
func chooseEnv(s *settings.Settings, kept string) string {
	kept = cmp.Or(kept, "secrets")
	if settings.Env.Origin(s).Source == settings.Flag || !settings.Env.AsStrict(kept, settings.Env.In(s)) {
		return settings.Env.In(s)
	}
	return kept
}

// choosePermissions returns the mode of a flag, else the kept one, else the configured one.
// Unasked, it is no laxer than a variable, which no turn sees, or the provider that it replaces.
func (h Host) choosePermissions(req Request, kept string) (string, error) {
	flag := req.Permissions
	if settings.Permissions.Origin(req.Settings).Source == settings.Flag {
		flag = cmp.Or(flag, settings.Permissions.In(req.Settings))
	}
	mode := cmp.Or(flag, kept, stricter(BySender, settings.Permissions.In(req.Settings)))
	if PermissionsMeaning(mode) == "" {
		return "", fmt.Errorf("--permissions: there is no mode %q; use sender, skip, sandbox, settings or read-only", mode)
	}
	if flag != "" {
		return mode, nil
	}
	if settings.Permissions.Origin(req.Settings).Source == settings.Variable {
		mode = stricter(mode, settings.Permissions.In(req.Settings))
	}
	_, doc, err := h.parseConfig()
	if err != nil {
		return "", err
	}
	old, err := oldPermissions(doc)
	return stricter(mode, old), err
}

// stricter returns the mode that permits less; b may be "". [BySender], which the setting
// permissions does not have, permits less than skip and more than any other.
func stricter(a, b string) string {
	if !settings.Permissions.AsStrict(a, b) || (a == "skip" && b == BySender) {
		return b
	}
	return a
}

// ChooseSignIn returns the plugin's --sign-in: that of a flag, else that of the installed
// plugin, else that of a variable. With "", each turn goes by the wrapper's config.
func (h Host) ChooseSignIn(s *settings.Settings) (string, error) {
	installed, err := h.Installed()
	from := settings.SignIn.Origin(s).Source
	switch {
	case from < settings.Variable || (from == settings.Variable && installed.SignIn != ""):
		return installed.SignIn, err
	case s.ChoosesSignIn():
		return settings.SignIn.In(s), err
	}
	return "", err
}

// PermissionsMeaning says what a mode lets a chat do, or "" if there is no such mode.
func PermissionsMeaning(mode string) string {
	const unattended = "What they would ask you about is refused; OpenClaw's tools need the allow rule mcp(agy-wrap/*)."
	switch mode {
	case BySender:
		return "agy runs commands and writes files only in an owner's turn, and only where\n" +
			"OpenClaw's policy allows that. Other turns have OpenClaw's tools, and read only the workspace."
	case "skip":
		return "agy asks nobody. Whoever can message this OpenClaw, and any page or file\n" +
			"that the model reads, can have it run any command and read, change or delete any\n" +
			"file as your user. OpenClaw's tool policy, approvals and sandbox do not cover\n" +
			"agy's own tools. For less, give --permissions sender, sandbox, settings or read-only."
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
	from := settings.Agy.Origin(s).Source
	if req.Agy.Path != "" && from != settings.File && from != settings.Profile {
		env["AGY_WRAP_AGY"] = req.Agy.Path
	}
	if s.File != "" && (h.env.Get("AGY_WRAP_CONFIG") != "" || h.env.Get("XDG_CONFIG_HOME") != "") {
		env["AGY_WRAP_CONFIG"], err = filepath.Abs(s.File)
		if err != nil {
			return nil, nil, err
		}
	}
	if settings.ProfileName.In(s) != "" {
		env["AGY_WRAP_PROFILE"] = settings.ProfileName.In(s)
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
