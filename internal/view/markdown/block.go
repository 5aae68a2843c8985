package markdown

import (
	"cmp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"

	"agy-wrap/internal/view"
)

// deepest is the number of lists and quotes within which the marks of more are plain text.
const deepest = 12

// blocks is what the earlier lines have left open.
type blocks struct {
	open []container
	// fence is the run of backticks or tildes that opened a code block, after fenceIndent spaces.
	fence       string
	fenceIndent int
	// table has the lines that are, or may be, a table's.
	table []string
	// inParagraph says that the last line was a paragraph's.
	inParagraph bool
	// wrote says that there is a row above, and gap that an empty one is due below it.
	wrote, gap bool
}

// A container is a quote or an item of a list.
type container struct {
	// indent is that of an item's later lines in the source, and 0 for a quote.
	indent int
	// mark stands before an item's first row, and shown says that it has.
	mark  string
	shown bool
}

type kind int

const (
	paragraph kind = iota
	heading
	blank
	rule
	fence
	code
	tableRow
)

// A lineStart says what a line is.
type lineStart struct {
	kind kind
	// kept counts the open containers that the line goes on in, and opened are those that it adds.
	kept   int
	opened []container
	// rest is the line without their marks, and level that of a heading.
	rest  string
	level int
}

func (s lineStart) isText() bool { return s.kind == paragraph || s.kind == heading }

// classify changes nothing, so it can be tried on the start of a line.
func (w *Writer) classify(line string) lineStart {
	s := lineStart{rest: line}
	for ; s.kept < len(w.open); s.kept++ {
		rest, ok := w.open[s.kept].continues(s.rest)
		if !ok {
			break
		}
		s.rest = rest
	}
	switch {
	case w.fence != "" && (s.kept == len(w.open) || w.open[s.kept].indent > 0):
		// Models often leave the code of an item unindented.
		if s.kept < len(w.open) {
			s.kept, s.rest = len(w.open), line
		}
		s.kind = code
	case strings.TrimSpace(s.rest) == "":
		s.kind = blank
	case len(w.table) > 0 && s.kept == len(w.open) && isDelimiterRow(s.rest):
		s.kind = tableRow
	default:
		w.parseStart(&s)
	}
	return s
}

// parseStart has goldmark find the containers that s.rest opens, and the block within them.
func (w *Writer) parseStart(s *lineStart) {
	node := w.parser.firstBlock(s.rest)
	for s.kept+len(s.opened) < deepest {
		c, rest, ok := opens(node, s.rest, s.kept+len(s.opened))
		if !ok {
			break
		}
		s.opened, s.rest = append(s.opened, c), rest
		node = w.parser.firstBlock(s.rest)
	}
	switch node := node.(type) {
	case *ast.Heading:
		s.kind, s.level = heading, node.Level
	case *ast.ThematicBreak:
		s.kind = rule
	case *ast.CodeBlock:
		if node.CodeBlockKind == ast.CodeBlockKindFenced {
			s.kind = fence
		} else if !w.inParagraph {
			s.kind = code
		}
	default:
		if strings.HasPrefix(strings.TrimSpace(s.rest), "|") {
			s.kind = tableRow
		}
	}
}

// opens returns the container that node is, if it is one, and its line without the mark.
func opens(node ast.Node, line string, depth int) (c container, rest string, ok bool) {
	if _, isQuote := node.(*ast.Blockquote); isQuote {
		rest, ok = c.continues(line)
		return c, rest, ok
	}
	list, ok := node.(*ast.List)
	if !ok {
		return c, line, false
	}
	end := strings.IndexByte(line, list.Marker) + 1
	c.indent, c.mark = max(list.FirstChild().(*ast.ListItem).Offset(), end+1), []string{"• ", "◦ "}[depth%2]
	rest, _ = unindent(line[end:], c.indent-end)
	if list.IsOrdered() {
		c.mark = strings.TrimSpace(line[:end]) + " "
	}
	for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
		if task, isTask := strings.CutPrefix(rest, box); isTask {
			if !list.IsOrdered() {
				c.mark = ""
			}
			c.mark += box
			return c, task, true
		}
	}
	return c, rest, true
}

// continues reports whether a line belongs to c, and returns it without what says so.
func (c container) continues(line string) (rest string, ok bool) {
	if c.indent > 0 {
		rest, ok = unindent(line, c.indent)
		return rest, ok || rest == ""
	}
	rest, _ = unindent(line, 3)
	rest, ok = strings.CutPrefix(rest, ">")
	return strings.TrimPrefix(rest, " "), ok
}

