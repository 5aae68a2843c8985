package thread

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseAge returns the time that value names: an age such as 12h or 7d before now, or a
// local date with an optional time of day. For "" it returns the zero Time.
func ParseAge(value string, now time.Time) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	stamp := strings.Replace(strings.TrimSpace(value), " ", "T", 1)
	for _, layout := range [...]string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, stamp, time.Local); err == nil {
			return t, nil
		}
	}
	if age, err := time.ParseDuration(strings.Replace(stamp, "min", "m", 1)); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		count, ok := strings.CutSuffix(strings.ToLower(stamp), unit)
		n, err := strconv.ParseUint(count, 10, 16)
		if ok && err == nil {
			return now.AddDate(0, 0, -days*int(n)), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither an age such as 12h, 7d or 2w nor a date such as 2026-06-28", value)
}

// ParseCutoff is [ParseAge] for a deletion, where a slip would take recent conversations.
func ParseCutoff(value string, now time.Time) (time.Time, error) {
	count, endsInM := strings.CutSuffix(strings.ToLower(strings.TrimSpace(value)), "m")
	if n, err := strconv.ParseFloat(count, 64); endsInM && err == nil {
		return time.Time{}, fmt.Errorf("%q could mean months or minutes; write %.0fd or %smin", value, 30*n, count)
	}
	cutoff, err := ParseAge(value, now)
	switch {
	case err != nil:
		return time.Time{}, err
	case value == "":
		return time.Time{}, errors.New("it needs an age such as 30d")
	case cutoff.After(now):
		return time.Time{}, fmt.Errorf("%q lies in the future; to take every conversation, write 0s", value)
	}
	return cutoff, nil
}
