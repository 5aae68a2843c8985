package plan

import (
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/settings"
)

// feedsTurns reports whether the wrapper reads a call's stream input, and treats
// each turn of it as a one-shot turn. A flag that needs this asks for it.
func feedsTurns(c Call) bool {
	s := c.Settings
	if c.Kind != agy.StreamInput || settings.StreamTurns.Given(s) {
		return c.Kind == agy.StreamInput && settings.StreamTurns.In(s)
	}
	return slices.ContainsFunc(s.All(), func(setting settings.Setting) bool {
		needsIt := takes(fedRow, setting.Needs) && !takes(streamRow, setting.Needs) && setting.Scope != settings.FlagOnly
		return needsIt && setting.Origin.Source == settings.Flag && setting.Asks()
	})
}