// unindent takes up to n columns of indentation from a line, and reports whether it had them.
func unindent(line string, n int) (string, bool) {
	column := 0
	for ; column < n && line != "" && (line[0] == ' ' || line[0] == '\t'); line = line[1:] {
		if line[0] == '\t' {
			column += 3 - column%4
		}
		column++
	}
	return line, column >= n
}

// block shows a whole line, or for text begins its flow.
func (w *Writer) block(s lineStart) {
	if s.isText() {
		w.beginText(s)
		return
	}
	w.enter(s)
	switch s.kind {
	case blank:
		w.gap = true
	case tableRow:
		w.addTableRow(s.rest)
	case rule:
		first, _ := w.margins()
		w.row(first.text + w.screen.Paint(view.Dim, strings.Repeat("─", w.room(first))))
	case fence:
		line := strings.TrimLeft(s.rest, " \t")
		w.fence, w.fenceIndent = line[:len(line)-len(strings.TrimLeft(line, line[:1]))], len(s.rest)-len(line)
		w.codeRow(w.screen.Paint(view.Dim, line))
	default:
		w.code(s.rest)
	}
}

func (w *Writer) code(line string) {
	line, _ = unindent(line, w.fenceIndent)
	bare, _ := unindent(strings.TrimRight(line, " \t"), 3)
	if w.fence != "" && strings.HasPrefix(bare, w.fence) && strings.Trim(bare, w.fence[:1]) == "" {
		w.fence, w.fenceIndent, line = "", 0, w.screen.Paint(view.Dim, bare)
	}
	w.codeRow(line)
}

// codeRow has no margin, which would be copied with the code.
func (w *Writer) codeRow(line string) {
	unmarked := len(w.open) > 0 && w.open[len(w.open)-1].indent > 0 && !w.open[len(w.open)-1].shown
	if first, _ := w.margins(); unmarked {
		w.row(first.text)
	}
	w.row(line)
}

// enter closes what a line does not go on with, and opens its containers.
func (w *Writer) enter(s lineStart) {
	if s.kind != tableRow || s.kept < len(w.open) || len(s.opened) > 0 {
		w.endTable()
	}
	if s.kept < len(w.open) {
		w.fence, w.fenceIndent = "", 0
	}
	w.open = w.open[:s.kept]
	if s.kind != blank && (w.gap || s.kind == heading) {
		if w.gap = false; w.wrote {
			_, later := w.margins()
			w.row(strings.TrimRight(later.text, " "))
		}
	}
	w.open, w.inParagraph = append(w.open, s.opened...), s.kind == paragraph
}

// beginText leaves the line's text in w.line, to be added to the flow.
func (w *Writer) beginText(s lineStart) {
	w.enter(s)
	w.flow = w.newFlow()
	if s.kind == heading {
		w.flow.style = []view.Style{view.Bold + ";" + view.Underline, view.Bold + ";" + view.Blue, view.Bold}[min(s.level, 3)-1]
		if w.screen.Color {
			s.rest = strings.TrimLeft(strings.TrimLeft(s.rest, " \t")[s.level:], " \t")
		}
	}
	w.line = append(w.line[:0], s.rest...)
}

func (w *Writer) newFlow() *flow {
	first, later := w.margins()
	return &flow{screen: w.screen, emit: w.row, margin: first.text, later: later.text, room: w.room(first)}
}

// A margin stands before a row.
type margin struct {
	text  string
	width int
}

// margins returns those of the next row and of the rows after it.
func (w *Writer) margins() (first, later margin) {
	for i, c := range w.open {
		mark := cmp.Or(c.mark, "│ ")
		width := view.Width(mark)
		now, then := w.screen.Paint(view.Dim, mark[:len(mark)-1])+" ", strings.Repeat(" ", width)
		switch {
		case c.indent == 0:
			then = now
		case c.shown:
			now = then
		default:
			now = mark
		}
		w.open[i].shown = true
		first, later = margin{first.text + now, first.width + width}, margin{later.text + then, later.width + width}
	}
	return first, later
}

// room returns the columns that a margin leaves. Past a point, rows rather run over.
func (w *Writer) room(m margin) int { return max(w.screen.Width-m.width, min(w.screen.Width, 10)) }
