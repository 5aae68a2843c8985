package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agy-wrap/effort"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/settings"
)

type familiesCmd struct {
	Refresh bool `help:"Ask agy again, whatever is cached."`
	JSON    bool `name:"json" help:"Print JSON."`
}

// A familyReport is the output of families --json.
type familyReport struct {
	// Source is "agy", "stale" for an old list of agy's, or "built-in".
	Source  string     `json:"source"`
	Fetched *time.Time `json:"fetched"`
	// Error says why the source is not "agy".
	Error    string      `json:"error,omitempty"`
	Families []familyRow `json:"families"`
}

type familyRow struct {
	ID      string         `json:"id"`
	Label   string         `json:"label"`
	Levels  []effort.Level `json:"levels"`
	Aliases []string       `json:"aliases"`
	// Images is nil if it is not known whether the model takes them.
	Images *bool `json:"images"`
}

// families returns agy's families, else those of an old list, else the
// built-in ones.
func (a *app) families(s *settings.Settings, refresh bool) familyReport {
	var list probe.List
	p, err := a.prober(s)
	if err == nil && refresh {
		list, err = p.RefreshModels()
	} else if err == nil {
		list, err = p.Models()
	}
	report := familyReport{Source: "agy", Fetched: new(list.Time.UTC().Truncate(time.Second))}
	if err != nil {
		report.Source, report.Error = "stale", err.Error()
	}
	if len(list.Models) == 0 {
		report.Source, report.Fetched, list.Models = "built-in", nil, effort.Builtin()
	}
	for _, f := range effort.Families(list.Models, s.Aliases) {
		// Copied into empty slices, so that JSON has [] and not null.
		row := familyRow{ID: f.ID, Label: f.Label, Levels: append([]effort.Level{}, f.Levels...), Aliases: append([]string{}, f.Aliases...)}
		if takes, known := effort.TakesImages(f.ID); known {
			row.Images = &takes
		}
		report.Families = append(report.Families, row)
	}
	return report
}

func (c familiesCmd) Run(a *app) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	report := a.families(s, c.Refresh)
	switch report.Source {
	case "stale":
		a.warnf("showing agy's stale list of %s: %s", report.Fetched.Local().Format(time.DateTime), report.Error)
	case "built-in":
		a.warnf("showing the built-in table, which may differ from your account: %s", report.Error)
	}
	if c.JSON {
		return a.printJSON(report)
	}
	var rows [][]string
	for _, f := range report.Families {
		images := "unknown"
		if f.Images != nil && *f.Images {
			images = "yes"
		} else if f.Images != nil {
			images = "no"
		}
		levels := strings.Trim(fmt.Sprint(f.Levels), "[]")
		rows = append(rows, []string{f.ID, cmp.Or(levels, "-"), images, cmp.Or(strings.Join(f.Aliases, " "), "-")})
	}
	columns := []view.Column{{Title: "FAMILY", Style: view.Cyan}, {Title: "LEVELS"}, {Title: "IMAGES", Drop: 1}, {Title: "ALIASES", Min: 8}}
	return view.New(a.stdout, a.env).Table(columns, rows)
}
