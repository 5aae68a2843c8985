package cli

import (
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/setup/openclaw"
	"agy-wrap/internal/text"
)

type setupOpenClawCmd struct {
	Permissions string     `placeholder:"MODE" help:"What agy may do in a turn: skip (anything; the default), sandbox, settings or read-only. A later run keeps the choice."`
	Confine     *string    `placeholder:"MODE" help:"Have the kernel limit where agy can write: read-only, workspace or off. A later run keeps the choice."`
	Writable    []string   `placeholder:"PATH" sep:"none" help:"One more file or folder that a confined agy can write. Repeatable."`
	Way         signInFlag `embed:""`
	Remove      bool       `help:"Take the plugin out again."`
	JSON        bool       `name:"json" help:"Print JSON."`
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
	// SignIn is the plugin's --sign-in, and Advice is about signing in.
	SignIn string   `json:"sign_in,omitempty"`
	Advice []string `json:"advice,omitempty"`
	Notes  []string `json:"notes"`
	DryRun bool     `json:"dry_run"`
	openclaw.Confinement
}

func (c setupOpenClawCmd) Run(a *app) error {
	// These three are settings, and mean the same before the command.
	c.Way.addTo(a)
	if c.Confine != nil {
		a.flags = append(a.flags, agy.Flag{Name: "confine", Value: *c.Confine})
	}
	for _, path := range c.Writable {
		a.flags = append(a.flags, agy.Flag{Name: "writable", Value: path})
	}
	s, err := a.settings()
	if err != nil && !c.Remove {
		return err
	}
	host, err := openclaw.Find(a.env)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	report := setupOpenClawReport{Plugin: host.PluginDir, Config: host.Config, Models: []string{}, DryRun: a.dryRun}
	var change *openclaw.Change
	if c.Remove {
		change, err = host.Remove()
	} else {
		change, err = c.install(a, s, host, &report)
	}
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	if err := a.apply(change.Apply); err != nil {
		return fmt.Errorf("%w\nmend that and run this again, or edit %s yourself:%s", err, host.Config, editLines(change.Edits))
	}
	report.Action, report.Method, report.Backup = change.Plugin, change.Method, change.Backup
	report.Edits, report.Notes = append([]openclaw.Edit{}, change.Edits...), append([]string{}, change.Notes...)
	for _, note := range report.Notes {
		a.warnf("%s", note)
	}
	if c.JSON {
		err = a.printJSON(report)
	} else {
		_, err = fmt.Fprint(a.stdout, text.Harmless(report.changes(a, change.Why, c.Remove)+report.advice()))
	}
	if err == nil && change.Method == openclaw.ByHand && !report.DryRun {
		return exitStatus(1)
	}
	return err
}

func (c setupOpenClawCmd) install(a *app, s *settings.Settings, host openclaw.Host, report *setupOpenClawReport) (*openclaw.Change, error) {
	signIn, err := host.ChooseSignIn(s)
	if err != nil {
		return nil, err
	}
	s, err = a.settingsWithSignIn(signIn)
	if err != nil {
		return nil, err
	}
	req := openclaw.Request{Settings: s, Self: a.self, Permissions: c.Permissions, SignIn: signIn}
	req.GeminiDir, req.AppDataDir = a.args.Get("gemini_dir"), a.args.Get("app_data_dir")
	req.Agy, req.AgyErr = a.prober(s)
	plugin, err := host.Choose(req, a.warnf)
	if err != nil {
		return nil, err
	}
	report.Permissions = plugin.Permissions
	report.SignIn = signIn
	report.Advice = setup.SignInAdvice(a.hostSignIn(s), "run: agy-wrap setup openclaw --sign-in key")
	report.Confinement = plugin.Confinement
	report.ExactTools = plugin.ExactTools
	for _, model := range plugin.Models {
		report.Models = append(report.Models, openclaw.Provider+"/"+model.ID)
	}
	return host.Install(plugin)
}

func editLines(edits []openclaw.Edit) string {
	var b strings.Builder
	for _, e := range edits {
		b.WriteString("\n  " + e.String())
	}
	return b.String()
}

// changes says what setup did, or would do.
func (r setupOpenClawReport) changes(a *app, why string, removing bool) string {
	var lines []string
	switch {
	case r.Action == "add":
		lines = append(lines, a.tense("wrote", "would write")+" the plugin to "+r.Plugin)
	case r.Action == "update":
		lines = append(lines, a.tense("updated", "would update")+" the plugin in "+r.Plugin)
	case r.Action == "remove":
		lines = append(lines, a.tense("removed", "would remove")+" the plugin from "+r.Plugin)
	case !removing:
		lines = append(lines, "the plugin in "+r.Plugin+" is up to date")
	}
	switch r.Method {
	case openclaw.Unchanged:
		lines = append(lines, r.Config+" needs no change")
	case openclaw.ByCommand:
		lines = append(lines, a.tense("changed", "would change")+" "+r.Config+" with openclaw config patch:"+editLines(r.Edits))
	case openclaw.InPlace:
		lines = append(lines, a.tense("edited", "would edit")+" "+r.Config+" in place:"+editLines(r.Edits))
	case openclaw.ByHand:
		lines = append(lines, "cannot edit "+r.Config+", because "+why+"; unless you have done so already:"+editLines(r.Edits))
		if removing {
			lines = append(lines, "  then delete "+r.Plugin)
		}
	}
	if r.Backup != "" {
		lines = append(lines, a.tense("the old config is ", "would copy the old config to ")+r.Backup)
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

Sign-in: %s

Exact tool caps: %s

Models: %s

Your default model is as it was. To use agy:
  openclaw gateway restart
  openclaw models set %s    # or, in one chat: /model %s
`, r.Permissions, openclaw.PermissionsMeaning(r.Permissions)+r.ConfinementMeaning(), strings.Join(r.Advice, "\n"),
		caps, strings.Join(r.Models, ", "), text.ShellQuote(model), model)
}
