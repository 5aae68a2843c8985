package setup

import (
	"fmt"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

// GuardFlags checks the context guard's levels, and returns the flags for its hook. A level
// that no flag gave is left out, so that the hook follows the settings.
func GuardFlags(s *settings.Settings) (flags []string, err error) {
	if warn, urgent := settings.ContextWarn.In(s), settings.ContextUrgent.In(s); warn > urgent {
		return nil, exit.Usage.Errorf("context-warn (%d) is above context-urgent (%d); lower the one or raise the other", warn, urgent)
	}
	for _, level := range []settings.Key[int64]{settings.ContextWarn, settings.ContextUrgent} {
		if level.Origin(s).Source == settings.Flag {
			flags = append(flags, fmt.Sprintf("--%s=%d", level.Name, level.In(s)))
		}
	}
	return flags, nil
}
