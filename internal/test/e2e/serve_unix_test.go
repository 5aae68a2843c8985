//go:build unix

package e2e

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

func TestServeLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	cancelCall := func(_ *exec.Cmd, cancel func()) { cancel() }
	send := func(sig syscall.Signal) func(*exec.Cmd, func()) {
		return func(server *exec.Cmd, _ func()) { _ = server.Process.Signal(sig) }
	}
	for _, c := range []struct {
		name, script string
		end          func(server *exec.Cmd, cancel func())
	}{
		{"cancel", "", cancelCall},
		{"cancel a stuck agy", "ignore-term; ", cancelCall},
		{"SIGTERM", "", send(syscall.SIGTERM)},
		{"SIGKILL", "ignore-term; ", send(syscall.SIGKILL)},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			host := startServe(t, h, "serve", "--enable", "ask")
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() {
				_, _ = host.CallTool(ctx, serveCall("ask", serveArgs{"prompt": "sim: " + c.script + "ready; tool-start wait {}; hang"}))
			}()
			host.awaitProgress("running wait")
			c.end(host.cmd, cancel)
			awaitGone(t, filepath.Join(h.Record, "ready"), false)
			if ctx.Err() != nil {
				host.call("ask", serveArgs{"prompt": "still there?"})
			}
		})
	}
}

func TestServeKeepsALargeProgressToken(t *testing.T) {
	t.Parallel()
	cmd := testkit.User(t).Command(t.Context(), "serve")
	in, err := cmd.StdinPipe()
	mcpCheck(t, err)
	out, err := cmd.StdoutPipe()
	mcpCheck(t, err)
	mcpCheck(t, cmd.Start())
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"quota","_meta":{"progressToken":9007199254740993}}}
`)
	lines := bufio.NewScanner(out)
	lines.Scan() // The answer to initialize.
	lines.Scan()
	if !strings.Contains(lines.Text(), `"progressToken":9007199254740993`) {
		t.Errorf("got %s", lines.Text())
	}
	in.Close()
	mcpCheck(t, cmd.Wait())
}

// The SDK's client waits for its calls before it closes, so this host is raw.
func TestServeEndsWithItsInput(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("AGYSIM_SCRIPT", "ready; hang")
	cmd := h.Command(t.Context(), "serve", "--enable", "web_search")
	in, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"web_search","arguments":{"query":"q"}}}
`)
	for deadline := time.Now().Add(time.Minute); h.Recorded("ready") == "" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	in.Close()
	if err := cmd.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
	awaitGone(t, filepath.Join(h.Record, "ready"), false)
	_, staged, _ := strings.Cut(h.Recorded("args"), "--add-dir=")
	staged, _, _ = strings.Cut(staged, "\n")
	if _, err := os.Stat(staged); !filepath.IsAbs(staged) || err == nil {
		t.Errorf("the agent's folder %q is left", staged)
	}
}
