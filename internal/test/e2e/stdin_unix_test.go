//go:build unix

package e2e

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// openStdins returns both ends of a shell's pipe, and of the socket that Node.js gives a child.
func openStdins(t *testing.T) map[string][2]*os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	all := map[string][2]*os.File{"pipe": {r, w}, "socket": {os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")}}
	t.Cleanup(func() {
		for _, ends := range all {
			ends[0].Close()
			ends[1].Close()
		}
	})
	return all
}

// runOn runs the wrapper under a name with this stdin, and returns its stderr.
func runOn(t *testing.T, h *testkit.Home, stdin *os.File, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := h.Command(ctx, args...)
	var stderr bytes.Buffer
	cmd.Args[0], cmd.Stdin, cmd.Stderr = name, stdin, &stderr
	if err := cmd.Run(); err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return stderr.String()
}

func TestASilentStdinBlocksNoRun(t *testing.T) {
	t.Parallel()
	for kind, ends := range openStdins(t) {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			for _, c := range []struct{ name, args, prompt, warning string }{
				{"agy-wrap", "-p review", "review", ""},
				{"agy-wrap", "--dialect gemini -p look", "look", "stdin stayed silent for 500ms"},
				{"agy", "-p -", "-", "stdin stayed silent for 3s, so the prompt is the dash"},
				{"agy-wrap", "--dry-run", "-", "this plan lacks the prompt"},
			} {
				got := runOn(t, h, ends[0], c.name, strings.Fields(c.args)...)
				if h.Recorded("prompt") != c.prompt || !strings.Contains(got, c.warning) || strings.Count(got, "\n") != min(len(c.warning), 1) {
					t.Errorf("%s %s sent %q, and said %q", c.name, c.args, h.Recorded("prompt"), got)
				}
			}
		})
	}
}

func TestWaitingDataIsNamedAndLeft(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	for kind, ends := range openStdins(t) {
		_, _ = ends[1].WriteString("a diff")
		cmd := h.Command(t.Context(), "-p", "review")
		cmd.Stdin = ends[0]
		said, _ := cmd.CombinedOutput()
		got := string(said)
		ends[1].Close()
		left, _ := io.ReadAll(ends[0])
		if cmd.ProcessState.ExitCode() != 2 || strings.Count(got, "add --stdin") != 1 || string(left) != "a diff" {
			t.Errorf("a %s: said %q, and left %q", kind, got, left)
		}
		if got := runOn(t, h, ends[0], "agy-wrap", "-p", "review"); got != "" {
			t.Errorf("a %s at its end: said %q", kind, got)
		}
	}
}

func TestPipedBytesOnEveryRoute(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	file := filepath.Join(h.Work, "prompt")
	for given, want := range map[string]string{
		"echo a\r\necho b\r\nend": "echo a\r\necho b\r\nend", "10%\r50%": "10%\r50%", "+caf\xe9\n-caf\xe8": "+caf\ufffd\n-caf\ufffd",
	} {
		if err := os.WriteFile(file, []byte(given), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, route := range []string{"", "--retries 1", "--check", "-p -", "-p look --stdin", "-p look --dialect gemini", "--prompt-file prompt --stdin=false"} {
			out := h.Must(t, 0, given, strings.Fields(route)...)
			warnings := 0
			if given != want {
				warnings = 1
			}
			if !strings.Contains(h.Recorded("prompt"), want) || strings.Count(out.Stderr, "\n") != warnings || strings.Count(out.Stderr, "U+FFFD") != warnings {
				t.Errorf("%q by %q arrived as %q, with %q", given, route, h.Recorded("prompt"), out.Stderr)
			}
		}
	}
	h.Must(t, 0, "a\x00b", "--retries", "1")
}

func TestAProbeWithMergedOutputsHoldsOnlyAgysWords(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	merged, err := h.Command(t.Context(), "--check", "--version").CombinedOutput()
	apart := h.Must(t, 0, "", "--check", "--version")
	if err != nil || string(merged) != apart.Stdout || !strings.Contains(apart.Stderr, "--check has no effect") {
		t.Errorf("merged: %q (%v); apart: %+v", merged, err, apart)
	}
}
