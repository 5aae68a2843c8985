package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/usage"
)

// priceOf returns what m costs by [prices].
func priceOf(c Call, m model) (*turn.Price, error) {
	name := m.flag
	if name == "" && len(c.Settings.Prices) > 0 {
		name = c.savedModel()
	}
	if name == "" {
		return nil, errors.New("name a model with --model, and give it one under [prices]")
	}
	withLevel := strings.TrimSuffix(name+"-"+m.effort, "-")
	price := priceList(c.Settings.Prices).find(withLevel, name)
	if price == nil {
		return nil, fmt.Errorf("give input and output under [prices.%q] in the config", name)
	}
	return price, nil
}

// A priceList is the table [prices].
type priceList map[string]settings.Price

// Of makes it a [turn.PriceList].
func (l priceList) Of(model string) *turn.Price { return l.find(model, "") }

// find is [usage.Prices.Of] for a turn. Cached tokens without a price count as input.
func (l priceList) find(name, id string) *turn.Price {
	price := usage.NewPrices(l).Of(name, id)
	if price.Input == nil || price.Output == nil {
		return nil
	}
	return &turn.Price{Input: *price.Input, Output: *price.Output, CacheRead: *cmp.Or(price.CacheRead, price.Input)}
}
