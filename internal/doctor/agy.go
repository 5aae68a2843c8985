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
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/turn"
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
	if e.Settings.Given("agy") {
		where += " (set by " + e.Settings.Origin("agy").Where() + ")"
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
		uses += " (set by " + e.Settings.Origin("sign-in").Where() + ")"
		try = "agy-wrap --sign-in " + string(way) + " --check -p hi"
	}
	lacking := policy.CheckSignIn(way, e.Env)
	switch {
	case lacking != nil:
		return []Check{Fail.explained(uses+", but "+lacking.Error(), "")}
	case overrides && !said.has(need{flag: "settings", feature: agy.SettingsFlag}):
		return []Check{Fail.found("%s, but that needs --settings, which this agy lacks", uses).fix(updateAgy)}
	case said.modelsErr != nil:
		return []Check{e.unlisted(way, uses, said.modelsErr)}
	case way == config.Key:
		return []Check{Warn.found("%s, which is set but untried: agy lists models for a wrong key too", uses).
			fix("to try it, at the cost of one turn, run: %s", try)}
	}
	return []Check{OK.found("%s", uses), OK.found("agy lists %s", view.Counted(len(said.models.Models), "model"))}
}

// unlisted is the check for an agy that lists no models. uses names the way.
func (e Exam) unlisted(way config.SignIn, uses string, err error) Check {
	refused := turn.Classify(err.Error()) == turn.Auth || strings.Contains(err.Error(), "not signed in")
	switch {
	case refused && way == config.Account:
		return Fail.found("agy is not signed in").
			fix("run %s without arguments, as the user that the host runs as, and sign in to an account; or use --sign-in key", e.Agy.Path)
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
	settings []string
	others   string
}

func needs() []need {
	return []need{
		{"model", agy.ModelFlag, []string{"thinking"}, "model aliases"},
		{"agent", agy.AgentFlag, []string{"only-tools"}, "serve's web tools"},
		{"effort", agy.EffortFlag, []string{"thinking"}, ""},
		{"output-format", agy.OutputFormatFlag, []string{"check", "dialect", "start-timeout", "idle-timeout", "heartbeat", "retries", "session", "only-tools"}, "quota"},
		{"disable-slash-commands", agy.DisableSlashCommandsFlag, []string{"only-tools"}, "serve's delegations"},
		{"input-format", agy.InputFormatFlag, nil, "prompts from a file or stdin, the OpenClaw plugin, serve's delegations"},
		{"settings", agy.SettingsFlag, []string{"allow", "deny", "permissions"}, ""},
	}
}

// has prefers agy's help, except that a signed-out agy leaves flags out of it.
func (said answers) has(n need) bool {
	listed := slices.Contains(said.help, "--"+n.flag) || slices.Contains(said.help, "-"+n.flag)
	trusted := said.listsAsSaved && slices.Contains(said.help, "--print")
	return listed || (!trusted && said.version.Has(n.feature))
}

// inUse returns those of the named settings that are switched on, each with
// where that was done.
func (e Exam) inUse(names ...string) (used []string) {
	s := e.Settings
	on := map[string]bool{
		"thinking": s.Thinking != "", "session": s.Session != "", "check": s.Check, "dialect": s.Dialect != "agy",
		"start-timeout": s.StartTimeout > 0, "idle-timeout": s.IdleTimeout > 0, "heartbeat": s.Heartbeat > 0, "retries": s.Retries > 0,
		"fallback-model": len(s.FallbackModels) > 0, "wait-quota": s.WaitQuota > 0,
		"max-steps": s.MaxSteps > 0, "max-tokens": s.MaxTokens > 0, "max-cost": s.MaxCost > 0,
		"only-tools": s.OnlyTools != nil, "approve": s.Approve != "",
		"allow": len(s.Allow) > 0, "deny": len(s.Deny) > 0, "permissions": s.Permissions == "read-only",
	}
	for _, name := range names {
		if on[name] {
			used = append(used, name+" ("+s.Origin(name).Where()+")")
		}
	}
	return used
}

func (e Exam) flags(said answers) (checks []Check) {
	if said.versionErr != nil {
		return []Check{Skip.found("there is no agy to ask")}
	}
	for _, n := range needs() {
		if said.has(n) {
			continue
		}
		if used := e.inUse(n.settings...); used != nil {
			checks = append(checks, Fail.found("agy has no --%s, which is needed by %s", n.flag, strings.Join(used, ", ")).
				fix("remove the setting, or to get agy %s or later, %s", n.feature.Since(), updateAgy))
			continue
		}
		lost := strings.Trim(strings.Join(append(n.settings, n.others), ", "), ", ")
		lost = strings.Replace(lost, "permissions", "permissions = read-only", 1)
		checks = append(checks, Warn.found("agy has no --%s, so these cannot be used: %s", n.flag, lost).
			fix("to get agy %s or later, %s", n.feature.Since(), updateAgy))
	}
	if checks == nil {
		return []Check{OK.found("agy has every flag that the wrapper uses")}
	}
	return checks
}

func (e Exam) hooks() Check {
	used := e.inUse("only-tools", "approve")
	switch {
	case e.AgyErr != nil || e.Agy.Offline:
		return Skip.found("there is no agy to ask")
	case policy.Proven(e.Env.StateDir(), e.Agy):
		return OK.found("this agy is known to obey hooks")
	case used != nil:
		return Fail.found("this agy is not known to obey hooks, so runs are refused under %s", strings.Join(used, ", ")).
			fix("run, at the cost of a few turns: agy-wrap doctor --live")
	}
	return OK.found("none are configured; only-tools and approve need doctor --live first")
}
