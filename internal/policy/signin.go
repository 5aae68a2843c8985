package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

// SignIn returns the way that a run takes: that of the setting sign-in, else the one
// that agy is set up for. overrides says that agy's saved settings lead another way.
func SignIn(s *settings.Settings, env environ.Env, agySettings *config.Reader) (way config.SignIn, overrides bool) {
	way = config.SignIn(settings.SignIn.In(s))
	if !s.ChoosesSignIn() {
		effective, _ := agySettings.Effective() // agy will say what is wrong.
		way = effective.SignIn(env)
	}
	saved, _ := agySettings.Saved()
	return way, way != config.Gateway && saved.UsesAPIKey() != (way == config.Key)
}

// CheckSignIn returns what env lacks for a way. It opens no credential.
func CheckSignIn(way config.SignIn, env environ.Env) error {
	if way == config.Key && env.Get(config.KeyVariable) == "" {
		return fmt.Errorf("%s is not set; set it, and see that a host does not remove it", config.KeyVariable)
	}
	if way != config.Cloud {
		return nil
	}
	file := CloudCredentials(env)
	_, err := os.Stat(file)
	switch {
	case err == nil:
		return nil
	case env.Get(config.CredentialsVariable) != "":
		// The error leaves the value out: people put the file's contents there by mistake.
		return fmt.Errorf("%s names no file; point it at your credentials, or unset it", config.CredentialsVariable)
	case env.Get(config.CloudVariable) == "true":
		return nil // A machine in Google Cloud has credentials without a file.
	}
	return fmt.Errorf("there are no default credentials at %s; run gcloud auth application-default login, or set %s, "+
		"or set %s=true on a machine that has its own", file, config.CredentialsVariable, config.CloudVariable)
}

// CloudCredentials returns where Google's default credentials are, if they are in a file.
func CloudCredentials(env environ.Env) string {
	const name = "application_default_credentials.json"
	switch {
	case env.Get(config.CredentialsVariable) != "":
		return env.Get(config.CredentialsVariable)
	case env.Get("CLOUDSDK_CONFIG") != "":
		return filepath.Join(env.Get("CLOUDSDK_CONFIG"), name)
	case runtime.GOOS == "windows":
		return filepath.Join(env.Get("APPDATA"), "gcloud", name)
	}
	return filepath.Join(env.Home(), ".config", "gcloud", name)
}

// chooseSignIn puts the way of the setting sign-in in g's --settings, beside whatever the
// restrictions have put there. [Environment] sees to the variables.
func chooseSignIn(req Request, g Grant, notes *note.List) (Grant, error) {
	s := req.Settings
	if !s.ChoosesSignIn() {
		return g, nil
	}
	way, name := config.SignIn(settings.SignIn.In(s)), settings.SignIn.Named(s)
	if err := CheckSignIn(way, g.Env); err != nil {
		return g, fmt.Errorf("%s is %s, but %w", name, way, err)
	}
	notes.Change("sign in with "+way.Describe(), "sign-in is set by "+settings.SignIn.Origin(s).Where())
	send, err := g.Config.Given()
	if err != nil {
		return g, err
	}
	effective, savedErr := g.Config.Effective()
	if savedErr == nil && effective.UsesAPIKey() == (way == config.Key) {
		return g, nil
	}

	send.ModelProvider = new(way.Provider())
	save := fmt.Sprintf(`save "modelProvider": %q in %s`, way.Provider(), req.Agy.SavedSettings)
	// An agy without an account may leave flags out of its help. If it does lack this
	// one, it refuses to start.
	takes, _ := takesSettings(req.Agy, notes)
	if !takes && !req.Agy.Version().Has(agy.SettingsFlag) {
		return g, fmt.Errorf("%s needs the flag --settings, which this agy lacks; run `agy update`, or %s", name, save)
	}
	if req.Kind == agy.ACP {
		notes.Warnf("%s rests on --settings, which agy acp is not known to heed; to be sure, %s", name, save)
	}
	if g, err = g.withSettings(send); err != nil {
		return g, fmt.Errorf("%s cannot add to --settings: %w, or %s", name, err, save)
	}
	return g, nil
}

// signInEnv returns env with the variables that choose the way of the setting sign-in,
// and without those that choose another.
func signInEnv(s *settings.Settings, env environ.Env, agySettings *config.Reader) environ.Env {
	switch config.SignIn(settings.SignIn.In(s)) {
	case config.Key:
		return env.Without(config.GatewayVariable, config.GatewayKeyVariable, config.CloudVariable)
	case config.Cloud:
		// Should agy keep to a saved key in spite of --settings, it must fail rather than spend.
		saved, _ := agySettings.Saved()
		if saved.UsesAPIKey() {
			env = env.Without(config.KeyVariable)
		}
		return env.Without(config.GatewayVariable, config.GatewayKeyVariable).With(config.CloudVariable, "true")
	default:
		return env
	}
}
