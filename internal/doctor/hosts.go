package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
)

// checkHost tells which settings h gets from the config file and the variables that setup
// last printed for it. The host's own environment cannot be seen from here.
func checkHost(env environ.Env, h setup.Host) []Check {
	again := "run agy-wrap setup " + string(h) + ", and give the host what it prints"
	hasProfile := slices.Contains(settings.ProfileNames(env), string(h))
	unused := Warn.found("setup has not given [profiles.%s] to %[1]s", h).fix("%s", again)
	variables, err := h.Recorded(env)
	switch {
	case err != nil:
		return []Check{Warn.found("%v", err).fix("%s", again)}
	case variables == nil && hasProfile:
		return []Check{unused}
	case variables == nil:
		return nil
	}
	s, err := setup.Settings(variables, env.Home())
	if err != nil {
		return []Check{Fail.found("its runs fail: %v", err).fix("correct that, or %s; if you no longer use it, delete %s", again, h.RecordPath(env))}
	}

	checks := streamReach(h, s)
	if hasProfile && settings.ProfileName.Origin(s).Source != settings.Variable {
		checks = append(checks, unused)
	}
	if h == setup.Hermes {
		checks = append(checks, checkHermes(env, s, variables)...)
		if settings.StreamTurns.In(s) && !slices.Contains(variables, setup.HermesPatience()) {
			checks = append(checks, Warn.found("under stream-turns Hermes ends a turn that is silent for 15 minutes").fix("%s", again))
		}
	}
	return checks
}

// streamReach sorts the settings of a host that keeps one agy for many turns.
func streamReach(h setup.Host, s *settings.Settings) []Check {
	kind, applied, unused := plan.OnStream(s)
	profile := "no profile"
	if settings.ProfileName.In(s) != "" {
		profile = "the profile " + settings.ProfileName.In(s)
	}
	var effective, idle []string
	for _, setting := range applied {
		// The context guard is a plugin in the home folder, which Hermes replaces.
		if h == setup.Hermes && (setting.Name == settings.ContextWarn.Name || setting.Name == settings.ContextUrgent.Name) {
			unused = append(unused, setting)
		} else {
			effective = append(effective, setting.Name)
		}
	}
	checks := []Check{OK.found("%s, with %s; in effect: %s", kind, profile, cmp.Or(strings.Join(effective, ", "), "the defaults"))}
	for _, setting := range unused {
		if setting.Restricts() {
			checks = append(checks, Fail.found("%s cannot be enforced on %s, so its runs are refused", setting.Named(s), kind).
				fix("move it to a profile that %s does not use", h))
		} else {
			idle = append(idle, setting.Name)
		}
	}
	if len(idle) > 0 {
		checks[0].Detail += "; without effect: " + strings.Join(idle, ", ")
	}
	return checks
}

// checkHermes names the settings of s that come out otherwise in Hermes's temporary home.
func checkHermes(env environ.Env, s *settings.Settings, variables []setup.Variable) (checks []Check) {
	moved, _ := setup.Settings(variables, filepath.Join(env.Home(), "elsewhere")) // The same has just loaded.
	for i, setting := range s.All() {
		if fmt.Sprint(setting.Value()) != fmt.Sprint(moved.All()[i].Value()) {
			checks = append(checks, Warn.found("%s has a ~, which under Hermes is a temporary folder", setting.Named(s)).fix("write the whole path"))
		}
	}
	return checks
}
