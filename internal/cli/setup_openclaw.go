package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/doctor"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy"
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
	Live        *bool      `help:"Run the live check, which reminders and subagents need, now and after each update of agy. It spends two turns. =false ends the renewal."`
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
	// Renews says that the live check is run again by itself after agy updates.
	Renews bool `json:"renews,omitempty"`
	// SignIn is the plugin's --sign-in, and Advice is about signing in.
	SignIn string   `json:"sign_in,omitempty"`
	Advice []string `json:"advice,omitempty"`
	Notes  []string `json:"notes"`
	DryRun bool     `json:"dry_run"`
	openclaw.Confinement

	suggested string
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
	if c.Remove || (c.Live != nil && !*c.Live) {
		report.Renews = false
		if err := a.apply(func() error { return policy.ForbidRenewal(a.env.StateDir()) }); err != nil {
			return err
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
	change, err := host.Install(plugin)
	if err != nil {
		return nil, err
	}
	// The check costs turns, so it comes after all that can refuse the setup.
	if c.wantsLive(a, plugin.ExactTools, req.AgyErr) {
		if err := a.proveForOpenClaw(req); err != nil {
			return nil, exit.Code(1).Errorf("nothing is set up, because the live check did not pass: %w", err)
		}
		plugin.ExactTools = true
		change, err = host.Install(plugin)
	}
	report.Renews, _ = policy.Renewal(a.env.StateDir(), req.Agy)
	report.suggested = openclaw.Provider + "/" + plugin.Models.Suggested()
	report.Permissions = plugin.Permissions
	report.SignIn = signIn
	report.Advice = setup.SignInAdvice(a.hostSignIn(s), "run: agy-wrap setup openclaw --sign-in key")
	report.Confinement = plugin.Confinement
	report.ExactTools = plugin.ExactTools
	for _, model := range plugin.Models.Models {
		report.Models = append(report.Models, openclaw.Provider+"/"+model.ID)
	}
	return change, err
}

// wantsLive returns the value of --live. Without the flag, it asks a user at a terminal.
func (c setupOpenClawCmd) wantsLive(a *app, proven bool, agyErr error) bool {
	if c.Live != nil {
		return *c.Live
	}
	atTerminal := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
	if proven || agyErr != nil || a.dryRun || c.JSON || !atTerminal {
		return false
	}
	fmt.Fprintf(a.stderr, "Reminders, subagents' results and /btw need the live check, which spends %d turns of your quota.\n"+
		"Run it now, and by itself after each update of agy? [y/N] ", policy.LiveTurns)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // No answer is no.
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// proveForOpenClaw runs the live check unless agy has passed it, and allows its renewal.
func (a *app) proveForOpenClaw(req openclaw.Request) error {
	state := a.env.StateDir()
	exam := doctor.Exam{Env: a.env, Self: a.self, Args: a.args, Settings: req.Settings, Agy: req.Agy}
	exam.Note = func(message string) { a.say("note", message) }
	switch {
	case req.AgyErr != nil:
		return req.AgyErr
	case state == "":
		return errors.New("there is no folder to record it in; set HOME or XDG_STATE_HOME")
	case a.dryRun:
		exam.Note("would run the live check unless agy has passed it, and allow its renewal")
		return nil
	case !policy.Proven(state, req.Agy):
		if err := exam.Prove(context.Background()); err != nil {
			return err
		}
	}
	return policy.AllowRenewal(state, req.Agy)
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
	caps := "off, so reminders, subagents' results and /btw do not arrive.\nThey need the live check, which spends two turns: agy-wrap setup openclaw --live"
	switch {
	case r.ExactTools && r.Renews:
		caps = "on. After agy updates itself, the live check runs again by itself, once."
	case r.ExactTools:
		caps = "on, until agy updates itself; reminders and subagents' results then stop.\nTo have the live check renewed by itself: agy-wrap setup openclaw --live"
	}
	model := r.suggested
	return fmt.Sprintf(`
Permissions: %s. %s

Sign-in: %s

Exact tool caps: %s

Models: %s

To use agy:
  openclaw gateway restart
  openclaw models set %s    # or, in one chat: /model %s
`, r.Permissions, openclaw.PermissionsMeaning(r.Permissions)+r.ConfinementMeaning(), strings.Join(r.Advice, "\n"),
		caps, strings.Join(r.Models, ", "), text.ShellQuote(model), model)
}
