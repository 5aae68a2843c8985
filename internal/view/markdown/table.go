package markdown

import (
	"slices"
	"strings"

	"agy-wrap/internal/view"
)

const (
	columnGap = "  "
	// Past these, a table goes on under its heading again, and a line is no heading of one.
	mostRows, longestHeading = 200, 1000
)

// cellsOf splits a row at its pipes, except those that are escaped.
func cellsOf(line string) []string {
	const escaped = "\x00" // The text is harmless, so it has none.
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escaped)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return cells
}

func isDelimiterRow(line string) bool {
	return strings.Contains(line, "|") && !slices.ContainsFunc(cellsOf(line), func(cell string) bool {
		return !strings.Contains(cell, "-") || strings.Trim(cell, ":-") != ""
	})
}

// addTableRow holds a line back, since the width of a column depends on all its cells.
func (w *Writer) addTableRow(line string) {
	switch {
	case len(w.table) == 1 && (!isDelimiterRow(line) || len(line)+len(w.table[0]) > 2*longestHeading):
		w.endTable()
	case len(w.table) == mostRows:
		head := w.table[:2:2]
		w.endTable()
		w.table = head
	}
	w.table = append(w.table, line)
}

// A cell is the lines of one, which <br> separates.
type cell [][]span

func (w *Writer) endTable() {
	lines := w.table
	w.table = nil
	if len(lines) < 2 {
		for _, line := range lines {
			spans, _ := w.inline(line)
			w.newFlow().whole(spans)
		}
		return
	}
	var rows [][]cell
	var widths, floors []int
	for _, line := range slices.Concat(lines[:1], lines[2:]) {
		var row []cell
		for i, source := range cellsOf(line) {
			if i == len(widths) {
				widths, floors = append(widths, 1), append(floors, 1)
			}
			c := w.cell(source)
			for _, spans := range c {
				widths[i] = max(widths[i], widthOf(spans))
			}
			for _, word := range c.rows(view.Screen{}, 1, "") {
				floors[i] = max(floors[i], view.Width(word))
			}
			row = append(row, c)
		}
		rows = append(rows, row)
	}
	first, later := w.margins()
	if fit(widths, floors, w.room(first)) {
		w.grid(rows, widths, cellsOf(lines[1]), first, later)
	} else {
		w.records(rows, first, later)
	}
}

func (w *Writer) cell(source string) (c cell) {
	source = strings.ReplaceAll(strings.ReplaceAll(source, "<br/>", "<br>"), "<br />", "<br>")
	parts := strings.Split(source, "<br>")
	if strings.Contains(source, "`<br>`") {
		parts = []string{source}
	}
	for _, part := range parts {
		spans, _ := w.inline(strings.TrimSpace(strings.ReplaceAll(part, "\t", " ")))
		c = append(c, spans)
	}
	return c
}

func (c cell) rows(screen view.Screen, width int, style view.Style) (rows []string) {
	for _, spans := range c {
		(&flow{screen: screen, room: width, style: style, emit: func(row string) { rows = append(rows, row) }}).whole(spans)
	}
	return rows
}

func (f *flow) whole(spans []span) {
	f.add(spans)
	f.end()
}

// fit narrows the widest columns until all fit in room. It reports false if that would
// break a word, or leave a column too narrow to read.
func fit(widths, floors []int, room int) bool {
	const narrowest = 10
	over := len(columnGap)*(len(widths)-1) - room
	for i := range widths {
		widths[i] = min(widths[i], max(room, floors[i]))
		over += widths[i]
	}
	for ; over > 0 && len(widths) < room; over-- {
		widest := -1
		for i, width := range widths {
			if width > max(floors[i], narrowest) && (widest < 0 || width > widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return over <= 0
}

// grid writes rows in columns. If any takes several lines, empty ones keep them apart.
func (w *Writer) grid(rows [][]cell, widths []int, delimiters []string, first, later margin) {
	laidOut, tall := make([][]string, len(rows)), false
	for r, row := range rows {
		var style view.Style
		if r == 0 {
			style = view.Bold
		}
		laidOut[r] = w.gridRow(row, widths, delimiters, style)
		tall = tall || (r > 0 && len(laidOut[r]) > 1)
	}
	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat("─", width)
	}
	laidOut[0] = append(laidOut[0], w.screen.Paint(view.Dim, strings.Join(rules, columnGap)))
	for r, lines := range laidOut {
		if tall && r > 1 {
			lines = slices.Insert(lines, 0, "")
		}
		for _, line := range lines {
			w.row(strings.TrimRight(first.text+line, " "))
			first = later
		}
	}
}

func (w *Writer) gridRow(row []cell, widths []int, delimiters []string, style view.Style) (lines []string) {
	var used []int
	start := 0
	for i, c := range row {
		plain := c.rows(view.Screen{}, widths[i], "")
		for n, painted := range c.rows(w.screen, widths[i], style) {
			if n == len(lines) {
				lines, used = append(lines, ""), append(used, 0)
			}
			at, width := start, view.Width(plain[n])
			if i < len(delimiters) && strings.HasSuffix(delimiters[i], ":") {
				at += (widths[i] - width) / min(strings.Count(delimiters[i], ":"), 2) // Right, or centred.
			}
			lines[n] += strings.Repeat(" ", max(at-used[n], 0)) + painted
			used[n] = at + width
		}
		start += widths[i] + len(columnGap)
	}
	return lines
}

// records writes a table that does not fit: each cell on a line, after its heading.
func (w *Writer) records(rows [][]cell, first, later margin) {
	headings := rows[0]
	if len(rows) == 1 {
		rows = append(rows, nil)
	}
	for r, row := range rows[1:] {
		if r > 0 {
			w.row(strings.TrimRight(later.text, " "))
		}
		columns := len(row)
		if r == 0 {
			columns = max(columns, len(headings))
		}
		for i := range columns {
			f := &flow{screen: w.screen, emit: w.row, margin: first.text, later: later.text + "  ", room: max(w.room(first)-2, 1), style: view.Bold}
			if i < len(headings) && len(headings[i][0]) > 0 {
				headings[i].addTo(f, ": ")
			}
			if f.style = ""; i < len(row) {
				row[i].addTo(f, "")
			}
			f.end()
			first = later
		}
	}
}

// addTo adds c as one line, and then end.
func (c cell) addTo(f *flow, end string) {
	for i, spans := range c {
		if i > 0 {
			f.add([]span{{text: " "}})
		}
		f.add(spans)
	}
	f.add([]span{{text: end}})
}
