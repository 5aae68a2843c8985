package confine

import (
	"slices"
	"strings"
	"testing"
)

// FuzzGitConfig checks that nothing above a setting hides it, and that a quoted value comes back whole.
func FuzzGitConfig(f *testing.F) {
	f.Add("\ufeff[includeIf \"gitdir:a]\"] path = \"b # c\" ; d\r\n", " my hooks ")
	f.Add("[core\nbare\nx = \"a\\\n", "a\\b\"\n#;")
	f.Fuzz(func(t *testing.T, above, value string) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
		// The empty line ends a value that a backslash would continue.
		entries := parseGitConfig(above + "\n\n[Core]\n\thooksPath = \"" + quoted + "\" # note\n")
		if !slices.Contains(entries, gitEntry{"core", "hookspath", value}) {
			t.Errorf("got %q", entries)
		}
	})
}
