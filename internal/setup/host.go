package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
)

// A Host is a program that is told of the wrapper by variables. Its value names its
// setup command, and its own profile in the config file.
type Host string

// The hosts.
const (
	Hermes Host = "hermes"
	Pi     Host = "pi"
)

// Settings returns those of a run that has just these variables, and this home folder.
func Settings(variables []Variable, home string) (*settings.Settings, error) {
	env := environ.Env{"HOME=" + home, "USERPROFILE=" + home}
	for _, v := range variables {
		env = env.With(v.Name, v.Value)
	}
	s := settings.New()
	return s, s.Load(nil, env)
}

// A hostRecord is the variables that setup last printed for a host, kept for doctor.
type hostRecord struct {
	Version   int        `json:"version"`
	Variables []Variable `json:"variables"`
}

const hostRecordVersion = 1

// RecordPath returns the file of [Host.Record], or "" without a state folder.
func (h Host) RecordPath(env environ.Env) string {
	if env.StateDir() == "" {
		return ""
	}
	return filepath.Join(env.StateDir(), "hosts", string(h)+".json")
}

// Record notes the variables that h is to be given. None of them is a secret.
func (h Host) Record(env environ.Env, variables []Variable) error {
	if h.RecordPath(env) == "" {
		return errors.New("there is no state folder")
	}
	return datadir.WriteJSON(h.RecordPath(env), hostRecord{hostRecordVersion, variables})
}

// Recorded returns the variables of the last [Host.Record], or nil if there was none.
func (h Host) Recorded(env environ.Env) ([]Variable, error) {
	data, err := safefile.Read(h.RecordPath(env), 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var record hostRecord
	if json.Unmarshal(data, &record) != nil || record.Version != hostRecordVersion {
		return nil, fmt.Errorf("%s is damaged, or of a later release", h.RecordPath(env))
	}
	return record.Variables, nil
}
