package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"agy-wrap/catalog"
	"agy-wrap/internal/text"
)

// Markdown writes a conversation as a document. A message that would not show as it
// was written, or could reach past its own end, goes into a code block.
func Markdown(w io.Writer, t catalog.Transcript) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n\n- Conversation: %s\n", escaped(cmp.Or(t.Title, t.ID)), escaped(t.ID))
	if t.Workspace != "" {
		fmt.Fprintf(out, "- Workspace: %s\n", escaped(t.Workspace))
	}
	for _, item := range t.Items {
		heading := strings.ToUpper(string(item.Role[:1])) + string(item.Role[1:])
		if item.Tool != nil {
			heading += " " + escaped(item.Tool.Name)
			if item.Tool.Failed {
				heading += ", failed"
			}
		}
		if !item.Time.IsZero() {
			heading += " (" + item.Time.Format(time.RFC3339) + ")"
		}
		fmt.Fprintf(out, "\n## %s\n\n%s", heading, body(item))
	}
	return out.Flush()
}

func body(item catalog.Item) string {
	s := plain(item.Text)
	switch {
	case item.Tool != nil:
		return fenced("json", string(item.Tool.Args)) + "\n" + fenced("text", result(item))
	case item.Cleared:
		return Lost + "\n"
	case item.Role == catalog.RoleAssistant, item.Role == catalog.RoleThinking, item.Role == catalog.RoleCompaction:
		// The model writes Markdown.
		if closing, ok := contained(s); ok {
			return s + "\n" + closing
		}
	case s == escaped(s) && strings.IndexFunc(s, unicode.IsLetter) == 0:
		return s + "\n"
	}
	return fenced("text", item.Text)
}

func plain(s string) string { return text.Harmless(strings.TrimRight(text.Unix(s), "\n")) }

// fenced returns s as a code block whose fence is longer than any within it.
func fenced(language, s string) string {
	fence := text.Fence(s)
	return fence + language + "\n" + plain(s) + "\n" + fence + "\n"
}

// escaped returns s as one line in which nothing is markup.
func escaped(s string) string {
	runes := []rune(text.Line(s))
	inWord := func(i int) bool { return i >= 0 && i < len(runes) && unicode.IsLetter(runes[i]) }
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("`*[<&#~", r) || (r == '\\' && !inWord(i+1)) || (r == '_' && (!inWord(i-1) || !inWord(i+1))) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// contained reports whether Markdown surely has no HTML, and no code block that could
// end elsewhere than it seems to. closing ends a block that is left open, as in an
// interrupted answer.
func contained(markdown string) (closing string, ok bool) {
	var indent, fence string // of the open block
	for line := range strings.SplitSeq(markdown, "\n") {
		words := strings.TrimLeft(line, " \t")
		margin := line[:len(line)-len(words)]
		marks, info := cutFence(words)
		switch {
		case words == "":
		case fence == "" && marks != "":
			// With a wider margin it depends on the lines before whether this is a fence.
			if len(margin) > 3 || strings.Trim(margin, " ") != "" || strings.Contains(info, "`") {
				return "", false
			}
			indent, fence = margin, marks
		case fence == "":
			if !harmless(words) {
				return "", false
			}
		case strings.HasPrefix(marks, fence) && strings.Trim(info, " \t") == "":
			if margin != indent {
				return "", false
			}
			fence = ""
		case !strings.HasPrefix(margin, indent): // It would end a list item, and its block.
			return "", false
		}
	}
	if fence != "" {
		closing = indent + fence + "\n"
	}
	return closing, true
}

// cutFence returns the fence that opens a line, or "", and the rest.
func cutFence(line string) (marks, rest string) {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", line
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], rest
}

// harmless reports whether a line has no fence and no definition of a link, and a
// tag only inside a code span that every renderer takes for one.
func harmless(line string) bool {
	parts := strings.Split(line, "`")
	unclear := len(parts)%2 == 0 || strings.Contains(line, "``") || strings.Contains(line, "\\`")
	if unclear || strings.Contains(line, "~~~") {
		return false
	}
	for i, part := range parts {
		if i%2 == 0 && strings.Contains(part, "]:") {
			return false
		}
		// A table's cell or a link's address may end inside a span.
		code := i%2 == 1 && !strings.Contains(part, "|") && !strings.Contains(line, "](")
		if !code && hasTag(part) {
			return false
		}
	}
	return true
}

func hasTag(s string) bool {
	for _, after := range strings.Split(s, "<")[1:] {
		if strings.IndexFunc(after, func(r rune) bool { return unicode.IsLetter(r) || strings.ContainsRune("/!?", r) }) == 0 {
			return true
		}
	}
	return false
}
