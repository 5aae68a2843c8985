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

func (c setupPathCmd) Run(a *app) error {
	if a.self == "" {
		return errors.New("the path of this binary cannot be found")
	}
	shim, err := setup.NewShim(a.env, a.self)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	r := setupPathReport{Path: shim.Path, Target: shim.Target, Dir: shim.Dir(), Action: "none", DryRun: a.dryRun}
	r.Line, err = chosenFormat(c.Format, setup.UserShell(a.env)).PathLine(r.Dir)
	if err != nil && !c.Remove {
		return exit.Usage.Wrap(err)
	}
	state, err := shim.Own()
	if err != nil {
		return err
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
	if err := a.apply(change); err != nil {
		return err
	}
	did = a.tense(did, would)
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
	needs := func(in setup.Installation, s *settings.Settings) ([]setup.Variable, []string) {
		// Neither agy's saved settings nor this shell's variables reach an agy under Hermes.
		var way config.SignIn
		if s.ChoosesSignIn() {
			way = a.hostSignIn(s)
		}
		variables, advice := setup.HermesSignIn(way, a.env)
		return append(in.Hermes(a.env), variables...), append(setup.SignInAdvice(way, "run: agy-wrap setup hermes --sign-in key"), advice...)
	}
	return c.Flags.print(a, setup.Dotenv, needs,
		"Add these to Hermes's environment, for instance in ~/.hermes/.env, and restart it.",
		"Under ANTIGRAVITY_ENV_STRICT, list their names in ANTIGRAVITY_ENV_PASSTHROUGH too.",
		"Hermes moves HOME, so write paths in the wrapper's config file without ~.")
}

type setupPiCmd struct {
	Flags hostFlags `embed:""`
}

func (c setupPiCmd) Run(a *app) error {
	needs := func(in setup.Installation, s *settings.Settings) ([]setup.Variable, []string) {
		advice := setup.SignInAdvice(a.hostSignIn(s), "run: agy-wrap setup pi --sign-in key")
		if in.SignIn != "" {
			advice = append(advice, "In a shell's profile, AGY_WRAP_SIGN_IN applies to your own runs of agy-wrap too.")
		}
		return in.Pi(), advice
	}
	return c.Flags.print(a, setup.UserShell(a.env), needs,
		"Add these to your shell's profile, or wherever pi gets its environment.")
}

// hostNeeds returns a host's variables, and the advice on signing in.
type hostNeeds func(setup.Installation, *settings.Settings) ([]setup.Variable, []string)

func (c hostFlags) print(a *app, format setup.Format, needs hostNeeds, comments ...string) error {
	c.Way.addTo(a)
	s, err := a.settings()
	if err != nil {
		return err
	}
	in, err := setup.FindInstallation(s, a.env, a.self, a.warnf)
	if err != nil {
		return err
	}
	variables, advice := needs(in, s)
	r := hostReport{Advice: advice, Variables: map[string]string{}, ConfigCreated: s.File == "", DryRun: a.dryRun}
	var lines []string
	for _, v := range variables {
		line, err := chosenFormat(c.Format, format).Set(v)
		if err != nil && !c.JSON {
			return exit.Usage.Wrap(err)
		}
		r.Variables[v.Name], lines = v.Value, append(lines, line)
	}
	if r.ConfigCreated {
		if err := a.apply(func() error { return setup.CreateConfig(in.Config) }); err != nil {
			return fmt.Errorf("cannot create the config file that %s is to name: %w", settings.ConfigVariable, err)
		}
		comments = append(comments, a.tense("The config file was missing, so it was created with no settings in it.",
			"The config file is missing and must exist; without --dry-run it would be created."))
	}
	if c.JSON {
		return a.printJSON(r)
	}
	return a.printScript(append(comments, advice...), lines...)
}
