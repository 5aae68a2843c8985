package doctor

import (
	"os"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
)

func checkConfig(s *settings.Settings, loadErr error, env environ.Env) (checks []Check) {
	switch {
	case loadErr != nil:
		checks = append(checks, Fail.explained(loadErr.Error(), "correct that; agy-wrap help settings lists the keys"))
	case s.File != "":
		checks = append(checks, OK.found("%s is valid", s.File))
	case settings.DefaultFile(env) != "":
		checks = append(checks, OK.found("there is no %s, so the defaults apply", settings.DefaultFile(env)))
	default:
		checks = append(checks, Warn.found("there is no home folder, so no config is read and nothing is cached").fix("set HOME"))
	}
	for _, warning := range s.Warnings {
		checks = append(checks, Warn.explained(warning, "unset the variable"))
	}
	for _, repeat := range s.Repeats {
		checks = append(checks, Warn.found("%s", repeat).fix("give the flag once"))
	}
	for _, file := range []settings.Key[string]{settings.SystemFile, settings.Instructions} {
		if _, err := os.Stat(file.In(s)); file.In(s) != "" && err != nil {
			checks = append(checks, Fail.found("%s: %v", file.Name, err).fix("correct it in %s", file.Origin(s).Where()))
		}
	}
	if restrictions := s.Restrictions(); settings.Off.In(s) && len(restrictions) > 0 {
		checks = append(checks, Fail.found("off would lift the restriction %s, so every run is refused", restrictions[0].Name).
			fix("remove off (%s) or the restriction (%s)", settings.Off.Origin(s).Where(), restrictions[0].Origin.Where()))
	} else if settings.Off.In(s) {
		checks = append(checks, Warn.found("the wrapper is off and rewrites nothing").fix("remove off (%s)", settings.Off.Origin(s).Where()))
	}
	return append(checks, reach(s)...)
}

// reach names the kinds of run to which each configured setting does not apply.
func reach(s *settings.Settings) (checks []Check) {
	for _, setting := range s.All() {
		kinds := plan.KindsWithout(setting)
		if !setting.Asks() || len(kinds) == 0 {
			continue
		}
		check := OK.found("%s does not apply to: %s", setting.Named(s), strings.Join(kinds, "; "))
		restrictsTools := setting.Needs != settings.EnvironmentStep && setting.Restricts()
		if restrictsTools {
			check.Detail += " (refused if it runs a model)"
		}
		checks = append(checks, check)
	}
	return checks
}
