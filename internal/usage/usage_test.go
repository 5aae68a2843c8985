package usage

import (
	"reflect"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/effort"
	"agy-wrap/internal/settings"
)

var prices = NewPrices(map[string]settings.Price{
	"gemini-3.1-pro":        {Input: new(2.0), Output: new(12.0)},
	"Gemini 3.1 Pro (High)": {Input: new(4.0), Output: new(0.0)},
	"gemini-3.8":            {Input: new(1000.0)},
})

func TestCost(t *testing.T) {
	tokens := catalog.Usage{Input: 1_000_000, Output: 500_000, CacheRead: 7}
	for _, c := range []struct {
		name, id string
		want     Cost
	}{
		{"Gemini 3.1 Pro (Low)", "", Cost{new(8.0), 7}},
		{"", "gemini-3.1-pro-high", Cost{new(4.0), 7}},
		{"Gemini 3.1 Pro (Low)", "gemini-3.1-pro-high", Cost{new(4.0), 7}},
		{"Gemini 3.8 Flash", "", Cost{nil, 1_500_007}},
	} {
		var got Cost
		got.Add(tokens, prices.Of(c.name, c.id))
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q, %q: got %+v, want %+v", c.name, c.id, got, c.want)
		}
	}
}

func TestSumByModel(t *testing.T) {
	ledger := catalog.Ledger{Calls: []catalog.Call{
		{Model: "other", Usage: catalog.Usage{Input: 5}},
		{Model: "gemini-3.1-pro", Usage: catalog.Usage{Input: 1_000_000}},
		{Model: "gemini-3.1-pro", Usage: catalog.Usage{Input: 500_000}},
	}}
	got, err := Sum(func(yield func(catalog.Ledger, error) bool) { yield(ledger, nil) }, "model", prices)
	want := Report{
		By: "model",
		Rows: []*Row{
			{Model: "gemini-3.1-pro", Calls: 2, Usage: catalog.Usage{Input: 1_500_000}, Cost: Cost{new(3.0), 0}},
			{Model: "other", Calls: 1, Usage: catalog.Usage{Input: 5}, Cost: Cost{nil, 5}},
		},
		Total: Row{Calls: 3, Usage: catalog.Usage{Input: 1_500_005}, Cost: Cost{new(3.0), 5}},
	}
	want.Models = []effort.Model{{Label: "other"}, {Label: "gemini-3.1-pro"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
