package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupPathCmd struct {
	Remove bool          `help:"Take the link away."`
	Format *setup.Format `enum:"sh,fish,powershell" placeholder:"NAME" help:"Write the PATH line for sh, fish or powershell; by default for your shell."`
	jsonFlag
}

type setupPathReport struct {
	Path   string `json:"path"`
	Target string `json:"target"`
	Dir    string `json:"dir"`
	// Action is add, update, remove or none.
	Action string `json:"action"`
	Line   string `json:"line"`
	// Advice is about signing in.
	Advice []string `json:"advice,omitempty"`
	DryRun bool     `json:"dry_run"`
}

// change makes or removes the link. did says so, after the link's path.
func (c setupPathCmd) change(env environ.Env, self string, ch changer) (r setupPathReport, did string, err error) {
	shim, err := setup.NewShim(env, self)
	if err != nil {
		return r, "", exit.Usage.Wrap(err)
	}
	r = setupPathReport{Path: shim.Path, Target: shim.Target, Dir: shim.Dir(), Action: "none", DryRun: ch.dryRun}
	r.Line, err = cmp.Or(c.Format, new(setup.UserShell(env))).PathLine(r.Dir)
	if err != nil && !c.Remove {
		return r, "", exit.Usage.Wrap(err)
	}
	state, err := shim.Own()
	if err != nil {
		return r, "", err
	}
	change, did, would := shim.Install, "is already", "is already"
	switch {
	case c.Remove && state == setup.Absent:
		change, did, would = shim.Remove, "is not there", "is not there"
	case c.Remove:
		change, r.Action, did, would = shim.Remove, "remove", "is removed", "would be removed"
	case state == setup.Absent:
		r.Action, did, would = "add", "is now", "would be"
	case state == setup.Outdated:
		r.Action, did, would = "update", "is now", "would be"
	}
	return r, ch.tense(did, would), ch.apply(change)
}

func (c setupPathCmd) Run(out console, in plan.Invocation, ch changer) error {
	r, did, err := c.change(in.Env, in.Self, ch)
	if err != nil {
		return err
	}
	if c.Remove {
		return out.report(r, script([]string{r.Path + " " + did + ".", "Take " + r.Dir + " out of PATH in your shell's profile."}))
	}
	var way config.SignIn
	if s, err := settingsWithSignIn(in, ""); err == nil { // The link passes on no setting.
		way = hostSignIn(out, in, s)
	}
	r.Advice = setup.SignInAdvice(way, `set sign-in = "key" in the wrapper's config file.`)
	return out.report(r, script(slices.Concat(
		[]string{fmt.Sprintf("%s %s %s under the name agy.", r.Path, did, r.Target)},
		r.Advice,
		[]string{"Put this line last in your shell's profile, or wherever the host gets its PATH:"},
	), r.Line))
}

// script puts lines under comments, so that a shell can take it all.
func script(comments []string, lines ...string) string {
	var b strings.Builder
	for _, comment := range comments {
		b.WriteString("# " + text.Line(comment) + "\n")
	}
	for _, line := range lines {
		b.WriteString(line + "\n")
	}
	return b.String()
}

// hostFlags are the flags of the commands that print a host's variables.
type hostFlags struct {
	Way    signInFlag    `embed:""`
	Format *setup.Format `enum:"sh,fish,powershell,dotenv" placeholder:"NAME" help:"Write the settings as sh, fish, powershell or dotenv."`
	jsonFlag
}

type hostReport struct {
	Variables map[string]string `json:"variables"`
	// Link is what setup pi did of setup path.
	Link *setupPathReport `json:"link,omitempty"`
	// ConfigCreated is whether the config file was made, or in a dry run would be.
	ConfigCreated bool `json:"config_created"`
	// Advice is about signing in.
	Advice []string `json:"advice"`
	DryRun bool     `json:"dry_run"`
}

type setupHermesCmd struct {
	Flags hostFlags `embed:""`
}

func (c setupHermesCmd) Run(out console, in plan.Invocation, ch changer) error {
	in = withFlag(in, "sign-in", c.Flags.Way.SignIn)
	installed, s, err := findForHost(out, in, setup.Hermes)
	if err != nil {
		return err
	}
	// Neither agy's saved settings nor this shell's variables reach an agy under Hermes.
	var way config.SignIn
	if s.ChoosesSignIn() {
		way = hostSignIn(out, in, s)
	}
	variables, advice := setup.HermesSignIn(installed.Hermes(s, in.Env), way, in.Env)
	needs := hostNeeds{
		host: setup.Hermes, format: *cmp.Or(c.Flags.Format, new(setup.Dotenv)),
		variables: variables,
		advice:    append(setup.SignInAdvice(way, "run: agy-wrap setup hermes --sign-in key"), advice...),
		comments: []string{
			"Add these to Hermes's environment, for instance in ~/.hermes/.env, and restart it.",
			"Under ANTIGRAVITY_ENV_STRICT, ANTIGRAVITY_ENV_PASSTHROUGH must list their names.",
			"Hermes moves HOME, so write paths in the wrapper's config file without ~.",
		},
	}
	if !settings.StreamTurns.In(s) {
		needs.comments = append(needs.comments,
			"Hermes judges its worker by CPU time, so stream-turns stays off: it gets models, MCP and permissions,",
			"but no checks, retries or budgets on that worker's turns. For those, set stream-turns = true in its profile.")
	}
	return needs.setUp(out, in, ch, s, installed.Config)
}

