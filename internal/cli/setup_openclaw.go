package cli

import (
	"context"
	"fmt"
	"strings"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/live"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/setup/openclaw"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type setupOpenClawCmd struct {
	Permissions string     `placeholder:"MODE" help:"What agy may do in a turn: sender (what OpenClaw lets the sender do; the default), skip (anything), sandbox, settings or read-only. A later run keeps the choice."`
	Confine     *string    `placeholder:"MODE" help:"Have the kernel limit what agy can write, read and reach: read-only, workspace or off. A later run keeps the choice."`
	Writable    []string   `placeholder:"PATH" sep:"none" help:"One more file or folder that a confined agy can write. Repeatable."`
	Hide        []string   `placeholder:"PATH" sep:"none" help:"One more file or folder that a confined agy cannot read. Repeatable."`
	AllowHost   []string   `placeholder:"HOST" sep:"none" help:"One more host that a confined agy can reach. Repeatable."`
	Namespaces  *bool      `help:"=false confines with Landlock alone."`
	Way         signInFlag `embed:""`
	Live        *bool      `help:"Set nothing up unless agy passes the free check that reminders need. =false leaves that check to the first turn that needs it."`
	Remove      bool       `help:"Take the plugin out again."`
	jsonFlag
}

type setupOpenClawReport struct {
	Plugin string `json:"plugin"`
	*openclaw.Plan
	// These three are empty for a removal.
	Permissions string   `json:"permissions"`
	ExactTools  bool     `json:"exact_tools"`
	Models      []string `json:"models"`
	// SignIn is the plugin's --sign-in, and Advice is about signing in.
	SignIn string   `json:"sign_in,omitempty"`
	Advice []string `json:"advice,omitempty"`
	DryRun bool     `json:"dry_run"`
	openclaw.Confinement

	suggested string
}

func (c setupOpenClawCmd) Run(out console, in plan.Invocation, ch changer) error {
	// These are settings, and mean the same before the command.
	in = withFlag(withFlag(in, "sign-in", c.Way.SignIn), "confine", c.Confine)
	for _, path := range c.Writable {
		in = withFlag(in, "writable", &path)
	}
	for _, path := range c.Hide {
		in = withFlag(in, "hide", &path)
	}
	for _, host := range c.AllowHost {
		in = withFlag(in, "allow-host", &host)
	}
	if c.Namespaces != nil {
		in = withFlag(in, "namespaces", new(fmt.Sprint(*c.Namespaces)))
	}
	s, err := loadSettings(in)
	if err != nil && !c.Remove {
		return err
	}
	ch.settingsErr = err
	host, err := openclaw.Find(in.Env)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	report := setupOpenClawReport{Plugin: host.PluginDir, Models: []string{}, DryRun: ch.dryRun}
	if c.Remove {
		report.Plan, err = host.Remove()
	} else {
		report.Plan, err = c.install(out, in, s, host, &report)
	}
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	if err := ch.apply(report.Apply); err != nil {
		return fmt.Errorf("%w\nmend that and run this again, or edit %s yourself:%s", err, host.Config, editLines(report.Edits))
	}
	for _, note := range report.Notes {
		out.warn(note)
	}
	err = out.report(report, text.Harmless(report.changes(ch, c.Remove)+report.advice()))
	if err == nil && report.Method == openclaw.ByHand && !report.DryRun {
		return errReported
	}
	return err
}

func (c setupOpenClawCmd) install(out console, in plan.Invocation, s *settings.Settings, host openclaw.Host, report *setupOpenClawReport) (*openclaw.Plan, error) {
	signIn, err := host.ChooseSignIn(s)
	if err != nil {
		return nil, err
	}
	s, err = settingsWithSignIn(in, signIn)
	if err != nil {
		return nil, err
	}
	req := openclaw.Request{Settings: s, Self: in.Self, Permissions: c.Permissions, SignIn: signIn}
	req.GeminiDir, req.AppDataDir = in.Args.Get("gemini_dir"), in.Args.Get("app_data_dir")
	req.Agy, req.AgyErr = newProber(out, in, s)
	plugin, err := host.Choose(req, out.warnf)
	if err != nil {
		return nil, err
	}
	change, err := host.Install(plugin)
	if err != nil {
		return nil, err
	}
	if err := c.checkHooks(out, in, req, report.DryRun); err != nil {
		return nil, err
	}
	report.suggested = openclaw.Provider + "/" + plugin.Models.Suggested()
	report.Permissions = plugin.Permissions
	report.SignIn = signIn
	report.Advice = setup.SignInAdvice(hostSignIn(out, in, s), "run: agy-wrap setup openclaw --sign-in key")
	report.Confinement = plugin.Confinement
	report.ExactTools = policy.StandingOf(in.Env.StateDir(), req.Agy) != policy.Failed
	for _, model := range plugin.Models.Models {
		report.Models = append(report.Models, openclaw.Provider+"/"+model.ID)
	}
	return change, nil
}

// checkHooks runs the live check unless agy has had it. With a pass, a hook backs the rules
// of guests' turns too.
func (c setupOpenClawCmd) checkHooks(out console, in plan.Invocation, req openclaw.Request, dryRun bool) error {
	required, declined := c.Live != nil && *c.Live, c.Live != nil && !*c.Live
	hasAgy := req.AgyErr == nil
	if declined || (!hasAgy && !required) || policy.StandingOf(in.Env.StateDir(), req.Agy) == policy.Passed {
		return nil
	}
	err := req.AgyErr
	switch {
	case !hasAgy:
	case dryRun:
		out.note("would check offline that this agy obeys hooks")
	default:
		if view.IsTerminal(out.stderr) {
			out.note("checking offline that this agy obeys hooks")
		}
		err = live.Check{Self: in.Self, Env: in.Env, Agy: req.Agy}.Ensure(context.Background())
	}
	if err != nil && required {
		return exit.Code(1).Errorf("nothing is set up, because the live check did not pass: %w", err)
	}
	if err != nil {
		out.warnf("reminders, subagents' results and /btw may not arrive: %v", err)
	}
	return nil
}

func editLines(edits []openclaw.Edit) string {
	var b strings.Builder
	for _, e := range edits {
		b.WriteString("\n  " + e.String())
	}
	return b.String()
}

// changes says what setup did, or would do.
func (r setupOpenClawReport) changes(ch changer, removing bool) string {
	var lines []string
	switch {
	case r.Action == "add":
		lines = append(lines, ch.tense("wrote", "would write")+" the plugin to "+r.Plugin)
	case r.Action == "update":
		lines = append(lines, ch.tense("updated", "would update")+" the plugin in "+r.Plugin)
	case r.Action == "remove":
		lines = append(lines, ch.tense("removed", "would remove")+" the plugin from "+r.Plugin)
	case !removing:
		lines = append(lines, "the plugin in "+r.Plugin+" is up to date")
	}
	switch r.Method {
	case openclaw.Unchanged:
		lines = append(lines, r.Config+" needs no change")
	case openclaw.ByCommand:
		lines = append(lines, ch.tense("changed", "would change")+" "+r.Config+" with openclaw config patch:"+editLines(r.Edits))
	case openclaw.InPlace:
		lines = append(lines, ch.tense("edited", "would edit")+" "+r.Config+" in place:"+editLines(r.Edits))
	case openclaw.ByHand:
		lines = append(lines, "cannot edit "+r.Config+", because "+r.Why+"; unless you have done so already:"+editLines(r.Edits))
		if removing {
			lines = append(lines, "  then delete "+r.Plugin)
		}
	}
	if r.Backup != "" {
		lines = append(lines, ch.tense("the old config is ", "would copy the old config to ")+r.Backup)
	}
	return strings.Join(lines, "\n") + "\n"
}

// advice says what the plugin allows, and how to start using it.
func (r setupOpenClawReport) advice() string {
	if len(r.Models) == 0 {
		return ""
	}
	return fmt.Sprintf(`
Permissions: %s. %s

Sign-in: %s

Models: %s

To use agy:
  openclaw gateway restart
  openclaw models set %s    # or, in one chat: /model %s
`, r.Permissions, openclaw.PermissionsMeaning(r.Permissions)+r.ConfinementMeaning(), strings.Join(r.Advice, "\n"),
		strings.Join(r.Models, ", "), text.ShellQuote(r.suggested), r.suggested)
}
