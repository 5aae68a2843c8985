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

var shellExample = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// answerFor returns an answer that fits the script's schema, or "". The fake model reads none.
func answerFor(script string) string {
	switch {
	case strings.Contains(script, `"fruits"`):
		return `{"fruits":["fig"]}`
	case strings.Contains(script, `"findings"`):
		return `{"approve":true,"findings":[]}`
	}
	return ""
}

// runShell runs a script in dir with the system's own programs only, so that no real host
// is found and changed.
func runShell(t *testing.T, h *testkit.Home, dir, script string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
	cmd.Dir, cmd.Env = dir, h.Env.With("PATH", h.Dir+":/usr/bin:/bin")
	out, err := cmd.CombinedOutput()
	return string(out[max(len(out)-3000, 0):]), err
}

// makeRepository gives dir a history that ends in a merge, which brings all that is in dir.
func makeRepository(t *testing.T, h *testkit.Home, dir string) {
	t.Helper()
	out, err := runShell(t, h, dir, `set -e; git config --global user.name me; git config --global user.email me@example.com
		git init -qb main; git commit -q --allow-empty -m first; git checkout -qb theirs
		echo 'the change' > change.txt; git add -A; git commit -qm change; git checkout -q main; git merge -q --no-ff --no-edit theirs`)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// TestManual runs each page's shell examples, in order, as one new user.
// Commands of the go tool cannot run inside a test, so CI must have them.
func TestManual(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	ci := read(t, filepath.Join(root, ".ci", "run"))
	goCommand := regexp.MustCompile(`(?m)^((?:\w+=\S+ )?go [^#\n]*[^#\s]).*$`)
	confinedTurn := regexp.MustCompile(`agy-wrap .*--confine`)
	unconfinable := launch.CheckNamespaces()
	for _, page := range manualPages() {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text := read(t, page)
			var script string
			for _, m := range shellExample.FindAllStringSubmatch(text, -1) {
				if unconfinable != nil && confinedTurn.MatchString(m[1]) {
					t.Run("confined recipe", func(t *testing.T) { t.Skipf("it needs a sandbox: %v", unconfinable) })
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
			if strings.Contains(script, "git ") {
				makeRepository(t, h, h.Work)
			}
			h.Env = h.Env.With("AGYSIM_REPLY", answerFor(script))
			if out, err := runShell(t, h, h.Work, "set -ex\n"+goCommand.ReplaceAllString(script, "")); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestRemovingEverythingKeepsTheBackups(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	recipe := regexp.MustCompile("(?s)Removing everything.*?```sh\n(.*?)```").FindStringSubmatch(read(t, filepath.Join(root, "docs", "install.md")))[1]
	h := testkit.User(t)
	h.Must(t, 0, "", "--session", "s", "-p", "worth keeping")
	h.Must(t, 0, "", "sessions", "reset", "s")
	if out, err := runShell(t, h, h.Work, "set -e\n"+recipe); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if left, _ := filepath.Glob(filepath.Join(h.Env.StateDir(), "*")); len(left) != 1 {
		t.Errorf("it left %q", left)
	}
	h.Must(t, 0, "", "sessions", "restore", "last")
}
