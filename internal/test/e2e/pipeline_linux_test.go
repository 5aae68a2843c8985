package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The commands before the | are slow on purpose: that is the input under test.
func TestASlowCommandsOutputIsSentOrRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		before, name, args string
		code               int
		prompt, said       string
	}{
		{"sleep 1; echo diff", "agy-wrap", "-p review", 2, "", "add --stdin"},
		{"sleep 1; echo diff", "agy-wrap", "-p review --stdin=false", 0, "review", ""},
		{"sleep 1; echo diff", "agy-wrap", "--dialect gemini review", 0, "diff\n\nreview", ""},
		{"sleep 4; echo FAIL", "agy-wrap", "ask Fix", 0, "Fix\n\nFAIL\n", ""},
		{"sleep 4; echo diff", "agy", "-p -", 0, "diff\n", ""},
		{"sleep 0.3", "agy-wrap", "-p review", 0, "review", ""},
		{"exec sleep 600", "agy-wrap", "-p review", 2, "", "is still running"},
		{"exec sleep 600", "agy", "-p review", 0, "review", "stdin stayed silent"},
	} {
		t.Run(c.before+" "+c.name+" "+c.args, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			before := exec.CommandContext(t.Context(), "sh", "-c", c.before)
			pipe, err := before.StdoutPipe()
			if err == nil {
				err = before.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = before.Wait() })
			cmd := h.Command(t.Context(), strings.Fields(c.args)...)
			cmd.Args[0], cmd.Stdin = c.name, pipe
			out, _ := cmd.CombinedOutput()
			if cmd.ProcessState.ExitCode() != c.code || h.Recorded("prompt") != c.prompt || !strings.Contains(string(out), c.said) {
				t.Errorf("exit %d, sent %q, said %q", cmd.ProcessState.ExitCode(), h.Recorded("prompt"), out)
			}
		})
	}
}
