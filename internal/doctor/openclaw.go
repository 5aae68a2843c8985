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
	const lost = "so reminders, subagents' results and /btw do not arrive"
	switch {
	case e.AgyErr != nil || e.Agy.Offline:
	case !policy.ProvenOrRenewable(e.Env.StateDir(), e.Agy):
		checks = append(checks, Warn.found("this agy has not passed the live check, %s", lost).fix("%s --live", setup))
	case !installed.ExactTools:
		checks = append(checks, Warn.found("the plugin was written before agy passed the live check, %s", lost).fix(setup))
	}
	if checks == nil {
		return []Check{OK.found("the plugin in %s is up to date", host.PluginDir)}
	}
	return checks
}
