package policy

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/note"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/settings"
)

// withSettings returns g with send as its --settings. Nothing else writes that flag's contents.
func (g Grant) withSettings(send config.Settings) (Grant, error) {
	inline := send.Inline()
	if len(inline) > maxSettingsBytes() {
		return g, fmt.Errorf("the merged settings have %d bytes, more than the limit of %d; remove some rules", len(inline), maxSettingsBytes())
	}
	g.Args, g.Config = g.Args.Clone(), g.Config.WithGiven(send)
	g.Args.Remove("settings")
	g.Args.Add("settings", inline)
	return g, nil
}

// maxSettingsBytes leaves room for quoting and other arguments: Linux takes 128 KiB an
// argument, and Windows 32,767 characters for all.
func maxSettingsBytes() int {
	if runtime.GOOS == "windows" {
		return 24000
	}
	return 120000
}

// anchored returns s with no relative path in a file's rule.
func anchored(s config.Settings) (_ config.Settings, err error) {
	for _, list := range []*[]string{&s.Allow, &s.Ask, &s.Deny} {
		*list = slices.Clone(*list)
		for i, rule := range *list {
			if (*list)[i], err = settings.AnchorRule(rule); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}

// takesSettings reports whether agy has --settings.
func takesSettings(p probe.Prober, notes *note.List) (bool, error) {
	has, err := p.HasFlag("settings")
	if errors.Is(err, probe.ErrOffline) {
		assume("that agy has --settings", notes)
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("cannot tell whether agy has --settings: %w", err)
	}
	// A signed-out agy leaves flags out of its help.
	return has || p.Version().Has(agy.SettingsFlag), nil
}

func lacksSettings() error {
	return fmt.Errorf("this agy has no --settings flag, which came with %s; run `agy update`", agy.SettingsFlag.Since())
}

// PrivateSettings returns the settings that must reach agy in a file, since they hold more than
// the command line showed, or "". typed and granted are the caller's --settings and the run's.
func PrivateSettings(s *settings.Settings, typed, granted string, agySettings *config.Reader) string {
	if granted == typed {
		return strings.TrimSpace(agySettings.Piped())
	}
	saved, _ := agySettings.Saved() // What cannot be read is not merged in.
	hasSaved := len(saved.Allow)+len(saved.Ask)+len(saved.Deny)+len(saved.UnknownPermissions()) > 0
	if (typed != "" && !jsonc.IsInline(typed)) || (hasSaved && strings.Contains(granted, `"permissions"`)) || !s.RulesAreFlags() {
		return granted
	}
	return ""
}
