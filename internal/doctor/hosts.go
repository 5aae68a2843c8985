package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
)

// host tells which settings h gets from the config file and the variables that setup
// last printed for it. The host's own environment cannot be seen from here.
func (e Exam) host(h setup.Host) []Check {
	again := "run agy-wrap setup " + string(h) + ", and give the host what it prints"
	hasProfile := slices.Contains(settings.ProfileNames(e.Env), string(h))
	unused := Warn.found("setup has not given [profiles.%s] to %[1]s", h).fix("%s", again)
	variables, err := h.Recorded(e.Env)
	switch {
	case err != nil:
		return []Check{Warn.found("%v", err).fix("%s", again)}
	case variables == nil && hasProfile:
		return []Check{unused}
	case variables == nil:
		return nil
	}
	s, err := setup.Settings(variables, e.Env.Home())
	if err != nil {
		return []Check{Fail.found("its runs fail: %v", err).fix("correct that, or %s; if you no longer use it, delete %s", again, h.RecordPath(e.Env))}
	}

	checks := streamReach(h, s)
	if hasProfile && s.Origin("profile").Source != settings.Variable {
		checks = append(checks, unused)
	}
	if conflict := h.Conflict(s); conflict != "" {
		checks = append(checks, Warn.explained(conflict, ""))
	}
	if h == setup.Hermes {
		checks = append(checks, e.hermes(s, variables)...)
		if s.StreamTurns && !slices.Contains(variables, setup.HermesPatience()) {
			checks = append(checks, Warn.found("under stream-turns Hermes ends a turn that is silent for 15 minutes").fix("%s", again))
		}
	}
	return checks
}

// streamReach sorts the settings of a host that keeps one agy for many turns.
func streamReach(h setup.Host, s *settings.Settings) []Check {
	kind, applied, void := plan.OnStream(s)
	profile := "no profile"
	if s.Profile != "" {
		profile = "the profile " + s.Profile
	}
	var effective, idle []string
	for _, setting := range applied {
		// The context guard is a plugin in the home folder, which Hermes replaces.
		if h == setup.Hermes && (setting.Name == "context-warn" || setting.Name == "context-urgent") {
			void = append(void, setting)
		} else {
			effective = append(effective, setting.Name)
		}
	}
	checks := []Check{OK.found("%s, with %s; in effect: %s", kind, profile, cmp.Or(strings.Join(effective, ", "), "the defaults"))}
	for _, setting := range void {
		if slices.ContainsFunc(s.Restrictions(), func(r settings.Setting) bool { return r.Name == setting.Name }) {
			checks = append(checks, Fail.found("%s cannot be enforced on %s, so its runs are refused", s.Named(setting.Name), kind).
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

// hermes names the settings of s that come out otherwise in Hermes's temporary home.
func (e Exam) hermes(s *settings.Settings, variables []setup.Variable) (checks []Check) {
	moved, _ := setup.Settings(variables, filepath.Join(e.Env.Home(), "elsewhere")) // The same has just loaded.
	for i, setting := range s.All() {
		if fmt.Sprint(setting.Value()) != fmt.Sprint(moved.All()[i].Value()) {
			checks = append(checks, Warn.found("%s has a ~, which under Hermes is a temporary folder", s.Named(setting.Name)).fix("write the whole path"))
		}
	}
	return checks
}
