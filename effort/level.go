package effort

import (
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/text"
)

// A Level is a value of agy's --effort flag, and the suffix of a model id.
type Level string

// agy's levels, weakest first.
const (
	Low    Level = "low"
	Medium Level = "medium"
	High   Level = "high"
	XHigh  Level = "xhigh"
	Max    Level = "max"
)

// rank orders the levels. It is -1 for anything else.
func (l Level) rank() int {
	return slices.Index([]Level{Low, Medium, High, XHigh, Max}, l)
}

// title returns the level as labels spell it.
func (l Level) title() string {
	return [...]string{"Low", "Medium", "High", "XHigh", "Max"}[l.rank()]
}

// HostLevels returns the names that [ParseLevel] takes, weakest first.
func HostLevels() []string {
	return []string{"off", "minimal", "low", "medium", "adaptive", "high", "xhigh", "max", "ultra"}
}

// ParseLevel returns agy's level for a host's name of one, in any case. agy
// cannot stop a model from thinking, so off (or none) is [Low].
func ParseLevel(name string) (Level, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "off", "none", "minimal", "low":
		return Low, nil
	case "medium", "adaptive":
		return Medium, nil
	case "high":
		return High, nil
	case "xhigh":
		return XHigh, nil
	case "max", "ultra":
		return Max, nil
	}
	return "", fmt.Errorf("unknown level %q%s (levels: %s)",
		text.Head(name, maxName), text.DidYouMean(name, HostLevels()), strings.Join(HostLevels(), ", "))
}

// nearest returns the level in have, which is sorted and not empty, that is
// closest to want.
func nearest(want Level, have []Level, tieUp bool) Level {
	distance := func(l Level) int { return max(l.rank()-want.rank(), want.rank()-l.rank()) }
	best := have[0]
	for _, l := range have[1:] {
		if d := distance(l); d < distance(best) || (tieUp && d == distance(best)) {
			best = l
		}
	}
	return best
}

func joinLevels(levels []Level) string {
	names := make([]string, len(levels))
	for i, l := range levels {
		names[i] = string(l)
	}
	return strings.Join(names, ", ")
}
