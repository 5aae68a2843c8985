package usage

import (
	"fmt"
	"maps"
	"slices"

	"agy-wrap/effort"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// IdleKeys returns a warning for each key of the table [prices] that prices none of
// models, or that another key overrides.
func IdleKeys(table map[string]settings.Price, models []effort.Model) (warnings []string) {
	known := map[string]bool{}
	var ids []string
	for _, m := range models {
		for _, key := range lookupKeys(m.Label, m.ID) {
			known[key] = key != ""
		}
		if m.ID != "" {
			ids = append(ids, m.ID)
		}
	}
	for _, family := range effort.Families(models, nil) {
		ids = append(ids, family.ID)
	}
	spelled := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := priceKey(name)
		switch {
		case spelled[key] != "":
			warnings = append(warnings, fmt.Sprintf("[prices.%q] has no effect, since [prices.%q] is for the same model; remove one", spelled[key], name))
		case !known[key]:
			warnings = append(warnings, fmt.Sprintf("[prices.%q] is for no known model%s", name, text.DidYouMean(name, ids)))
		}
		spelled[key] = name
	}
	return warnings
}
