package export

import (
	"strings"
	"testing"

	"agy-wrap/catalog"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	const user, model, inBlock, asIs = catalog.RoleUser, catalog.RoleAssistant, "block", ""
	for _, c := range []struct {
		role catalog.Role
		// form is inBlock, or what follows the text. Each ^ stands for a backtick.
		text, form string
	}{
		{user, "Why is it slow?", asIs},
		{user, "Use List<String>", inBlock},
		{user, "<script>alert(1)</script>", inBlock},
		{user, "See __init__.py and *.go", inBlock},
		{user, "a\n\n## Assistant\n\nb", inBlock},
		{user, "    ^^^\n^^^", inBlock},
		{catalog.RoleNotice, "<!-- open", inBlock},
		{model, "**Use** ^List<String>^ if a < b.\n\n1. So:\n   ^^^java\n   List<String> a;\n\n   ^^^", asIs},
		{model, "^^^^\n^^^\n<b>\n^^^^", asIs},
		{model, "^^^go\nfunc cut(", "^^^\n"},
		{model, "- a\n  ~~~\n  cut", "  ~~~\n"},
		{model, "Use List<String>", inBlock},
		{model, "<script>", inBlock},
		{model, "a\n\n    ^^^\n    b", inBlock},
		{model, "^^^\n    ^^^\nb", inBlock},
		{model, "- a\n  ^^^\n<script>\n  ^^^", inBlock},
		{model, "> ^^^\n> a", inBlock},
		{model, "a ^\nb ^ <i> ^", inBlock},
		{model, "| ^a | <i>^ |", inBlock},
		{model, "[1]: gone", inBlock},
	} {
		message := strings.ReplaceAll(c.text, "^", "`")
		want := message + "\n" + strings.ReplaceAll(c.form, "^", "`")
		if c.form == inBlock {
			want = fenced("text", message)
		}
		if got := body(catalog.Item{Role: c.role, Text: message}); got != want {
			t.Errorf("%s: got %q, want %q", c.role, got, want)
		}
	}
}

func TestMarkdownEscapesItsHeadings(t *testing.T) {
	var out strings.Builder
	err := Markdown(&out, catalog.Transcript{
		Summary: catalog.Summary{ID: "c", Title: "List<String> in __init__", Workspace: "/a/<b>"},
		Items:   []catalog.Item{{Role: catalog.RoleTool, Tool: &catalog.Tool{Name: "run_it<i>"}}},
	})
	for _, want := range []string{`# List\<String> in \_\_init\_\_`, `Workspace: /a/\<b>`, `## Tool run_it\<i>`} {
		if err != nil || !strings.Contains(out.String(), want+"\n") {
			t.Errorf("%q is not in %q (%v)", want, &out, err)
		}
	}
}
