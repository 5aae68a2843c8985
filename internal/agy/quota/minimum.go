package quota

import (
	"errors"
	"math"
	"strconv"
	"time"

	"agy-wrap/internal/exit"
)

// belowMinimum is also the code of the verdict "quota" under --check.
const belowMinimum exit.Code = 10

// CheckMinimum fails if a window has less than percent left at now, if a pool is
// spent, or if the report has no fresh figure to compare.
func (r Report) CheckMinimum(percent float64, now time.Time) error {
	if len(r.Spent) > 0 && percent > 0 {
		return belowMinimum.Errorf("%s", r.Spent[0].Describe(now))
	}
	judged := len(r.Spent) > 0
	for _, g := range r.Groups {
		for _, w := range g.Windows {
			left, ok := r.Left(w, now)
			if ok && percentLeft(left) < percent {
				return belowMinimum.Errorf("%s has %s of its %s window left, less than %v%%", g.Name, WholePercent(left), w.Label(), percent)
			}
			judged = judged || ok || w.Disabled
		}
	}
	switch {
	case !judged:
		return errors.New("agy gave no figure to compare with --min")
	case r.Stale:
		return errors.New("stale figures cannot show that --min is met")
	}
	return nil
}

// percentLeft rounds away the error of agy's 32-bit fractions, in which 35% is
// 0.3499999940.
func percentLeft(fraction float64) float64 { return math.Round(fraction*1e6) / 1e4 }

// WholePercent formats a fraction. It rounds down, so that it never promises more than is there.
func WholePercent(fraction float64) string {
	if p := percentLeft(fraction); p == 0 || p >= 1 {
		return strconv.Itoa(int(p)) + "%"
	}
	return "<1%"
}
