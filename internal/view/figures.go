package view

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Bar draws a share from 0 to 1 in n cells.
func Bar(share float64, n int) string {
	full := min(max(int(math.Round(share*float64(n))), 0), n)
	return strings.Repeat("█", full) + strings.Repeat("░", n-full)
}

// Sparkline draws values, from 0 to the highest, in at most n cells. A cell
// that stands for several shows their peak.
func Sparkline(values []int64, n int) string {
	if len(values) == 0 {
		return ""
	}
	levels := []rune("▁▂▃▄▅▆▇█")
	top := float64(max(slices.Max(values), 1))
	line := make([]rune, min(max(n, 1), len(values)))
	for i := range line {
		peak := max(slices.Max(values[i*len(values)/len(line):(i+1)*len(values)/len(line)]), 0)
		line[i] = levels[int(math.Round(float64(peak)/top*float64(len(levels)-1)))]
	}
	return string(line)
}

// Count writes a number in groups of three digits.
func Count[T int | int64](n T) string { return humanize.Comma(int64(n)) }

// Counted writes a number with its noun, which takes an s for the plural.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Bytes writes a size in decimal units, as the settings count them.
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	if size < 9.95 && units[0] != "B" {
		return fmt.Sprintf("%.1f %s", size, units[0])
	}
	return fmt.Sprintf("%.0f %s", size, units[0])
}

// Ago writes how long before now t was, or its date if that is over a month.
func Ago(t, now time.Time) string {
	const day = 24 * time.Hour
	d := now.Sub(t)
	switch {
	case t.IsZero():
		return ""
	case d.Abs() < time.Minute:
		return "just now"
	case d < 0 || d >= 31*day:
		return t.Local().Format(time.DateOnly)
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	default:
		return fmt.Sprintf("%dd ago", d/day)
	}
}

// Some names the first items of a list that may be long, and counts the others.
func Some(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
