package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/view"
)

const (
	updateAgy = "run: agy update"
	// helpTimeout allows for the first start after an update, which is slow.
	helpTimeout = 45 * time.Second
)

// answers is what agy said of itself.
type answers struct {
	version    agy.Version
	versionErr error
	models     probe.List
	modelsErr  error
	// help holds the words of its help, and is empty if it gave none.
	help []string
	// listsAsSaved says that agy listed its models under its saved settings, and so is signed in.
	listsAsSaved bool
}

func (e Exam) askAgy(ctx context.Context) (said answers) {
	if e.AgyErr != nil {
		return answers{versionErr: e.AgyErr, modelsErr: e.AgyErr}
	}
	var asking sync.WaitGroup
	asking.Go(func() {
		out, err := e.Agy.Run(ctx, "--version")
		said.version, said.versionErr = agy.ParseVersion(out.Stdout), err
	})
	asking.Go(func() { said.models, said.modelsErr = e.Agy.RefreshModels() })
	asking.Go(func() {
		ctx, cancel := context.WithTimeout(ctx, helpTimeout)
		defer cancel()
		if out, err := e.Agy.Run(ctx, "--help"); err == nil {
			said.help = strings.FieldsFunc(out.Stderr+" "+out.Stdout, func(r rune) bool { return r <= ' ' || r == ',' || r == '=' })
		}
	})
	asking.Wait()
	_, overrides := e.Agy.SignIn()
	said.listsAsSaved = said.modelsErr == nil && !overrides
	return said
}

func (e Exam) binary(said answers) Check {
	where := e.Agy.Path
	if settings.Agy.Given(e.Settings) {
		where += " (set by " + settings.Agy.Origin(e.Settings).Where() + ")"
	}
	const hint = "install the Antigravity CLI again, or set AGY_WRAP_AGY to the real agy"
	switch {
	case e.AgyErr != nil:
		return Fail.explained(e.AgyErr.Error(), hint)
	case errors.Is(said.versionErr, probe.ErrOffline):
		return Skip.found("%s is not asked in a dry run", where)
	case said.versionErr != nil:
		return Fail.found("%s does not run: %v", where, said.versionErr).fix(hint)
	case !said.version.Known():
		return Warn.found("%s gives no version, so it counts as the oldest agy", where).fix(hint)
	}
	return OK.found("%s is agy %s", where, said.version)
}

// signIn names the way in use, and says how far it is known to work.
func (e Exam) signIn(said answers) []Check {
	if said.versionErr != nil {
		return []Check{Skip.found("there is no agy to ask")}
	}
	way, overrides := e.Agy.SignIn()
	uses, try := "agy signs in with "+way.Describe(), "agy-wrap --check -p hi"
	if e.Settings.ChoosesSignIn() {
		uses += " (set by " + settings.SignIn.Origin(e.Settings).Where() + ")"
		try = "agy-wrap --sign-in " + string(way) + " --check -p hi"
	}
	lacking := policy.CheckSignIn(way, e.Env)
	switch {
	case lacking != nil:
		return []Check{Fail.explained(uses+", but "+lacking.Error(), "")}
	case overrides && !said.has(need{flag: "settings", feature: agy.SettingsFlag}):
		return []Check{Fail.found("%s, but that needs --settings, which this agy lacks", uses).fix(updateAgy)}
	case said.modelsErr != nil:
		return []Check{unlisted(e.Agy.Path, way, uses, said.modelsErr)}
	case way == config.Key:
		return []Check{Warn.found("%s, which is set but untried: agy lists models for a wrong key too", uses).
			fix("to try it, at the cost of one turn, run: %s", try)}
	}
	return []Check{OK.found("%s", uses), OK.found("agy lists %s", view.Counted(len(said.models.Models), "model"))}
}

