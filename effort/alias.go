package effort

import (
	"fmt"
	"slices"
	"strings"
)

// maxAliasSteps is the longest chain of aliases that is followed.
const maxAliasSteps = 100

// expand follows the user's aliases from name. A level may be added to an
// alias (fast-high), and then beats any level further down the chain.
func expand(name string, aliases map[string]string) (string, error) {
	var seen []string
	var level Level
	for {
		key := name
		target, ok := aliases[key]
		if !ok {
			var named Level
			key, named = cutLevel(name)
			// flash = "flash-low" is no loop: it means the built-in flash.
			target, ok = aliases[key]
			if !ok || slices.Contains(seen, key) {
				break
			}
			if level == "" {
				level = named
			}
		}
		if target == key {
			break
		}
		switch {
		case slices.Contains(seen, key):
			return "", fmt.Errorf("aliases form a loop (%s); point one of them at a model", strings.Join(append(seen, key), " -> "))
		case len(seen) == maxAliasSteps:
			return "", fmt.Errorf("alias %q leads through more than the limit of %d aliases", seen[0], maxAliasSteps)
		case strings.TrimSpace(target) == "":
			return "", fmt.Errorf("alias %q is empty; point it at a model", key)
		}
		seen, name = append(seen, key), target
	}
	if level != "" {
		base, _ := cutLevel(name)
		if isLabel(base) {
			return base + " (" + level.title() + ")", nil
		}
		return base + "-" + string(level), nil
	}
	return name, nil
}
