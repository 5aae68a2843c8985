package doctor

import (
	"agy-wrap/internal/policy"
	"agy-wrap/internal/setup/openclaw"
)

// openClaw checks the plugin, if one is installed.
func (e Exam) openClaw() (checks []Check) {
	const setup = "run: agy-wrap setup openclaw"
	host, err := openclaw.Find(e.Env)
	if err != nil {
		return nil
	}
	installed, err := host.Installed()
	if err != nil {
		return []Check{Fail.explained(err.Error(), setup)}
	}
	if !installed.Exists {
		return nil
	}
	broken, outdated := host.Examine(installed)
	for _, problem := range broken {
		checks = append(checks, Fail.found("%s", problem).fix(setup))
	}
	for _, problem := range outdated {
		checks = append(checks, Warn.found("%s", problem).fix(setup))
	}
	if e.AgyErr == nil && policy.StandingOf(e.Env.StateDir(), e.Agy) == policy.Failed {
		checks = append(checks, Warn.found("this agy has failed the live check, so reminders, subagents' results and /btw do not arrive").
			fix("run: agy-wrap doctor --live"))
	}
	if checks == nil {
		return []Check{OK.found("the plugin in %s is up to date", host.PluginDir)}
	}
	return checks
}
