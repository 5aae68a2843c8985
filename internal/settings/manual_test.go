package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in docs/settings.md")

// The manual's table is generated from the declarations, so it cannot drift.
func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/settings.md"
	const mark = "<!-- The rest is generated: go test ./internal/settings -update -->\n"
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(data), mark)
	page, group := prose+mark, ""
	for _, s := range New().All() {
		if s.Group != group {
			group = s.Group
			page += "\n## " + group + "\n\n| Setting | Default | Meaning |\n|---|---|---|\n"
		}
		help := s.Help
		if len(s.Choices) > 0 {
			help += ": `" + strings.Join(s.Choices, "`, `") + "`"
		}
		usage := strings.TrimSpace("--" + s.Name + " " + s.Arg)
		if s.Repeatable() {
			usage += "..."
		}
		help += map[Scope]string{FlagOnly: ". Flag only", NotTopLevel: ". Not a top-level key"}[s.Scope]
		page += fmt.Sprintf("| `%s` | %s | %s |\n", usage, s.Default, help)
	}
	if *update {
		err = os.WriteFile(path, []byte(page), 0o644)
	} else if page != string(data) {
		t.Error("docs/settings.md is out of date; run go test ./internal/settings -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
