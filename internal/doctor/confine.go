package doctor

import (
	"os"
	"runtime"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/settings"
)

func (e Exam) confinement() []Check {
	s := e.Settings
	if settings.Confine.In(s) == "off" {
		return unconfined(s)
	}
	cannot := func(err error) []Check {
		return []Check{Fail.explained("cannot enforce "+settings.Confine.Named(s)+": "+err.Error(), "remove the setting")}
	}
	dir, _ := os.Getwd() // Plan says that it is gone.
	agySettings := config.NewReader(e.home().Settings(), e.Args.Get("settings"))
	way, _ := policy.SignIn(s, e.Env, agySettings)
	var notes note.List
	c, err := confine.Plan(confine.Request{
		Settings: s, Args: e.Args, Env: e.Env, Dir: dir, Self: e.Self, Agy: e.Agy.Path, SignIn: way, CloudCredentials: policy.CloudCredentials(e.Env),
	}, &notes)
	if err == nil && c.Namespaces {
		err = launch.CheckNamespaces()
	}
	if err != nil {
		return cannot(err)
	}
	if settings.Permissions.In(s) == "sandbox" {
		return []Check{Fail.found("agy's sandbox does not work under %s, so every run is refused", settings.Confine.Named(s)).
			fix("remove that, or %s", settings.Permissions.Named(s))}
	}

	checks := []Check{OK.found("the kernel can enforce it; a run from here may write only to %s", strings.Join(c.Writable, ", "))}
	switch {
	case c.Namespaces:
		network, err := policy.PlanNetwork(s, e.Env, agySettings, nil)
		if err != nil {
			return cannot(err)
		}
		checks = append(checks, OK.found("with namespaces it can reach only %s", strings.Join(append(network.Reachable(), "its MCP servers"), ", ")))
	case !settings.Namespaces.In(s):
		checks = append(checks, OK.found("Landlock alone leaves open %s", confine.LandlockLeavesOpen))
	}
	for _, warning := range notes.Warnings {
		checks = append(checks, Warn.explained(warning, "correct the path"))
	}
	return checks
}

// unconfined says what --confine could do here, and which settings wait for it.
func unconfined(s *settings.Settings) (checks []Check) {
	for _, list := range confine.Lists() {
		if len(list.In(s)) > 0 {
			checks = append(checks, Warn.found("%s has no effect without confine", list.Named(s)).fix("set confine, or remove it"))
		}
	}
	if runtime.GOOS != "linux" {
		return checks
	}
	if err := launch.CheckConfinement(); err != nil {
		return append(checks, OK.found("it is off, and would not work here: %v", err))
	}
	if err := launch.CheckNamespaces(); err != nil {
		return append(checks, OK.found("it is off; this machine allows Landlock alone: %v", err))
	}
	return append(checks, OK.found("it is off; this machine allows Landlock and namespaces"))
}
