package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/settings"
)

// An Installation is what a host must be told to find. Its paths are absolute.
type Installation struct {
	Wrapper, Agy, Config string
	// Profile may be "".
	Profile string
}

func (in Installation) variables(command string) []Variable {
	all := []Variable{{command, in.Wrapper}, {"AGY_WRAP_AGY", in.Agy}, {settings.ConfigVariable, in.Config}}
	if in.Profile != "" {
		all = append(all, Variable{"AGY_WRAP_PROFILE", in.Profile})
	}
	return all
}

// Pi returns the variables for pi's Antigravity bridge.
func (in Installation) Pi() []Variable { return in.variables("AGY_BIN") }

// Hermes returns the variables for Hermes's Antigravity plugin. It gives agy a
// temporary home, in which the wrapper would find no cached answers of agy's,
// no record of the live check, and no list of what killed runs left.
func (in Installation) Hermes(env environ.Env) []Variable {
	all := in.variables("ANTIGRAVITY_COMMAND")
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
