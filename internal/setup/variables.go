package setup

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

// ProfileVariable chooses a profile.
const ProfileVariable = "AGY_WRAP_PROFILE"

// An Installation is what a host must be told to find. Its paths are absolute.
type Installation struct {
	Wrapper, Agy, Config string
	// Profile may be "", and so may SignIn, which is the value of that setting.
	Profile, SignIn string
}

// FindInstallation returns the installation of the binary self. It warns of the
// settings from flags and variables, which a host would not get.
func FindInstallation(s *settings.Settings, env environ.Env, self string, warnf func(format string, args ...any)) (in Installation, err error) {
	in = Installation{Wrapper: lastingPath(env, self), Config: cmp.Or(s.File, settings.DefaultFile(env))}
	if in.Config == "" {
		return in, exit.Usage.Errorf("there is no home folder to keep the config file in; set HOME or %s", settings.ConfigVariable)
	}
	for _, setting := range s.All() {
		switch {
		case setting.Origin.Source < settings.Variable || setting.Name == settings.Agy.Name || setting.Name == settings.DryRun.Name:
		case setting.Name == settings.ProfileName.Name:
			in.Profile = settings.ProfileName.In(s)
		case setting.Name == settings.SignIn.Name:
			in.SignIn = settings.SignIn.In(s)
		default:
			warnf("%s is not among these settings; to apply it to the host, set %s in %s", setting.Origin.Where(), setting.Name, in.Config)
		}
	}
	// An outdated shim does not look like this binary, but is no agy either.
	shim, _ := NewShim(env, self)
	in.Agy, err = agy.Finder{Env: env, Self: self, Skip: []string{shim.Path}}.Find(settings.Agy.In(s))
	return in, err
}

func (in Installation) variables(command string) []Variable {
	all := []Variable{{command, in.Wrapper}, {"AGY_WRAP_AGY", in.Agy}, {settings.ConfigVariable, in.Config}}
	if in.Profile != "" {
		all = append(all, Variable{ProfileVariable, in.Profile})
	}
	if in.SignIn != "" {
		all = append(all, Variable{"AGY_WRAP_SIGN_IN", in.SignIn})
	}
	return all
}

// Pi returns the variables for pi's Antigravity bridge, whose settings are s. They
// go in a shell's profile, so own are those that must reach nothing but pi.
func (in Installation) Pi(s *settings.Settings) (shared, own []Variable) {
	if in.Profile == "" && settings.ProfileName.In(s) == string(Pi) {
		own = append(own, Variable{ProfileVariable, settings.ProfileName.In(s)})
	}
	// A variable would override the config file.
	if from := settings.StreamTurns.Origin(s).Source; from != settings.File && from != settings.Profile {
		own = append(own, Variable{"AGY_WRAP_STREAM_TURNS", "true"})
	}
	return in.variables("AGY_BIN"), own
}

// HermesPatience returns the variable that lets a turn be silent for twice as long
// as Hermes usually waits for one. Hermes ends a worker after 15 silent minutes in
// which the process that it started used no CPU, as a supervising wrapper does not.
func HermesPatience() Variable { return Variable{"ANTIGRAVITY_WORKER_ABANDON_SECONDS", "3600"} }

// Hermes returns the variables for Hermes's Antigravity plugin. It gives agy a
// temporary home, in which the wrapper would find no cached answers of agy's,
// no record of the live check, and no list of what killed runs left.
func (in Installation) Hermes(s *settings.Settings, env environ.Env) []Variable {
	if settings.ProfileName.In(s) == string(Hermes) {
		in.Profile = settings.ProfileName.In(s)
	}
	all := in.variables("ANTIGRAVITY_COMMAND")
	if settings.StreamTurns.In(s) {
		all = append(all, HermesPatience())
	}
	for _, folder := range []Variable{{"XDG_CACHE_HOME", env.CacheDir()}, {"XDG_STATE_HOME", env.StateDir()}} {
		if folder.Value != "" {
			all = append(all, Variable{folder.Name, filepath.Dir(folder.Value)})
		}
	}
	return all
}

// CreateConfig makes a config file that sets nothing, since the wrapper refuses
// to run when one is named and missing. It never replaces a file.
func CreateConfig(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		_, err = os.Stat(path) // It may be a link to nothing.
		return err
	} else if err != nil {
		return err
	}
	_, err = file.WriteString("# Settings for agy-wrap; \"agy-wrap config\" lists them.\n# A host names this file in AGY_WRAP_CONFIG, so keep it even if it sets nothing.\n")
	return errors.Join(err, file.Close())
}
