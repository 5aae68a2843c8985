package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
	"agy-wrap/internal/text"
)

type setupPathCmd struct {
	Remove bool          `help:"Take the link away."`
	Format *setup.Format `enum:"sh,fish,powershell" placeholder:"NAME" help:"Write the PATH line for sh, fish or powershell; by default for your shell."`
	JSON   bool          `name:"json" help:"Print JSON."`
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
func (c setupPathCmd) change(a *app) (r setupPathReport, did string, err error) {
	if a.self == "" {
		return r, "", errors.New("the path of this binary cannot be found")
	}
	shim, err := setup.NewShim(a.env, a.self)
	if err != nil {
		return r, "", exit.Usage.Wrap(err)
	}
	r = setupPathReport{Path: shim.Path, Target: shim.Target, Dir: shim.Dir(), Action: "none", DryRun: a.dryRun}
	r.Line, err = chosenFormat(c.Format, setup.UserShell(a.env)).PathLine(r.Dir)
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
	return r, a.tense(did, would), a.apply(change)
}

func (c setupPathCmd) Run(a *app) error {
	r, did, err := c.change(a)
	if err != nil {
		return err
	}
	if !c.Remove {
		var way config.SignIn
		s, err := a.settingsWithSignIn("") // The link passes on no setting.
		if err == nil {
			way = a.hostSignIn(s)
		}
		r.Advice = setup.SignInAdvice(way, `set sign-in = "key" in the wrapper's config file.`)
	}
	switch {
	case c.JSON:
		return a.printJSON(r)
	case c.Remove:
		return a.printScript([]string{r.Path + " " + did + ".", "Take " + r.Dir + " out of PATH in your shell's profile."})
	}
	return a.printScript(slices.Concat(
		[]string{fmt.Sprintf("%s %s %s under the name agy.", r.Path, did, r.Target)},
		r.Advice,
		[]string{"Put this line last in your shell's profile, or wherever the host gets its PATH:"},
	), r.Line)
}

func chosenFormat(given *setup.Format, otherwise setup.Format) setup.Format {
	if given != nil {
		return *given
	}
	return otherwise
}

// printScript prints lines under comments, so that a shell can take it all.
func (a *app) printScript(comments []string, lines ...string) error {
	var script strings.Builder
	for _, comment := range comments {
		script.WriteString("# " + text.Line(comment) + "\n")
	}
	for _, line := range lines {
		script.WriteString(line + "\n")
	}
	_, err := fmt.Fprint(a.stdout, script.String())
	return err
}

// hostFlags are the flags of the commands that print a host's variables.
type hostFlags struct {
	Way    signInFlag    `embed:""`
	Format *setup.Format `enum:"sh,fish,powershell,dotenv" placeholder:"NAME" help:"Write the settings as sh, fish, powershell or dotenv."`
	JSON   bool          `name:"json" help:"Print JSON."`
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

func (c setupHermesCmd) Run(a *app) error {
	in, s, err := c.Flags.find(a, setup.Hermes)
	if err != nil {
		return err
	}
	// Neither agy's saved settings nor this shell's variables reach an agy under Hermes.
	var way config.SignIn
	if s.ChoosesSignIn() {
		way = a.hostSignIn(s)
	}
	variables, advice := setup.HermesSignIn(way, a.env)
	needs := hostNeeds{
		host: setup.Hermes, format: chosenFormat(c.Flags.Format, setup.Dotenv),
		variables: append(in.Hermes(s, a.env), variables...),
		advice:    append(setup.SignInAdvice(way, "run: agy-wrap setup hermes --sign-in key"), advice...),
		comments: []string{
			"Add these to Hermes's environment, for instance in ~/.hermes/.env, and restart it.",
			"Under ANTIGRAVITY_ENV_STRICT, list their names in ANTIGRAVITY_ENV_PASSTHROUGH too.",
			"Hermes moves HOME, so write paths in the wrapper's config file without ~.",
		},
	}
	if !s.StreamTurns {
		needs.comments = append(needs.comments,
			"Hermes judges its worker by CPU time, so stream-turns stays off: it gets models, MCP and permissions,",
			"but no checks, retries or budgets on that worker's turns. For those, set stream-turns = true in its profile.")
	}
	return c.Flags.print(a, in, s, needs)
}

type setupPiCmd struct {
	Flags hostFlags `embed:""`
}

func (c setupPiCmd) Run(a *app) error {
	in, s, err := c.Flags.find(a, setup.Pi)
	if err != nil {
		return err
	}
	needs := hostNeeds{
		host: setup.Pi, format: chosenFormat(c.Flags.Format, setup.UserShell(a.env)), linked: true,
		advice:   setup.SignInAdvice(a.hostSignIn(s), "run: agy-wrap setup pi --sign-in key"),
		comments: []string{"Add these last to your shell's profile, or wherever pi gets its environment."},
	}
	needs.variables, needs.own = in.Pi(s)
	if len(needs.own) > 0 && needs.format != setup.Dotenv {
		needs.comments = append(needs.comments, "The function gives its variables to pi alone. A service or script that starts pi must set them too.")
	}
	if in.SignIn != "" {
		needs.advice = append(needs.advice, "In a shell's profile, AGY_WRAP_SIGN_IN applies to your own runs of agy-wrap too.")
	}
	return c.Flags.print(a, in, s, needs)
}

// find returns the installation, and the settings under the host's own profile
// unless a flag or variable chooses another.
func (c hostFlags) find(a *app, host setup.Host) (in setup.Installation, s *settings.Settings, err error) {
	c.Way.addTo(a)
	s, err = a.settings()
	if err != nil {
		return in, nil, err
	}
	hasOwn := s.Origin("profile").Source < settings.Variable && slices.Contains(settings.ProfileNames(a.env), string(host))
	if hasOwn {
		s = settings.New()
		if err := s.Load(a.flags, a.env.With(setup.ProfileVariable, string(host))); err != nil {
			return in, nil, err
		}
	}
	in, err = setup.FindInstallation(s, a.env, a.self, a.warnf)
	if hasOwn {
		in.Profile = "" // Each host passes its own in its own way.
	}
	return in, s, err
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
func (n hostNeeds) link(a *app) (r *setupPathReport, comments, lines []string) {
	format := &n.format
	if n.format == setup.Dotenv {
		format = nil
	}
	link, did, err := setupPathCmd{Format: format}.change(a)
	if err != nil {
		a.warnf("versions of %s that start the name agy will bypass the wrapper: %v", n.host, err)
		return nil, nil, nil
	}
	comments = []string{fmt.Sprintf("Some versions of %s know only the name agy. %s %s the wrapper under that name.", n.host, link.Path, did)}
	if format == nil {
		return &link, append(comments, "Put its folder first on the host's PATH, which a .env file cannot do."), nil
	}
	return &link, comments, []string{link.Line}
}

func (c hostFlags) print(a *app, in setup.Installation, s *settings.Settings, needs hostNeeds) error {
	lines, err := needs.lines()
	if err != nil && !c.JSON {
		return exit.Usage.Wrap(err)
	}
	r := hostReport{Advice: needs.advice, Variables: map[string]string{}, ConfigCreated: s.File == "", DryRun: a.dryRun}
	all := slices.Concat(needs.variables, needs.own)
	for _, v := range all {
		r.Variables[v.Name] = v.Value
	}
	comments := needs.comments
	if s.Origin("profile").Source < settings.Variable {
		comments = append(comments, fmt.Sprintf("For settings of its own, add [profiles.%s] to the config file and run this again.", needs.host))
	}
	if r.ConfigCreated {
		if err := a.apply(func() error { return setup.CreateConfig(in.Config) }); err != nil {
			return fmt.Errorf("cannot create the config file that %s is to name: %w", settings.ConfigVariable, err)
		}
		comments = append(comments, a.tense("The config file was missing, so it was created with no settings in it.",
			"The config file is missing and must exist; without --dry-run it would be created."))
	}
	if needs.linked {
		link, about, pathLines := needs.link(a)
		r.Link, comments, lines = link, append(comments, about...), append(lines, pathLines...)
	}
	if err := a.apply(func() error { return needs.host.Record(a.env, all) }); err != nil {
		a.warnf("doctor will not know of this host: %v", err)
	}
	if conflict := needs.host.Conflict(s); conflict != "" {
		a.warnf("%s", conflict)
	}
	if c.JSON {
		return a.printJSON(r)
	}
	return a.printScript(append(comments, needs.advice...), lines...)
}
