package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

func readRule(path string) string { return "read_file(" + path + ")" }

// NeedsFileList reports whether the model can read the workspace, but run no command to list it.
func NeedsFileList(req Request) bool {
	s := req.Settings
	noCommands := settings.Permissions.In(s) == "read-only" || req.ApprovalMode == "plan" || (settings.Permissions.In(s) == "settings" && !settings.Permissions.Given(s) && settings.Confine.In(s) == "off")
	ownTools := req.asksCap() || req.Args.Get("agent") != "" || req.HostTools || req.lean()
	return noCommands && !ownTools && req.Untouched == "" && req.Dir != "" && !slices.Contains(settings.Deny.In(s), readRule("*"))
}

func fileListRules(req Request) []string {
	if req.FileList == "" {
		return nil
	}
	return []string{readRule(req.FileList)}
}

// allowReading lets agy read dirs unasked, as it reads its workspaces. Deny and ask rules still win.
func allowReading(req Request, g Grant, dirs []string, notes *note.List) (Grant, error) {
	takes, err := takesSettings(req.Agy, notes)
	if err != nil || !takes {
		return g, cmp.Or(err, errors.New("this agy has no --settings flag"))
	}
	given, givenErr := g.Config.Given()
	saved, savedErr := g.Config.Saved()
	if err := cmp.Or(givenErr, savedErr); err != nil {
		return g, err
	}
	var rules config.Rules
	for _, dir := range dirs {
		rules.Allow = append(rules.Allow, readRule(dir))
	}
	send, err := anchored(given.WithRules(saved, rules))
	if err == nil {
		g, err = g.withSettings(send)
	}
	if err == nil {
		notes.Change(fmt.Sprintf("allow %q", rules.Allow), "outside auto mode, agy reads only its workspaces unasked")
	}
	return g, err
}
