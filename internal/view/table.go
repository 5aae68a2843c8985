package view

import (
	"bufio"
	"slices"
	"strings"

	"agy-wrap/internal/text"
)

// A Column is a table's heading, and what may be done to its cells.
type Column struct {
	Title string
	Style Style
	// Styles, if set, has a style for each row in place of Style.
	Styles []Style
	// Right aligns numbers.
	Right bool
	// Min, if set, lets cells be clipped down to that width.
	Min int
	// KeepEnd clips at the start.
	KeepEnd bool
	// Drop, if set, lets the column go when it is empty, and on a narrow screen;
	// there the highest goes first.
	Drop int
}

const gap = "  "

// Table writes rows under their headings, within the screen's width. Cells may
// hold any text: it is made harmless here.
func (s Screen) Table(columns []Column, rows [][]string) error {
	headings := make([]string, len(columns))
	for i, c := range columns {
		headings[i] = c.Title
	}
	rows = append([][]string{headings}, rows...)
	widths := make([]int, len(columns))
	for r, row := range rows {
		rows[r] = make([]string, len(columns))
		for i, cell := range row {
			rows[r][i] = text.Line(cell)
			widths[i] = max(widths[i], Width(rows[r][i]))
		}
	}
	for i, c := range columns {
		if c.Drop > 0 && !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[i] != "" }) {
			widths[i] = 0
		}
	}
	if s.Width > 0 {
		narrow(columns, widths, s.Width)
	}
	out := bufio.NewWriter(s)
	for r, row := range rows {
		var cells []string
		for i, c := range columns {
			if widths[i] == 0 {
				continue
			}
			if r == 0 {
				c.Style = Bold
			} else if c.Styles != nil {
				c.Style = c.Styles[r-1]
			}
			cells = append(cells, s.cell(c, row[i], widths[i]))
		}
		_, _ = out.WriteString(strings.TrimRight(strings.Join(cells, gap), " ") + "\n") // Flush reports it.
	}
	return out.Flush()
}

func (s Screen) cell(c Column, cell string, width int) string {
	if c.KeepEnd {
		cell = ClipStart(cell, width)
	} else {
		cell = Clip(cell, width)
	}
	padding := strings.Repeat(" ", width-Width(cell))
	if c.Right {
		return padding + s.Paint(c.Style, cell)
	}
	return s.Paint(c.Style, cell) + padding
}

// narrow makes widths fit: it drops the columns that clipping cannot make room
// for, by setting them to 0, and then takes from the widest.
func narrow(columns []Column, widths []int, limit int) {
	floors := slices.Clone(widths)
	for i, c := range columns {
		if c.Min > 0 {
			floors[i] = min(widths[i], c.Min)
		}
	}
	for total(floors) > limit {
		victim := -1
		for i, c := range columns {
			if c.Drop > 0 && floors[i] > 0 && (victim < 0 || c.Drop > columns[victim].Drop) {
				victim = i
			}
		}
		if victim < 0 {
			break
		}
		widths[victim], floors[victim] = 0, 0
	}
	for i := range widths {
		widths[i] = min(widths[i], limit)
	}
	for total(widths) > limit {
		// The column furthest above its floor gives way; at the floors, the widest.
		widest := slices.Index(widths, slices.Max(widths))
		for i := range widths {
			if widths[i]-floors[i] > max(widths[widest]-floors[widest], 0) {
				widest = i
			}
		}
		widths[widest]--
	}
}

func total(widths []int) int {
	sum := -len(gap)
	for _, w := range widths {
		if w > 0 {
			sum += w + len(gap)
		}
	}
	return sum
}
