package plan

import "agy-wrap/internal/settings"

// OnStream returns the kind of run that s makes of stream input, and the settings
// that ask for something, by whether they apply to it.
func OnStream(s *settings.Settings) (kind string, applied, void []settings.Setting) {
	row := streamRow
	switch {
	case s.Off:
		row = offRow
	case s.StreamTurns:
		row = fedRow
	}
	for _, setting := range s.All() {
		switch {
		case !setting.Asks() || setting.Needs == settings.AnyStep:
		case whyNot(row, setting) == "":
			applied = append(applied, setting)
		default:
			void = append(void, setting)
		}
	}
	return table()[row].name, applied, void
}

// KeepsCodeOut names the setting for which stream input is refused where a workspace
// has code, or returns "".
func KeepsCodeOut(s *settings.Settings) string {
	var spec Spec
	spec.Settings = s
	mode, by := spec.workspaceMode()
	if mode != "refuse" && mode != "avoid" {
		return ""
	}
	return by
}
