package plan

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/settings"
)

// One run can pass through several wrappers. These checks keep each one's restrictions.

func (c Call) mayRunModel() bool { return c.Kind != agy.PassThrough || c.off }

// checkNested refuses a call from inside a run of agy whose flags loosen that run's restrictions.
func checkNested(c Call) error {
	if c.Env.Get(agy.TrailVariable) == "" || !c.mayRunModel() {
		return nil
	}
	for _, outer := range settings.Inherited(c.Env).Restrictions() {
		if !c.Settings.Keeps(outer) {
			return exit.Failed.Errorf("%s would lift a restriction of the run that made this call (%s); remove it",
				c.Settings.Named(outer.Name), outer.Variable())
		}
	}
	return nil
}

// checkCameBack refuses the restrictions that a script named agy has added to a run which
// an outer wrapper planned without them.
func checkCameBack(c Call, loadErr error) (err error) {
	c.Kind, c.off, err = classify(c, loadErr, new(note.List))
	s := c.Settings
	if err != nil || !c.mayRunModel() || s.RestrictionsSum() == c.trail.Enforced {
		return err
	}
	outer := settings.Inherited(c.Env)
	outer.File = s.File
	variablesAreOuters := outer.RestrictionsSum() == c.trail.Enforced
	for _, own := range s.Restrictions() {
		// The outer wrapper read the same config, and its flags may have overridden that.
		source := own.Origin.Source
		added := source == settings.Flag || (source == settings.Profile && s.Origin("profile").Source > settings.File)
		if !variablesAreOuters || (added && !outer.Keeps(own)) {
			return lostToScript(own.Name, c.trail.Tried[0])
		}
	}
	return nil
}

// checkPassedOver refuses to go round a script named agy that would restrict the run further.
func checkPassedOver(c Call, finder agy.Finder) error {
	if !c.mayRunModel() {
		return nil
	}
	for path, script := range finder.PassedOver(c.Settings.Agy, c.Agy) {
		name := c.Settings.LostFrom(script)
		if name != "" {
			return lostToScript(name, path)
		}
	}
	return nil
}

func lostToScript(name, script string) error {
	return exit.Failed.Errorf("cannot enforce the setting %s of the script %q, because another agy-wrap runs before it; "+
		"give that one the same, or run the script itself", name, script)
}
