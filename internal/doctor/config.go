package doctor

import (
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
)

func (e Exam) config() (checks []Check) {
	s := e.Settings
	switch {
	case e.SettingsErr != nil:
		checks = append(checks, Fail.explained(e.SettingsErr.Error(), "correct that; agy-wrap --help lists the settings"))
	case s.File != "":
		checks = append(checks, OK.found("%s is valid", s.File))
	case settings.DefaultFile(e.Env) != "":
		checks = append(checks, OK.found("there is no %s, so the defaults apply", settings.DefaultFile(e.Env)))
	default:
		checks = append(checks, Warn.found("there is no home folder, so no config is read and nothing is cached").fix("set HOME"))
	}
	for _, warning := range s.Warnings {
		checks = append(checks, Warn.explained(warning, "unset the variable"))
	}
	for _, repeat := range s.Repeats {
		checks = append(checks, Warn.found("%s", repeat).fix("give the flag once"))
	}
	for _, file := range [][2]string{{"system-file", s.SystemFile}, {"instructions", s.Instructions}} {
		if _, err := os.Stat(file[1]); file[1] != "" && err != nil {
			checks = append(checks, Fail.found("%s: %v", file[0], err).fix("correct it in %s", s.Origin(file[0]).Where()))
		}
	}
	if restrictions := s.Restrictions(); s.Off && len(restrictions) > 0 {
		checks = append(checks, Fail.found("off would lift the restriction %s, so every run is refused", restrictions[0].Name).
			fix("remove off (%s) or the restriction (%s)", s.Origin("off").Where(), restrictions[0].Origin.Where()))
	} else if s.Off {
		checks = append(checks, Warn.found("the wrapper is off and rewrites nothing").fix("remove off (%s)", s.Origin("off").Where()))
	}
	return append(checks, reach(s)...)
}

// reach names the kinds of run to which each configured setting does not apply.
func reach(s *settings.Settings) (checks []Check) {
	restrictions := s.Restrictions()
	for _, setting := range s.All() {
		kinds := plan.KindsWithout(setting)
		if !setting.Asks() || len(kinds) == 0 {
			continue
		}
		check := OK.found("%s does not apply to: %s", s.Named(setting.Name), strings.Join(kinds, "; "))
		restrictsTools := setting.Needs != settings.EnvironmentStep &&
			slices.ContainsFunc(restrictions, func(r settings.Setting) bool { return r.Name == setting.Name })
		if restrictsTools {
			check.Detail += " (refused if it runs a model)"
		}
		checks = append(checks, check)
	}
	return checks
}
