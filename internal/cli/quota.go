package cli

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/text"
)

type quotaCmd struct {
	Group   string  `placeholder:"WORD" help:"Only the groups whose name or description has this word, such as gemini."`
	Min     *string `placeholder:"PERCENT" help:"Exit with 10 if a window has less than this left."`
	Refresh bool    `help:"Ask agy again, whatever is cached."`
	JSON    bool    `name:"json" help:"Print JSON."`
}

func (c quotaCmd) Run(a *app) error {
	var minimum float64
	if c.Min != nil {
		var err error
		minimum, err = strconv.ParseFloat(strings.TrimSuffix(*c.Min, "%"), 64)
		if err != nil || math.IsNaN(minimum) || minimum < 0 || minimum > 100 {
			return exit.Usage.Errorf("--min: %q is no percentage from 0 to 100", *c.Min)
		}
	}
	s, err := a.settings()
	if err != nil {
		return err
	}
	p, err := a.prober(s)
	if err != nil {
		return err
	}
	spent := plan.NewCall(a.invocation(), s).SpentNow()
	report, err := quota.Get(context.Background(), p, c.Refresh)
	switch {
	case err != nil && len(spent) == 0:
		return err
	case err != nil:
		a.warnf("%v", err)
	}
	report.Spent = spent
	report, err = report.Only(c.Group)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	if report.Stale {
		a.warnf("these figures are stale: %s", report.Error)
	}
	now := time.Now()
	if c.JSON {
		err = a.printJSON(report)
	} else {
		err = a.printQuota(report, now)
	}
	if err != nil || c.Min == nil {
		return err
	}
	return report.CheckMinimum(minimum, now)
}

func (a *app) printQuota(report quota.Report, now time.Time) error {
	const barWidth = 20
	screen := view.New(a.stdout, a.env)
	table := tabwriter.NewWriter(screen, 0, 0, 2, ' ', 0)
	if report.Stale {
		fmt.Fprintf(table, "Stale: as of %s ago\n", roughly(now.Sub(report.Fetched)))
	}
	for _, g := range report.Groups {
		fmt.Fprintln(table, screen.Paint(view.Bold, text.Line(g.Name)))
		for _, w := range g.Windows {
			state := "unknown"
			if left, ok := report.Left(w, now); ok {
				state = fmt.Sprintf("%s %4s left", screen.Paint(quotaColor(left), view.Bar(left, barWidth)), quota.WholePercent(left))
			} else if w.Disabled {
				state = "disabled"
			}
			if w.Reset != nil {
				at := w.Reset.Local().Format("Mon 2 Jan 15:04 MST")
				if w.Reset.After(now) {
					state += fmt.Sprintf("  resets in %s (%s)", roughly(w.Reset.Sub(now)), at)
				} else {
					state += "  reset at " + at
				}
			}
			fmt.Fprintf(table, "  %s\t%s\n", w.Label(), state)
		}
	}
	for _, spent := range report.Spent {
		fmt.Fprintln(table, screen.Paint(view.Red, "Spent:"), spent.Describe(now))
	}
	return table.Flush()
}

func quotaColor(left float64) view.Style {
	switch {
	case left < 0.05:
		return view.Red
	case left < 0.25:
		return view.Yellow
	}
	return view.Green
}

// roughly gives the two largest units of d.
func roughly(d time.Duration) string {
	minutes := int(d.Minutes())
	switch {
	case minutes >= 24*60:
		return fmt.Sprintf("%dd %dh", minutes/(24*60), minutes/60%24)
	case minutes >= 60:
		return fmt.Sprintf("%dh %dm", minutes/60, minutes%60)
	case minutes > 0:
		return fmt.Sprintf("%dm", minutes)
	}
	return fmt.Sprintf("%ds", max(int(d.Seconds()), 0))
}
