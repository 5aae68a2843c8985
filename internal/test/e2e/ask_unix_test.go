//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"agy-wrap/internal/test/testkit"
)

func TestAskStreamsOnATerminal(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	script := "partial Look\x1b[2J; wait-file go; " + `tool search_web {"query":"` + strings.Repeat("long ", 20) + `"}; say Done.`
	cmd := h.Command(t.Context(), "ask", "hello")
	cmd.Env = h.Env.With("NO_COLOR", "1").With("TERM", "xterm").With("AGYSIM_SCRIPT", script)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 30})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	awaitText(t, screen, `Look\x1b[2J`)
	if err := os.WriteFile(filepath.Join(h.Work, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(screen) // A terminal ends in an error.
	if err := cmd.Wait(); err != nil || !strings.HasPrefix(finalScreen(string(rest)), `Look\x1b[2J`+"\n> search_web long long long …\nDone.\n\ngemini-") {
		t.Errorf("%v, after %q", err, rest)
	}
}

func TestAskEndsByTheSignalThatStoppedIt(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		h := testkit.User(t)
		cmd := h.Command(t.Context(), "ask", "-o", "answer", "sim: say Half.; ready; hang")
		startReady(t, cmd)
		_ = cmd.Process.Signal(sig)
		status := waitStatus(cmd)
		if left, _ := os.ReadDir(h.Work); status.Signal() != sig || len(left) > 0 {
			t.Errorf("%s: %s, leaving %v", sig, cmd.ProcessState, left)
		}
	}
}

func TestAskLeavesASilentStdinIfTold(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	cmd := h.Command(t.Context(), "ask", "hello", "--stdin=false")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	out, err := cmd.Output()
	if err != nil || string(out) != "You said: hello\n" || stderr.Len() > 0 {
		t.Errorf("%v: %q, %q", err, out, &stderr)
	}
}

func TestAskTellsFilesByTheirContent(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	for name, data := range map[string]string{
		"shot.txt": "\x89PNG\r\n\x1a\n\x00", "wide": "\xff\xfeh\x00i\x00", "latin": "caf\xe9", "zip": "PK\x03\x04\x00", "bmp": "BM\x00\x00",
	} {
		if err := os.WriteFile(filepath.Join(h.Work, name), []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h.Must(t, 0, "", "ask", "-f", "shot.txt", "-f", "wide")
	policyHas(t, h.Recorded("prompt"), "image-1.png")
	policyHas(t, h.Recorded("prompt"), "File \"shot.txt\" is attached as an image.\n\nFile \"wide\":\n```\nhi\n```")
	for name, want := range map[string]string{"latin": "not UTF-8 on line 1", "zip": "holds application/zip", "bmp": "convert it to a PNG"} {
		policyHas(t, h.Must(t, 2, "", "ask", "-f", name, "hi").Stderr, want)
	}
}

func TestAskWritesOnlyTheFileThatWasNamed(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	in := func(name string) string { return filepath.Join(h.Work, name) }
	if err := os.WriteFile(in("target"), []byte("old"), 0o700); err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(in("target"), link); err != nil {
		t.Fatal(err)
	}
	h.Must(t, 0, "", "ask", "-o", link, "new")
	if info, _ := os.Stat(in("target")); info.Mode() != 0o700 || read(t, in("target")) != "You said: new\n" {
		t.Errorf("the link's target has mode %v and %q", info.Mode(), read(t, in("target")))
	}

	out := h.Must(t, 125, "", "ask", "--permissions", "skip", "-o", "late", `sim: tool run_command {"CommandLine":"ln -s target late"}; say Kept.`)
	if !strings.HasPrefix(out.Stderr, "Kept.\n") || read(t, in("target")) != "You said: new\n" {
		t.Errorf("a link made during the turn: %+v", out)
	}

	if out := h.Must(t, 0, "", "ask", "-o", "/dev/stderr", "stream"); out.Stderr != "You said: stream\n" {
		t.Errorf("a pipe: %+v", out)
	}
}
