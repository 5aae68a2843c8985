package turn

import (
	"cmp"
	"strings"

	"agy-wrap/effort"
	"agy-wrap/internal/text"
)

// withoutModelList returns agy's refusal of a model with the next step in place of the list
// of every model, at every level, that agy appends.
func withoutModelList(refusal, model string) string {
	cause, list, hasList := strings.Cut(refusal, "\nAvailable models:")
	if !hasList {
		return refusal
	}
	models, _ := effort.ParseModels(list) // Without them there is no suggestion.
	var names []string
	for _, f := range effort.Families(models, nil) {
		names = append(append(names, f.Aliases...), f.ID)
		for _, level := range f.Levels {
			for _, name := range append([]string{f.ID}, f.Aliases...) {
				// A level is suggested only to one who gave it.
				if strings.HasSuffix(model, "-"+string(level)) {
					names = append(names, name+"-"+string(level))
				}
			}
		}
	}
	return cause + cmp.Or(text.DidYouMean(model, names), "; agy-wrap families lists your models")
}
