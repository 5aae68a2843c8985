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

func (f signInFlag) addTo(a *app) {
	if f.SignIn != nil {
		a.flags = append(a.flags, agy.Flag{Name: "sign-in", Value: *f.SignIn})
	}
}

// hostSignIn returns the way that runs take under s. Lacking what a chosen way needs is
// only worth a warning, since the host has an environment of its own.
func (a *app) hostSignIn(s *settings.Settings) config.SignIn {
	in := a.invocation()
	in.Args = in.Args.Clone()
	in.Args.Remove("settings") // No host is given it.
	way, _ := plan.NewCall(in, s).SignIn()
	if err := policy.CheckSignIn(way, a.env); err != nil && s.ChoosesSignIn() {
		a.warnf("the host's turns will fail if it has this environment: %v", err)
	}
	return way
}

// settingsWithSignIn returns the settings of a turn that has this --sign-in, or none for "".
func (a *app) settingsWithSignIn(way string) (*settings.Settings, error) {
	flags := slices.DeleteFunc(slices.Clone(a.flags), func(f agy.Flag) bool { return f.Name == "sign-in" })
	if way != "" {
		flags = append(flags, agy.Flag{Name: "sign-in", Value: way})
	}
	s := settings.New()
	return s, s.Load(flags, a.env.Without("AGY_WRAP_SIGN_IN"))
}
