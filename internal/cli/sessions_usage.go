package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

type sessionsUsageCmd struct {
	Conversation string `arg:"" optional:"" help:"Only this one: an id, the start of one, a session name, or last."`
	By           string `enum:"conversation,day,model" default:"conversation" help:"What to sum by: ${enum}."`
	filterFlags
}

// A usageRow has one of ID, Day and Model, unless it is the total.
type usageRow struct {
	ID    string        `json:"id,omitempty"`
	Title string        `json:"title,omitempty"`
	Day   string        `json:"day,omitempty"`
	Model string        `json:"model,omitempty"`
	Calls int           `json:"calls"`
	Usage catalog.Usage `json:"usage"`
	// Cost covers the tokens that have a price, and is null if none has.
	Cost     *float64 `json:"cost"`
	Unpriced int64    `json:"unpriced_tokens"`

	updated time.Time
}

func (r *usageRow) add(u catalog.Usage, price *settings.Price) {
	r.Calls++
	r.Usage.Add(u)
	r.charge(u.Input, price.Input)
	r.charge(u.Output, price.Output)
	r.charge(u.CacheRead, price.CacheRead)
	r.charge(u.CacheWrite, price.CacheWrite)
}

func (r *usageRow) charge(tokens int64, perMillion *float64) {
	if perMillion == nil || tokens == 0 {
		r.Unpriced += tokens
		return
	}
	if r.Cost == nil {
		r.Cost = new(float64)
	}
	*r.Cost += float64(tokens) * *perMillion / 1e6
}

type usageReport struct {
	By    string      `json:"by"`
	Rows  []*usageRow `json:"rows"`
	Total usageRow    `json:"total"`
}

func (c sessionsUsageCmd) Run(a *app, sessions *sessionsCmd) error {
	s, err := a.settings()
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	filter, err := c.filter(a, 0)
	if err != nil {
		return err
	}
	filter.Subagents = true
	return sessions.browse(a, func(b *browser) error {
		if c.Conversation != "" {
			if filter.ID, err = b.resolve(c.Conversation); err != nil {
				return err
			}
		}
		report, err := c.sum(b, filter, pricer(s.Prices))
		if err != nil {
			return err
		}
		return b.usageTable(report, len(s.Prices) > 0)
	})
}

func (c sessionsUsageCmd) sum(b *browser, filter catalog.Filter, priceOf func(catalog.Call) *settings.Price) (usageReport, error) {
	report := usageReport{By: c.By, Rows: []*usageRow{}}
	rows := map[usageRow]*usageRow{}
	for ledger, err := range b.catalog.Usage(b.ctx, filter) {
		if err != nil {
			return report, err
		}
		for _, call := range ledger.Calls {
			var key usageRow
			switch c.By {
			case "day":
				key.Day = cmp.Or(call.Time, ledger.Updated).Local().Format(time.DateOnly)
			case "model":
				key.Model = call.Model
			default:
				key.ID, key.Title, key.updated = ledger.ID, ledger.Title, ledger.Updated
			}
			row := rows[key]
			if row == nil {
				row = new(key)
				rows[key], report.Rows = row, append(report.Rows, row)
			}
			price := priceOf(call)
			row.add(call.Usage, price)
			report.Total.add(call.Usage, price)
		}
	}
	slices.SortFunc(report.Rows, func(a, b *usageRow) int {
		return cmp.Or(b.updated.Compare(a.updated), cmp.Compare(b.Day, a.Day), cmp.Compare(b.Usage.Total(), a.Usage.Total()),
			cmp.Compare(a.ID, b.ID), cmp.Compare(a.Model, b.Model))
	})
	return report, nil
}

// pricer returns the lookup of a call's price. A key of [prices] may be the
// model's name or id in any spelling, with or without its level; another model
// is never taken in its place.
func pricer(prices map[string]settings.Price) func(catalog.Call) *settings.Price {
	byKey := map[string]*settings.Price{}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		byKey[priceKey(name)] = new(prices[name])
	}
	found := map[[2]string]*settings.Price{}
	return func(call catalog.Call) *settings.Price {
		model := [2]string{call.Model, call.ModelID}
		price, ok := found[model]
		if !ok {
			name, id := priceKey(call.Model), priceKey(call.ModelID)
			price = cmp.Or(byKey[name], byKey[id], byKey[withoutLevel(name)], byKey[withoutLevel(id)], new(settings.Price))
			found[model] = price
		}
		return price
	}
}

// priceKey gives "Gemini 3.1 Pro (High)" and gemini-3.1-pro-high one spelling.
func priceKey(model string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return strings.ContainsRune(" -_.()", r) }), "-")
}

func withoutLevel(key string) string {
	for _, level := range [...]string{"-minimal", "-low", "-medium", "-high", "-xhigh", "-max", "-thinking"} {
		if family, ok := strings.CutSuffix(key, level); ok {
			return family
		}
	}
	return key
}

func (b *browser) usageTable(report usageReport, priced bool) error {
	columns := []view.Column{
		{Title: strings.ToUpper(report.By), Style: view.Cyan},
		{Title: "CALLS", Right: true, Drop: 4},
		{Title: "INPUT", Right: true},
		{Title: "CACHE READ", Right: true, Drop: 1},
		{Title: "OUTPUT", Right: true},
		{Title: "THINKING", Right: true, Drop: 3},
	}
	if priced {
		columns = append(columns, view.Column{Title: "COST", Right: true})
	}
	if report.By == "conversation" {
		columns[0].Title = "ID"
		columns = append(columns, view.Column{Title: "TITLE", Min: 20, Drop: 2})
	}
	cells := func(name string, r *usageRow) []string {
		u := r.Usage
		row := []string{name, view.Count(r.Calls), view.Count(u.Input), view.Count(u.CacheRead), view.Count(u.Output), view.Count(u.Thinking)}
		if priced {
			row = append(row, r.cost())
		}
		return append(row, r.Title)[:len(columns)]
	}
	var rows [][]string
	for _, r := range report.Rows {
		rows = append(rows, cells(cmp.Or(b.shortID(r.ID), r.Day, r.Model), r))
	}
	if len(rows) > 0 {
		rows = append(rows, cells("total", &report.Total))
	}
	err := b.report(report, "No token counts.", columns, rows)
	if err == nil && priced && !b.json && report.Total.Unpriced > 0 {
		_, err = fmt.Fprintf(b.stdout, "\n%s tokens have no price in [prices] and are not in the cost.\n", view.Count(report.Total.Unpriced))
	}
	return err
}

func (r *usageRow) cost() string {
	switch {
	case r.Cost == nil:
		return "no price"
	case r.Unpriced > 0:
		return fmt.Sprintf("≥%.2f", *r.Cost)
	}
	return fmt.Sprintf("%.2f", *r.Cost)
}
