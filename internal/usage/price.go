// Package usage prices tokens by the user's [prices], and sums the calls that
// agy has stored.
package usage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/effort"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// Prices finds the price of a model. The zero value knows none.
type Prices struct{ byKey map[string]settings.Price }

// NewPrices indexes the table [prices]. A key of it may be a model's name or id
// in any spelling, with or without its level.
func NewPrices(table map[string]settings.Price) Prices {
	byKey := map[string]settings.Price{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		byKey[priceKey(name)] = table[name]
	}
	return Prices{byKey}
}

// Of returns the price of the model with this name and id, one of which may be "".
// A model that is not listed gets the zero Price, never that of another model.
func (p Prices) Of(name, id string) settings.Price {
	for _, key := range lookupKeys(name, id) {
		if price, ok := p.byKey[key]; ok {
			return price
		}
	}
	return settings.Price{}
}

// lookupKeys returns the keys that may price a model, the most exact first.
func lookupKeys(name, id string) [4]string {
	name, id = priceKey(name), priceKey(id)
	return [...]string{name, id, withoutLevel(name), withoutLevel(id)}
}

// priceKey gives "Gemini 3.1 Pro (High)" and gemini-3.1-pro-high one spelling.
func priceKey(model string) string {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return strings.ContainsRune(" -_.()", r) })
	return strings.Join(words, "-")
}

func withoutLevel(key string) string {
	for _, level := range [...]string{"-minimal", "-low", "-medium", "-high", "-xhigh", "-max", "-thinking"} {
		if family, ok := strings.CutSuffix(key, level); ok {
			return family
		}
	}
	return key
}

// A Cost is what some tokens cost. The zero value covers no tokens.
type Cost struct {
	// Amount covers the tokens that have a price, and is nil if none has.
	Amount *float64 `json:"cost"`
	// Unpriced counts the other tokens.
	Unpriced int64 `json:"unpriced_tokens"`
}

// Add adds the cost of tokens at price.
func (c *Cost) Add(tokens catalog.Usage, price settings.Price) {
	c.charge(tokens.Input, price.Input)
	c.charge(tokens.Output, price.Output)
	c.charge(tokens.CacheRead, price.CacheRead)
	c.charge(tokens.CacheWrite, price.CacheWrite)
}

func (c *Cost) charge(tokens int64, perMillion *float64) {
	if perMillion == nil || tokens == 0 {
		c.Unpriced += tokens
		return
	}
	if c.Amount == nil {
		c.Amount = new(float64)
	}
	*c.Amount += float64(tokens) * *perMillion / 1e6
}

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
