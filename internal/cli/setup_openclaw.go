package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup/openclaw"
	"agy-wrap/internal/text"
)

type setupOpenClawCmd struct {
	Permissions string `placeholder:"MODE" help:"What agy may do in a turn: skip (anything; the default), sandbox, settings or read-only. A later run keeps the choice."`
	Remove      bool   `help:"Take the plugin out again."`
	DryRun      bool   `help:"Say what would change, and change nothing."`
	JSON        bool   `name:"json" help:"Print JSON."`
}

type setupOpenClawReport struct {
	Plugin string `json:"plugin"`
	// Action is what happens to the plugin's folder: add, update, remove or none.
	Action string          `json:"action"`
	Config string          `json:"config"`
	Method openclaw.Method `json:"method"`
	Edits  []openclaw.Edit `json:"edits"`
	Backup string          `json:"backup"`
	// These three are empty for a removal.
	Permissions string   `json:"permissions"`
	ExactTools  bool     `json:"exact_tools"`
	Models      []string `json:"models"`
	Notes       []string `json:"notes"`
	DryRun      bool     `json:"dry_run"`
}

// permissionsMeaning says what a mode lets a chat do, or "" if there is no such mode.
func permissionsMeaning(mode string) string {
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

func (c setupOpenClawCmd) Run(a *app) error {
	s, err := a.settings()
	if err != nil && !c.Remove {
		return err
	}
	host, err := openclaw.Find(a.env)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	// The wrapper's own --dry-run may stand before the command.
	report := setupOpenClawReport{Plugin: host.PluginDir, Config: host.Config, Models: []string{}, DryRun: c.DryRun || s.DryRun != "off"}
	var change *openclaw.Change
	if c.Remove {
		change, err = host.Remove()
	} else {
		change, err = c.install(a, s, host, &report)
	}
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	if !report.DryRun {
		if err := change.Apply(); err != nil {
			return fmt.Errorf("%w\nmend that and run this again, or edit %s yourself:%s", err, host.Config, editLines(change.Edits))
		}
	}
	report.Action, report.Method, report.Backup = change.Plugin, change.Method, change.Backup
	report.Edits, report.Notes = append([]openclaw.Edit{}, change.Edits...), append([]string{}, change.Notes...)
	for _, note := range report.Notes {
		a.warnf("%s", note)
	}
	if c.JSON {
		err = a.printJSON(report)
	} else {
		_, err = fmt.Fprint(a.stdout, text.Harmless(report.changes(change.Why, c.Remove)+report.advice()))
	}
	if err == nil && change.Method == openclaw.ByHand && !report.DryRun {
		return exitStatus(1)
	}
	return err
}

func (c setupOpenClawCmd) install(a *app, s *settings.Settings, host openclaw.Host, report *setupOpenClawReport) (*openclaw.Change, error) {
	if a.self == "" {
		return nil, errors.New("the path of this binary cannot be found")
	}
	installed, err := host.Installed()
	if err != nil {
		return nil, err
	}
	if s.Origin("permissions").Source == settings.Flag {
		c.Permissions = cmp.Or(c.Permissions, s.Permissions)
	}
	// The plugin's flags outrank the config file, so they must not be laxer unasked.
	p := openclaw.Plugin{Command: a.self, Permissions: cmp.Or(c.Permissions, installed.Permissions, s.Permissions, "skip"), EnvMode: "google"}
	if s.Env != "inherit" {
		p.EnvMode = s.Env
	}
	if permissionsMeaning(p.Permissions) == "" {
		return nil, fmt.Errorf("--permissions: there is no mode %q; use skip, sandbox, settings or read-only", p.Permissions)
	}
	if report.DryRun {
		s.DryRun = "text" // Probes then read their cache, and run nothing.
	}
	prober, err := a.prober(s)
	if err != nil {
		a.warnf("turns will fail until agy is found: %v", err)
	}
	p.ExactTools = policy.Proven(a.env.StateDir(), prober)
	if p.Args, p.Env, err = a.pinnedSettings(s, prober.Path); err != nil {
		return nil, err
	}
	list := a.families(s, false)
	if list.Source == "built-in" && prober.Path != "" && !report.DryRun {
		a.warnf("OpenClaw gets the built-in list of models, which may differ from your account's; run this again once agy is signed in: %s", list.Error)
	}
	for _, f := range list.Families {
		p.Models = append(p.Models, openclaw.Model{ID: f.ID, Name: cmp.Or(f.Label, f.ID), Thinks: len(f.Levels) > 0, Images: f.Images != nil && *f.Images})
		report.Models = append(report.Models, openclaw.Provider+"/"+f.ID)
	}
	report.Permissions, report.ExactTools = p.Permissions, p.ExactTools
	return host.Install(p)
}

// pinnedSettings returns the arguments and variables that lead a gateway to the
// agy and the config that setup sees. As a service it has another environment.
func (a *app) pinnedSettings(s *settings.Settings, agy string) (args []string, env map[string]string, err error) {
	env = map[string]string{}
	if from := s.Origin("agy").Source; agy != "" && from != settings.File && from != settings.Profile {
		env["AGY_WRAP_AGY"] = agy
	}
	if s.File != "" && (a.env.Get("AGY_WRAP_CONFIG") != "" || a.env.Get("XDG_CONFIG_HOME") != "") {
		if env["AGY_WRAP_CONFIG"], err = filepath.Abs(s.File); err != nil {
			return nil, nil, err
		}
	}
	if s.Profile != "" {
		env["AGY_WRAP_PROFILE"] = s.Profile
	}
	if dir := a.args.Get("gemini_dir"); dir != "" {
		dir, err = filepath.Abs(a.env.ExpandHome(dir))
		args = []string{"--gemini_dir", dir}
	}
	return args, env, err
}

func editLines(edits []openclaw.Edit) string {
	var b strings.Builder
	for _, e := range edits {
		b.WriteString("\n  " + e.String())
	}
	return b.String()
}

// changes says what setup did, or would do.
func (r setupOpenClawReport) changes(why string, removing bool) string {
	verb := func(did, do string) string {
		if r.DryRun {
			return "would " + do
		}
		return did
	}
	var lines []string
	switch {
	case r.Action == "add":
		lines = append(lines, verb("wrote", "write")+" the plugin to "+r.Plugin)
	case r.Action == "update":
		lines = append(lines, verb("updated", "update")+" the plugin in "+r.Plugin)
	case r.Action == "remove":
		lines = append(lines, verb("removed", "remove")+" the plugin from "+r.Plugin)
	case !removing:
		lines = append(lines, "the plugin in "+r.Plugin+" is up to date")
	}
	switch r.Method {
	case openclaw.Unchanged:
		lines = append(lines, r.Config+" needs no change")
	case openclaw.ByCommand:
		lines = append(lines, verb("changed", "change")+" "+r.Config+" with openclaw config patch:"+editLines(r.Edits))
	case openclaw.InPlace:
		lines = append(lines, verb("edited", "edit")+" "+r.Config+" in place:"+editLines(r.Edits))
	case openclaw.ByHand:
		lines = append(lines, "cannot edit "+r.Config+", because "+why+"; unless you have done so already:"+editLines(r.Edits))
		if removing {
			lines = append(lines, "  then delete "+r.Plugin)
		}
	}
	if r.Backup != "" {
		lines = append(lines, "the old config is "+r.Backup)
	}
	return strings.Join(lines, "\n") + "\n"
}

// advice says what the plugin allows, and how to start using it.
func (r setupOpenClawReport) advice() string {
	if len(r.Models) == 0 {
		return ""
	}
	caps := "off, so OpenClaw refuses a run that has one (a job with toolsAllow).\nTo turn them on, run agy-wrap doctor --live, then this again."
	if r.ExactTools {
		caps = "on. After agy updates itself, run agy-wrap doctor --live again."
	}
	model := r.Models[max(0, slices.IndexFunc(r.Models, func(m string) bool { return strings.HasSuffix(m, "-pro") }))]
	return fmt.Sprintf(`
Permissions: %s. %s

Exact tool caps: %s

Models: %s

Your default model is as it was. To use agy:
  openclaw gateway restart
  openclaw models set %s    # or, in one chat: /model %s
`, r.Permissions, permissionsMeaning(r.Permissions), caps, strings.Join(r.Models, ", "), text.ShellQuote(model), model)
}
