package prompt

import (
	"strings"

	"agy-wrap/internal/text"
)

// splitSections cuts s before each heading that is outside a code fence. It cuts at
// the same lines whichever characters agy has removed. Stored amendments count
// sections, so other cuts need another version of amendmentFormat.
func splitSections(s string) []string {
	var sections []string
	var fence string
	start, end := 0, 0
	for line := range strings.Lines(s) {
		plain := text.Comparable(line)
		if fence == "" && end > start && isHeading(plain) {
			sections = append(sections, s[start:end])
			start = end
		}
		fence = fenceAfter(strings.TrimSpace(plain), fence)
		end += len(line)
	}
	return append(sections, s[start:])
}

// isHeading reports whether line is a Markdown heading, or names a file as
// readWorkspace does.
func isHeading(line string) bool {
	line = strings.TrimRight(line, " \t\r\n")
	if strings.HasPrefix(line, "--- ") {
		return strings.HasSuffix(line, " ---")
	}
	title := strings.TrimLeft(line, "#")
	level := len(line) - len(title)
	return 1 <= level && level <= 6 && strings.HasPrefix(title, " ")
}

// fenceAfter returns the code fence that is open after line, or "". open is the one
// that was open before it.
func fenceAfter(line, open string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return open
	}
	info := strings.TrimLeft(line, line[:1])
	fence := line[:len(line)-len(info)]
	inlineCode := line[0] == '`' && strings.Contains(info, "`")
	switch {
	case open == "" && !inlineCode:
		return fence
	case info == "" && strings.HasPrefix(fence, open):
		return ""
	}
	return open
}

// title returns what the model is to know a section by.
func title(section string) string {
	const longest = 80
	line, _, _ := strings.Cut(section, "\n")
	line = text.Comparable(line)
	if !isHeading(line) {
		return "the opening text"
	}
	return `"` + text.First(strings.TrimSpace(line), longest) + `"`
}
