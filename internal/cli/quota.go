package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type quotaCmd struct {
	Group   string  `placeholder:"WORD" help:"Only the groups whose name or description has this word, such as gemini."`
	Min     *string `placeholder:"PERCENT" help:"Exit with 10 if a window has less than this left."`
	Refresh bool    `help:"Ask agy again, whatever is cached."`
	jsonFlag
}

func (c quotaCmd) Run(out console, in plan.Invocation, s *settings.Settings) error {
	var minimum float64
	if c.Min != nil {
		var err error
		minimum, err = strconv.ParseFloat(strings.TrimSuffix(*c.Min, "%"), 64)
		if err != nil || math.IsNaN(minimum) || minimum < 0 || minimum > 100 {
			return exit.Usage.Errorf("--min: %q is no percentage from 0 to 100", *c.Min)
		}
	}
	p, err := newProber(out, in, s)
	if err != nil {
		return err
	}
	spent := plan.NewCall(in, s).SpentNow()
	report, err := quota.Get(context.Background(), p, c.Refresh)
	switch {
	case err != nil && len(spent) == 0:
		return err
	case err != nil:
		out.warnOf(err)
	}
	report.Spent = spent
	report, err = report.Only(c.Group)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	if report.Stale {
		out.warnf("these figures are stale: %s", report.Error)
	}
	now := time.Now()
	if err := out.report(report, quotaText(out.screen(), report, now)); err != nil || c.Min == nil {
		return err
	}
	return report.CheckMinimum(minimum, now)
}

func quotaText(screen view.Screen, report quota.Report, now time.Time) string {
	out := new(strings.Builder)
	if report.Stale {
		fmt.Fprintf(out, "Stale: as of %s ago\n", roughly(now.Sub(report.Fetched)))
	}
	layout := fitQuota(report, now, screen.Width)
	for _, g := range report.Groups {
		fmt.Fprintln(out, screen.Paint(view.Bold, screen.Fit(text.Line(g.Name), 0)))
		for _, w := range g.Windows {
			fmt.Fprintln(out, layout.line(screen, report, w, now))
		}
	}
	for _, spent := range report.Spent {
		const label = "Spent:"
		lines := screen.Wrap(text.Line(spent.Describe(now)), len(label)+1)
		fmt.Fprintln(out, screen.Paint(view.Red, label), strings.Join(lines, "\n"+strings.Repeat(" ", len(label)+1)))
	}
	return out.String()
}

// A quotaLayout is how much room the parts of a window's line get.
type quotaLayout struct {
	labelWidth, barCells int
	// withDates adds the date of each reset to the time until it.
	withDates bool
}

// fitQuota returns the fullest layout within width, of which 0 is no limit. The
// bars shrink before the dates go, and no figure is ever cut.
func fitQuota(report quota.Report, now time.Time, width int) quotaLayout {
	var windows []quota.Window
	labelWidth := 0
	for _, g := range report.Groups {
		windows = append(windows, g.Windows...)
	}
	for _, w := range windows {
		labelWidth = max(labelWidth, view.Width(w.Label()))
	}
	for _, l := range []quotaLayout{{labelWidth, 20, true}, {labelWidth, 10, true}, {labelWidth, 20, false}, {labelWidth, 10, false}} {
		overflows := func(w quota.Window) bool { return view.Width(l.line(view.Screen{}, report, w, now)) > width }
		if width == 0 || !slices.ContainsFunc(windows, overflows) {
			return l
		}
	}
	return quotaLayout{labelWidth: labelWidth}
}

func (l quotaLayout) line(screen view.Screen, report quota.Report, w quota.Window, now time.Time) string {
	state := "unknown"
	left, known := report.Left(w, now)
	if known {
		state = fmt.Sprintf("%s %4s left", screen.Paint(quotaColor(left), view.Bar(left, l.barCells)), quota.WholePercent(left))
	} else if w.Disabled {
		state = "disabled"
	}
	if w.Reset != nil {
		state += "  " + l.reset(*w.Reset, now)
	}
	return "  " + w.Label() + strings.Repeat(" ", l.labelWidth-view.Width(w.Label())+2) + state
}

func (l quotaLayout) reset(at, now time.Time) string {
	date := at.Local().Format("Mon 2 Jan 15:04 MST")
	switch {
	case at.After(now) && l.withDates:
		return fmt.Sprintf("resets in %s (%s)", roughly(at.Sub(now)), date)
	case at.After(now):
		return "resets in " + roughly(at.Sub(now))
	case l.withDates:
		return "reset at " + date
	}
	return "reset " + roughly(now.Sub(at)) + " ago"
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
