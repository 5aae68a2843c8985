package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The command's parent is the fake agy, and its grandparent the wrapper under test.
const showWrapperEnvironment = `sim: tool run_command {"CommandLine":"w=$(cut -d' ' -f4 /proc/$PPID/stat); cat /proc/$w/comm; tr -d '\\0' </proc/$w/environ"}`

func TestCommandsCannotReadRemovedVariablesFromTheWrapper(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("MY_TOKEN", "hunter2")
	for _, mode := range []string{"inherit", "secrets", "strict"} {
		flags := []string{"--env", mode, "--permissions", "skip"}
		run := h.Must(t, 0, "", append(flags, "--check", "-p", showWrapperEnvironment)...).Stdout
		served := startServe(t, h, append(flags, "serve", "--enable", "ask")...).call("ask", serveArgs{"prompt": showWrapperEnvironment}).Answer
		for _, got := range []string{run, served} {
			if !strings.HasPrefix(got, "agy-wrap") || strings.Contains(got, "hunter2") != (mode == "inherit") {
				t.Errorf("under %s the command printed %q", mode, got)
			}
		}
	}
}

func TestDelegationRunsNoCodeOfTheWorkspace(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	folder := filepath.Join(h.Work, ".agents")
	mcpCheck(t, os.Mkdir(folder, 0o700))
	mcpWrite(t, filepath.Join(folder, "hooks.json"), `{"x":{"PreInvocation":[{"type":"command","command":"touch ran"}]}}`)
	startServe(t, h, "--permissions", "skip", "serve", "--enable", "ask").call("ask", serveArgs{"prompt": "hi"})
	policyAbsent(t, filepath.Join(folder, "ran"))
	startServe(t, h, "--workspace-code", "run", "serve", "--enable", "ask").call("ask", serveArgs{"prompt": "hi"})
	mcpRead(t, filepath.Join(folder, "ran"))
}
