package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
)

// serviceScript returns the actions that the file of the knob SERVICE has for a turn on model.
func (s *sim) serviceScript(model string) (actions string, found bool) {
	path := s.knobs.get("SERVICE")
	data, _ := os.ReadFile(path) // Without the file, the service is well.
	lines := slices.Collect(strings.Lines(string(data)))
	for i, line := range lines {
		when, actions, _ := strings.Cut(strings.TrimSpace(line), ":")
		percent, err := strconv.Atoi(strings.TrimSuffix(when, "%"))
		switch {
		case when == "next":
			s.record.report(os.WriteFile(path, []byte(strings.Join(slices.Delete(lines, i, i+1), "")), 0o600))
			return actions, true
		case err == nil && rand.IntN(100) < percent, when != "" && strings.HasPrefix(model, when):
			return actions, true
		}
	}
	return "", false
}
