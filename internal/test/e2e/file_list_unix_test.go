//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestAReadOnlyRunCanFindTheWorkspacesFiles(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"ask": {"ask", "--stdin=false"}, "print": {"--permissions", "read-only", "--stdin=false", "-p"}} {
		t.Run(name, func(t *testing.T) {
			h := testkit.User(t)
			for _, file := range []string{"main.go", "deep/down/odd\nname.txt", "node_modules/x/index.js"} {
				mcpWrite(t, filepath.Join(h.Work, file), "")
			}
			r := startLive(t, h.Command(t.Context(), append(args, "sim: ready; wait-file go; say Done.")...))
			awaitText(t, r.stderr, "agysim: ready")
			prompt := h.Recorded("prompt")
			path := regexp.MustCompile(`/.*files\.txt`).FindString(prompt)
			if list := read(t, path); !strings.HasSuffix(list, ":\nmain.go\nnode_modules/\ndeep/down/odd\\nname.txt\n") {
				t.Errorf("the list is %q", list)
			}
			if added := len(prompt) - len(path); added > 250 {
				t.Errorf("the prompt has %d bytes: %s", added, prompt)
			}
			policyHas(t, h.Recorded("args"), "read_file("+path+")")
			mcpWrite(t, filepath.Join(h.Work, "go"), "")
			r.wantAnswer("Done.")
			if _, err := os.Stat(path); err == nil {
				t.Error("the list is left")
			}
		})
	}
}

func TestEachStartOfAgyGetsThePrivateSettingsAnew(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: ready; wait-file go; fail overload", `next: tool run_command {"CommandLine":"touch ran"}`)
	h.Env = h.Env.With("AGY_WRAP_DENY", "command(touch)")
	r := startLive(t, h.Command(t.Context(), "--retries", "1", "--stdin=false", "-p", "hi"))
	awaitText(t, r.stderr, "agysim: ready")
	mcpWrite(t, regexp.MustCompile(`/.*settings\.json`).FindString(h.Recorded("args")), "{}")
	mcpWrite(t, filepath.Join(h.Work, "go"), "")
	r.end()
	if _, err := os.Stat(filepath.Join(h.Work, "ran")); err == nil || turnsGiven(h) != 2 {
		t.Errorf("after %d turns the command has run: %t", turnsGiven(h), err == nil)
	}
}