type setupPiCmd struct {
	Flags hostFlags `embed:""`
}

func (c setupPiCmd) Run(out console, in plan.Invocation, ch changer) error {
	in = withFlag(in, "sign-in", c.Flags.Way.SignIn)
	installed, s, err := findForHost(out, in, setup.Pi)
	if err != nil {
		return err
	}
	needs := hostNeeds{
		host: setup.Pi, format: *cmp.Or(c.Flags.Format, new(setup.UserShell(in.Env))), linked: true,
		advice:   setup.SignInAdvice(hostSignIn(out, in, s), "run: agy-wrap setup pi --sign-in key"),
		comments: []string{"Add these last to your shell's profile, or wherever pi gets its environment."},
	}
	needs.variables, needs.own = installed.Pi(s)
	if len(needs.own) > 0 && needs.format != setup.Dotenv {
		needs.comments = append(needs.comments, "The function gives its variables to pi alone. A service or script that starts pi must set them too.")
	}
	if installed.SignIn != "" {
		needs.advice = append(needs.advice, "In a shell's profile, AGY_WRAP_SIGN_IN applies to your own runs of agy-wrap too.")
	}
	return needs.setUp(out, in, ch, s, installed.Config)
}

// findForHost returns the installation, and the settings under the host's own profile
// unless a flag or variable chooses another.
func findForHost(out console, in plan.Invocation, host setup.Host) (installed setup.Installation, s *settings.Settings, err error) {
	s, err = loadSettings(in)
	hasOwn := err == nil && settings.ProfileName.Origin(s).Source < settings.Variable && slices.Contains(settings.ProfileNames(in.Env), string(host))
	if hasOwn {
		s = settings.New()
		err = s.Load(in.Flags, in.Env.With(setup.ProfileVariable, string(host)))
	}
	if err != nil {
		return installed, nil, err
	}
	installed, err = setup.FindInstallation(s, in.Env, in.Self, out.warnf)
	if hasOwn {
		installed.Profile = "" // Each host passes its own in its own way.
	}
	return installed, s, err
}

// hostNeeds are what a host is to be given.
type hostNeeds struct {
	host   setup.Host
	format setup.Format
	// own are the variables that nothing but the host may get.
	variables, own []setup.Variable
	// linked says that the host may start the name agy, whatever the variables say.
	linked bool
	// advice is about signing in.
	comments, advice []string
}

// lines returns those that set the variables.
func (n hostNeeds) lines() (lines []string, err error) {
	for _, v := range n.variables {
		line, err := n.format.Set(v)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	if len(n.own) == 0 {
		return lines, nil
	}
	line, err := n.format.SetFor(string(n.host), n.own)
	return append(lines, line), err
}

// link does what setup path does. Its failure costs a warning, since the variables
// are enough for some versions of the host.
func (n hostNeeds) link(out console, in plan.Invocation, ch changer) (r *setupPathReport, comments, lines []string) {
	format := &n.format
	if n.format == setup.Dotenv {
		format = nil
	}
	link, did, err := setupPathCmd{Format: format}.change(in.Env, in.Self, ch)
	if err != nil {
		out.warnf("versions of %s that start the name agy will bypass the wrapper: %v", n.host, err)
		return nil, nil, nil
	}
	comments = []string{fmt.Sprintf("Some versions of %s know only the name agy. %s %s the wrapper under that name.", n.host, link.Path, did)}
	if format == nil {
		return &link, append(comments, "Put its folder first on the host's PATH, which a .env file cannot do."), nil
	}
	return &link, comments, []string{link.Line}
}

// setUp creates what the host needs, and prints its variables.
func (n hostNeeds) setUp(out console, in plan.Invocation, ch changer, s *settings.Settings, configFile string) error {
	lines, err := n.lines()
	if err != nil && !out.json {
		return exit.Usage.Wrap(err)
	}
	r := hostReport{Advice: n.advice, Variables: map[string]string{}, ConfigCreated: s.File == "", DryRun: ch.dryRun}
	all := slices.Concat(n.variables, n.own)
	for _, v := range all {
		r.Variables[v.Name] = v.Value
	}
	comments := n.comments
	if settings.ProfileName.Origin(s).Source < settings.Variable {
		comments = append(comments, fmt.Sprintf("For settings of its own, add [profiles.%s] to the config file and run this again.", n.host))
	}
	if r.ConfigCreated {
		if err := ch.apply(func() error { return setup.CreateConfig(configFile) }); err != nil {
			return fmt.Errorf("cannot create the config file that %s is to name: %w", settings.ConfigVariable, err)
		}
		comments = append(comments, ch.tense("The config file was missing, so it was created with no settings in it.",
			"The config file is missing and must exist; without --dry-run it would be created."))
	}
	if n.linked {
		link, about, pathLines := n.link(out, in, ch)
		r.Link, comments, lines = link, append(comments, about...), append(lines, pathLines...)
	}
	if err := ch.apply(func() error { return n.host.Record(in.Env, all) }); err != nil {
		out.warnf("doctor will not know of this host: %v", err)
	}
	return out.report(r, script(append(comments, n.advice...), lines...))
}
