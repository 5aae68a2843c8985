package usage

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/effort"
	"agy-wrap/internal/settings"
)

// A Report is the result of [Sum]. Its JSON is public.
type Report struct {
	By    string `json:"by"`
	Rows  []*Row `json:"rows"`
	Total Row    `json:"total"`
	// Models are those that were called.
	Models []effort.Model `json:"-"`
}

// A Row has one of ID, Day and Model, unless it is the total.
type Row struct {
	ID    string        `json:"id,omitempty"`
	Title string        `json:"title,omitempty"`
	Day   string        `json:"day,omitempty"`
	Model string        `json:"model,omitempty"`
	Calls int           `json:"calls"`
	Usage catalog.Usage `json:"usage"`
	Cost

	updated time.Time
}

// Sum adds up the calls in ledgers by "conversation", local "day" or "model".
// Conversations and days come newest first, and models by their tokens, most first.
func Sum(ledgers iter.Seq2[catalog.Ledger, error], by string, prices Prices) (Report, error) {
	report := Report{By: by, Rows: []*Row{}}
	rows := map[Row]*Row{}
	found := map[[2]string]settings.Price{} // There are many calls and few models.
	for ledger, err := range ledgers {
		if err != nil {
			return Report{}, err
		}
		for _, call := range ledger.Calls {
			key := emptyRow(by, ledger.Summary, call)
			row := rows[key]
			if row == nil {
				row = new(key)
				rows[key] = row
				report.Rows = append(report.Rows, row)
			}
			model := [2]string{call.Model, call.ModelID}
			price, ok := found[model]
			if !ok {
				price = prices.Of(call.Model, call.ModelID)
				found[model] = price
				report.Models = append(report.Models, effort.Model{ID: call.ModelID, Label: call.Model})
			}
			row.add(call.Usage, price)
			report.Total.add(call.Usage, price)
		}
	}
	slices.SortFunc(report.Rows, func(a, b *Row) int {
		return cmp.Or(b.updated.Compare(a.updated), cmp.Compare(b.Day, a.Day), cmp.Compare(b.Usage.Total(), a.Usage.Total()),
			cmp.Compare(a.ID, b.ID), cmp.Compare(a.Model, b.Model))
	})
	return report, nil
}

// emptyRow returns the row that call belongs in, with nothing counted yet.
func emptyRow(by string, conversation catalog.Summary, call catalog.Call) Row {
	switch by {
	case "day":
		return Row{Day: cmp.Or(call.Time, conversation.Updated).Local().Format(time.DateOnly)}
	case "model":
		return Row{Model: call.Model}
	}
	return Row{ID: conversation.ID, Title: conversation.Title, updated: conversation.Updated}
}

func (r *Row) add(tokens catalog.Usage, price settings.Price) {
	r.Calls++
	r.Usage.Add(tokens)
	r.Add(tokens, price)
}
