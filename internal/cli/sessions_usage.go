package cli

import (
	"cmp"
	"fmt"
	"strings"

	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/usage"
	"agy-wrap/internal/view"
)

type sessionsUsageCmd struct {
	Conversation string `arg:"" optional:"" help:"Only this one: an id, the start of one, a session name, or last."`
	By           string `enum:"conversation, day, model" default:"conversation" help:"What to sum by: ${enum}."`
	filterFlags
}

func (c sessionsUsageCmd) Run(in plan.Invocation, s *settings.Settings, b *browser) error {
	filter, err := c.filter(b, 0, c.Conversation)
	if err != nil {
		return err
	}
	filter.Subagents = true
	return b.failIfIncomplete(func() error {
		report, err := usage.Sum(b.catalog.Usage(b.ctx, filter), c.By, usage.NewPrices(s.Prices))
		if err != nil {
			return err
		}
		b.progress.Clear()
		if len(s.Prices) > 0 {
			p, _ := newProber(b.out, in, s) // Without agy, only the built-in models are known.
			warnOfUnknownPrices(b.out, s.Prices, append(knownModels(p), report.Models...))
		}
		return b.usageTable(report, len(s.Prices) > 0)
	})
}

func (b *browser) usageTable(report usage.Report, priced bool) error {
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
	cells := func(name string, r *usage.Row) []string {
		u := r.Usage
		row := []string{name, view.Count(r.Calls), view.Count(u.Input), view.Count(u.CacheRead), view.Count(u.Output), view.Count(u.Thinking)}
		if priced {
			row = append(row, costCell(r.Cost))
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
	if err == nil && priced && !b.out.json && report.Total.Unpriced > 0 {
		_, err = fmt.Fprintf(b.out.stdout, "\n%s tokens have no price in [prices] and are not in the cost.\n", view.Count(report.Total.Unpriced))
	}
	return err
}

func costCell(c usage.Cost) string {
	switch {
	case c.Amount == nil:
		return "no price"
	case c.Unpriced > 0:
		return fmt.Sprintf("≥%.2f", *c.Amount)
	}
	return fmt.Sprintf("%.2f", *c.Amount)
}
