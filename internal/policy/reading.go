package policy

import (
	"errors"
	"fmt"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/plan/note"
)

// AllowReading has the --settings in args let agy read dirs unasked, as it reads its
// workspaces. current has the settings that args give. Deny and ask rules still win.
func AllowReading(dirs []string, args *agy.Args, current *config.Reader, p probe.Prober, notes *note.List) error {
	takes, err := takesSettings(p, notes)
	if err != nil {
		return err
	}
	if !takes {
		return errors.New("this agy has no --settings flag")
	}
	given, err := current.Given()
	if err != nil {
		return err
	}
	saved, err := current.Saved()
	if err != nil {
		return err
	}
	var rules config.Rules
	for _, dir := range dirs {
		rules.Allow = append(rules.Allow, "read_file("+dir+")")
	}
	args.Set("settings", given.WithRules(saved, rules).Inline())
	notes.Change(fmt.Sprintf("allow %q", rules.Allow), "outside auto mode, agy reads only its workspaces unasked")
	return nil
}
