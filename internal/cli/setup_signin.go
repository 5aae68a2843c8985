package cli

import (
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
)

// signInFlag lets the setting sign-in stand after a setup command, as well as before it.
type signInFlag struct {
	SignIn *string `placeholder:"WAY" help:"How agy signs in for this host: key, cloud, or off for the way that agy is set up."`
}

// hostSignIn returns the way that runs take under s. Lacking what a chosen way needs is
// only worth a warning, since the host has an environment of its own.
func hostSignIn(out console, in plan.Invocation, s *settings.Settings) config.SignIn {
	way, _ := plan.NewCall(withoutAgySettings(in), s).SignIn() // No host is given agy's --settings.
	if err := policy.CheckSignIn(way, in.Env); err != nil && s.ChoosesSignIn() {
		out.warnf("the host's turns will fail if it has this environment: %v", err)
	}
	return way
}

// settingsWithSignIn returns the settings of a turn that has this --sign-in, or none for "".
func settingsWithSignIn(in plan.Invocation, way string) (*settings.Settings, error) {
	in.Env = in.Env.Without("AGY_WRAP_SIGN_IN")
	in.Flags = slices.DeleteFunc(slices.Clone(in.Flags), func(f agy.Flag) bool { return f.Name == "sign-in" })
	if way != "" {
		in = withFlag(in, "sign-in", &way)
	}
	return loadSettings(in)
}