// unlisted is the check for an agy that lists no models. uses names the way.
func unlisted(agyPath string, way config.SignIn, uses string, err error) Check {
	refused := turn.Classify(err.Error()) == turn.Auth || strings.Contains(err.Error(), "not signed in")
	switch {
	case refused && way == config.Account:
		return Fail.found("agy is not signed in").
			fix("run %s without arguments, as the user that the host runs as, and sign in to an account; or use --sign-in key", agyPath)
	case refused:
		return Fail.found("%s, and is refused: %v", uses, err).fix("renew those credentials")
	}
	return Fail.found("%s, but %v", uses, err).fix("check the network and any proxy, then run: agy models")
}

// A need is a flag of agy's that some features cannot do without.
type need struct {
	flag    string
	feature agy.Feature
	// settings are the wrapper's that use the flag, and others the rest.
	settings []settings.AnyKey
	others   string
}

func needs() []need {
	type keys = []settings.AnyKey
	return []need{
		{"model", agy.ModelFlag, keys{settings.Thinking}, "model aliases"},
		{"agent", agy.AgentFlag, keys{settings.OnlyTools}, "serve's web tools"},
		{"effort", agy.EffortFlag, keys{settings.Thinking}, ""},
		{"output-format", agy.OutputFormatFlag, keys{settings.Check, settings.Dialect, settings.StartTimeout, settings.IdleTimeout,
			settings.Heartbeat, settings.Retries, settings.Session, settings.OnlyTools}, "quota"},
		{"disable-slash-commands", agy.DisableSlashCommandsFlag, keys{settings.OnlyTools}, "serve's delegations"},
		{"input-format", agy.InputFormatFlag, nil, "prompts from a file or stdin, the OpenClaw plugin, serve's delegations"},
		{"settings", agy.SettingsFlag, keys{settings.Allow, settings.Deny, settings.Permissions}, ""},
	}
}

// has prefers agy's help, except that a signed-out agy leaves flags out of it.
func (said answers) has(n need) bool {
	listed := slices.Contains(said.help, "--"+n.flag) || slices.Contains(said.help, "-"+n.flag)
	trusted := said.listsAsSaved && slices.Contains(said.help, "--print")
	return listed || (!trusted && said.version.Has(n.feature))
}

// inUse returns those of the settings that are switched on, each with
// where that was done.
func inUse(s *settings.Settings, keys ...settings.AnyKey) (used []string) {
	for _, key := range keys {
		setting := key.Of(s)
		if setting.Asks() && (key != settings.Permissions || setting.Value() == "read-only") {
			used = append(used, setting.Name+" ("+setting.Origin.Where()+")")
		}
	}
	return used
}

func checkFlags(s *settings.Settings, said answers) (checks []Check) {
	if said.versionErr != nil {
		return []Check{Skip.found("there is no agy to ask")}
	}
	for _, n := range needs() {
		if said.has(n) {
			continue
		}
		if used := inUse(s, n.settings...); used != nil {
			checks = append(checks, Fail.found("agy has no --%s, which is needed by %s", n.flag, strings.Join(used, ", ")).
				fix("remove the setting, or to get agy %s or later, %s", n.feature.Since(), updateAgy))
			continue
		}
		var lost string
		for _, key := range n.settings {
			lost += key.Of(s).Name + ", "
		}
		lost = strings.Replace(strings.Trim(lost+n.others, ", "), "permissions", "permissions = read-only", 1)
		checks = append(checks, Warn.found("agy has no --%s, so these cannot be used: %s", n.flag, lost).
			fix("to get agy %s or later, %s", n.feature.Since(), updateAgy))
	}
	if checks == nil {
		return []Check{OK.found("agy has every flag that the wrapper uses")}
	}
	return checks
}

// spentPools names the quotas that turns have met. It does not ask agy.
func spentPools(stateDir, root string) (checks []Check) {
	now := time.Now()
	for _, spent := range quota.NewMemory(stateDir, root).All(now) {
		checks = append(checks, Warn.found("%s", spent.Describe(now)).fix("use --fallback-model or --wait-quota until then"))
	}
	return checks
}
