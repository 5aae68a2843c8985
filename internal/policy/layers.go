package policy

import (
	"fmt"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

// One run can pass through several wrappers. These checks keep each one's restrictions.
// They are for calls that may run a model.

// CheckNested refuses a call from inside a run of agy whose flags loosen that run's restrictions.
func CheckNested(s *settings.Settings, env environ.Env) error {
	if env.Get(agy.TrailVariable) == "" {
		return nil
	}
	for _, outer := range settings.Inherited(env).Restrictions() {
		if !s.Keeps(outer) {
			return exit.Failed.Errorf("%s would lift a restriction of the run that made this call (%s); remove it",
				outer.Named(s), outer.Variable())
		}
	}
	return nil
}

// CheckCameBack refuses the restrictions that a script named agy has added to a run which
// an outer wrapper planned without them.
func CheckCameBack(s *settings.Settings, env environ.Env, trail agy.Trail) error {
	if s.RestrictionsSum() == trail.Enforced {
		return nil
	}
	outer := settings.Inherited(env)
	outer.File = s.File
	variablesAreOuters := outer.RestrictionsSum() == trail.Enforced
	for _, own := range s.Restrictions() {
		// The outer wrapper read the same config, and its flags may have overridden that.
		source := own.Origin.Source
		added := source == settings.Flag || (source == settings.Profile && settings.ProfileName.Origin(s).Source > settings.File)
		if !variablesAreOuters || (added && !outer.Keeps(own)) {
			return lostToScript(own.Name, trail.Tried[0])
		}
	}
	return nil
}

// CheckPassedOver refuses to go round a script named agy that would restrict the run further.
func CheckPassedOver(s *settings.Settings, finder agy.Finder, found string) error {
	for path, script := range finder.PassedOver(settings.Agy.In(s), found) {
		if name := s.LostFrom(script); name != "" {
			return lostToScript(name, path)
		}
	}
	return nil
}

func lostToScript(name, script string) error {
	return exit.Failed.Errorf("cannot enforce the setting %s of the script %q, because another agy-wrap runs before it; "+
		"give that one the same, or run the script itself", name, script)
}

// InForce names a restriction of a call, or returns "". chained is as in [Request].
func InForce(s *settings.Settings, env environ.Env, chained bool) string {
	if all := s.Restrictions(); len(all) > 0 {
		return fmt.Sprintf("%s (%s)", all[0].Name, all[0].Origin.Where())
	}
	if _, capped := env.Lookup(settings.ToolCapVariable); capped && !chained {
		return settings.ToolCapVariable
	}
	return ""
}
