package plan

import "agy-wrap/internal/settings"

// OnStream returns the kind of run that s makes of stream input, and the settings
// that ask for something, by whether they apply to it.
func OnStream(s *settings.Settings) (kind string, applied, void []settings.Setting) {
	row := streamRow
	switch {
	case settings.Off.In(s):
		row = offRow
	case settings.StreamTurns.In(s):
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
