package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestNoFooterRacesThePipesReader(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]bool{"hi | cat": false, "hi > file": true, "-o file hi | cat": true, "--verbose hi | cat": true} {
		h := testkit.User(t)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "agy-wrap ask "+line)
		cmd.Dir, cmd.Env = h.Work, h.Env.With("PATH", h.Dir+":/usr/bin:/bin")
		_, _, rest := onTerminal(t, cmd)
		if got := rest(); strings.Contains(got, "tokens in") != want || strings.Contains(got, "You said") == strings.Contains(line, "file") {
			t.Errorf("%s: %q", line, got)
		}
	}
}

func TestTheDeadlineEndsAskAtAPipe(t *testing.T) {
	t.Parallel()
	for flag, waiting := range map[string]string{"-o": "for a reader", "--schema": "to read a file or pipe", "--settings": "to read a file or pipe"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			mcpCheck(t, syscall.Mkfifo(filepath.Join(h.Work, "pipe"), 0o600))
			wantOneTimeout(t, timesOut(t, h, waiting, "", "ask", "--json", "--stdin=false", flag, "pipe", "hi"))
		})
	}
}

func TestAPipedConfigHoldsBesideASchema(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	policyHas(t, mustRunShell(t, h, `echo '{"type":"object"}' > s.json
		echo 'default-model = "gemini-3.8-flash-low"' | AGY_WRAP_CONFIG=/dev/stdin agy-wrap ask --dry-run --stdin=false --schema s.json hi`), "gemini-3.8-flash-low")
}
