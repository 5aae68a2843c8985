package cli

import (
	"strings"

	"agy-wrap/internal/view"
)

const (
	// helpWidth is the most columns that help takes, and pipedHelpWidth those of a pipe.
	helpWidth, pipedHelpWidth = 100, 80
	// maxHelpColumn is the furthest that the text of an item is indented.
	maxHelpColumn = 24
)

// A helpPage is text that is wrapped to a screen.
type helpPage struct {
	strings.Builder
	screen view.Screen
}

// A helpItem is a row of a list.
type helpItem struct{ name, help string }

// printHelp prints the page that write fills.
func printHelp(out console, write func(*helpPage)) error {
	page := helpPage{screen: out.screen()}
	limit := pipedHelpWidth
	if view.IsTerminal(out.stdout) {
		limit = helpWidth
	}
	if page.screen.Width == 0 || page.screen.Width > limit {
		page.screen.Width = limit
	}
	write(&page)
	return out.print(page.String())
}

// gap leaves an empty line, except at the top.
func (p *helpPage) gap() {
	if p.Len() > 0 {
		p.WriteString("\n")
	}
}

func (p *helpPage) heading(title string) {
	p.gap()
	p.WriteString(p.screen.Paint(view.Bold, title+":") + "\n")
}

func (p *helpPage) paragraph(words string) {
	p.gap()
	p.WriteString(strings.Join(p.screen.Wrap(strings.Join(strings.Fields(words), " "), 0), "\n") + "\n")
}

// verbatim indents lines that are there to be copied, and does not wrap them.
func (p *helpPage) verbatim(lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		p.WriteString("  " + strings.TrimSpace(line) + "\n")
	}
}

// list writes items under a heading, if there are any, with their help in one column.
func (p *helpPage) list(title string, items []helpItem) {
	if len(items) == 0 {
		return
	}
	column := 0
	for _, item := range items {
		column = max(column, len(item.name)+4)
	}
	p.heading(title)
	for _, item := range items {
		p.item(item, min(column, maxHelpColumn))
	}
}

// item starts the help at a column, and below the name if that reaches it.
func (p *helpPage) item(item helpItem, column int) {
	column = min(column, p.screen.Width/2)
	indent := "\n" + strings.Repeat(" ", column)
	name := "  " + item.name
	gap := indent
	if len(name)+2 <= column {
		gap = strings.Repeat(" ", column-len(name))
	}
	if !strings.Contains(item.help, ". ") { // A lone phrase has no full stop, as a setting's has none.
		item.help = strings.TrimSuffix(item.help, ".")
	}
	p.WriteString(name + gap + strings.Join(p.screen.Wrap(item.help, column), indent) + "\n")
}
