package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/view"
)

type familiesCmd struct {
	Refresh bool `help:"Ask agy again, whatever is cached."`
	jsonFlag
}

func (c familiesCmd) Run(out console, in plan.Invocation, s *settings.Settings) error {
	p, err := newProber(out, in, s)
	report := p.Families(s.Aliases, c.Refresh)
	if err != nil {
		report.Error = err.Error() // Without agy, p gives the built-in list but not the reason.
	}
	switch report.Source {
	case "stale":
		out.warnf("showing agy's stale list of %s: %s", report.Fetched.Local().Format(time.DateTime), report.Error)
	case "built-in":
		out.warnf("showing the built-in table, which may differ from your account: %s", report.Error)
	}
	warnOfUnknownAliases(out, s.Aliases, knownModels(p))
	if out.json {
		return out.printJSON(report)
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
	return out.screen().Table(columns, rows)
}
