//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// TestManual runs each page's shell examples, in order, as one new user.
// Commands of the go tool cannot run inside a test, so CI must have them.
func TestManual(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	ci := read(t, filepath.Join(root, ".ci", "run"))
	fence := regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	goCommand := regexp.MustCompile(`(?m)^((?:\w+=\S+ )?go [^#\n]*[^#\s]).*$`)
	confinedTurn := regexp.MustCompile(`agy-wrap ask .*--confine`)
	link := regexp.MustCompile(`\]\(([\w./-]+\.md)`)
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text := read(t, page)
			for _, m := range link.FindAllStringSubmatch(text, -1) {
				read(t, filepath.Join(filepath.Dir(page), m[1]))
			}
			var script string
			for _, m := range fence.FindAllStringSubmatch(text, -1) {
				if err := launch.CheckConfinement(); err != nil && confinedTurn.MatchString(m[1]) {
					t.Run("confined recipe", func(t *testing.T) { t.Skipf("it needs Landlock: %v", err) })
					continue
				}
				script += m[1]
			}
			for _, m := range goCommand.FindAllStringSubmatch(script, -1) {
				if !strings.Contains(ci, m[1]) {
					t.Errorf(".ci/run does not run %q", m[1])
				}
			}
			h := testkit.User(t)
			if strings.Contains(script, "--schema") {
				// The fake model reads no schema. This answer fits those of the manual.
				h.Env = h.Env.With("AGYSIM_REPLY", `{"approve":true,"findings":[],"fruits":["fig"]}`)
			}
			cmd := exec.CommandContext(t.Context(), "sh", "-exc", goCommand.ReplaceAllString(script, ""))
			// The system's own folders only, so that no real host is found and changed.
			cmd.Dir, cmd.Env = h.Work, h.Env.With("PATH", h.Dir+":/usr/bin:/bin")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out[max(len(out)-3000, 0):])
			}
		})
	}
}
