package setup

import (
	"fmt"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

// GuardFlags checks the context guard's levels, and returns the flags for its hook.
// warn and urgent are the command's own flags, or nil. A level that no flag gave
// is left out, so that the hook follows the settings.
func GuardFlags(s *settings.Settings, warn, urgent *int) ([]string, error) {
	warnAt, warnFlag, err := guardLevel(s, "context-warn", s.ContextWarn, warn)
	if err != nil {
		return nil, err
	}
	urgentAt, urgentFlag, err := guardLevel(s, "context-urgent", s.ContextUrgent, urgent)
	if err != nil {
		return nil, err
	}
	if warnAt > urgentAt {
		return nil, exit.Usage.Errorf("context-warn (%d) is above context-urgent (%d); lower the one or raise the other", warnAt, urgentAt)
	}
	return append(warnFlag, urgentFlag...), nil
}

func guardLevel(s *settings.Settings, name string, configured int64, given *int) (percent int64, flag []string, err error) {
	percent = configured
	if given != nil {
		percent = int64(*given)
	}
	if percent < 1 || percent > 100 {
		return 0, nil, exit.Usage.Errorf("--%s: %d is not a percentage from 1 to 100", name, percent)
	}
	// As a setting, the flag may also stand before the command.
	if given != nil || s.Origin(name).Source == settings.Flag {
		flag = []string{fmt.Sprintf("--%s=%d", name, percent)}
	}
	return percent, flag, nil
}
