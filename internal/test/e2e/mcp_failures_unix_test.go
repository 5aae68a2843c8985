//go:build unix

package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// readToEnd fails if a process keeps r open.
func readToEnd(t *testing.T, open func() (io.ReadCloser, error)) (wait func() string) {
	said := make(chan string, 1)
	go func() {
		r, err := open()
		if err != nil {
			said <- err.Error()
			return
		}
		defer r.Close()
		data, _ := io.ReadAll(r)
		said <- string(data)
	}()
	return func() string {
		t.Helper()
		select {
		case got := <-said:
			return got
		case <-time.After(time.Minute):
			t.Fatal("a process that outlived agy holds it open")
			return ""
		}
	}
}

func TestMCPWarningsReachAnyStderrAndLetItGo(t *testing.T) {
	// This agy hides the relay's stderr, leaves a process behind, and is killed.
	const agy = `#!/bin/sh
echo $$
echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}' >hello
mkfifo answers
(cat hello - <&3 | agy-wrap __relay >answers) >/dev/null 2>&1 &
read -r answer <answers
kill -KILL $$`
	for name, pair := range map[string]func() (r, w *os.File, err error){
		"a pipe": os.Pipe,
		"a socket, as Node gives": func() (r, w *os.File, err error) {
			syscall.ForkLock.RLock()
			defer syscall.ForkLock.RUnlock()
			fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
			syscall.CloseOnExec(fds[0])
			syscall.CloseOnExec(fds[1])
			return os.NewFile(uintptr(fds[0]), "r"), os.NewFile(uintptr(fds[1]), "w"), err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			script := mcpWrite(t, filepath.Join(h.Work, "leaver"), agy)
			mcpCheck(t, os.Chmod(script, 0o700))
			r, w, err := pair()
			mcpCheck(t, err)
			held, release, err := os.Pipe()
			mcpCheck(t, err)
			defer release.Close()
			cmd := mcpFromHost(t, h, `{"mcpServers": {"s": {"command": "no-such-program"}}}`).Command(t.Context(), "--agy", script, "-p", "hello")
			cmd.Stderr, cmd.ExtraFiles = w, []*os.File{held}
			pid, _ := cmd.Output()
			held.Close()
			w.Close()
			if strings.TrimSpace(string(pid)) != fmt.Sprint(cmd.Process.Pid) {
				t.Errorf("the wrapper %d did not become agy %s", cmd.Process.Pid, pid)
			}
			const want = `agy-wrap: warning: MCP server "s" is left out: its command "no-such-program" is not on PATH` + "\n"
			if got := readToEnd(t, func() (io.ReadCloser, error) { return r, nil })(); got != want {
				t.Errorf("stderr has %q", got)
			}
		})
	}
}

func TestMCPServersBehindAShellEndWithTheRun(t *testing.T) {
	// The server ignores TERM and the end of its input, and holds a FIFO open.
	const stubborn = `trap '' TERM; exec 3>alive
read -r line; echo '{"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
read -r line; read -r line; echo ran >&3; echo '{"id":2,"result":{"tools":[]}}'
exec sleep 120`
	for _, line := range []string{"sh server.sh; true", "sh server.sh | cat", "exec 4<&0; sh server.sh <&4 & wait"} {
		for _, end := range []string{"exit", "kill", "doctor"} {
			t.Run(line+" "+end, func(t *testing.T) {
				t.Parallel()
				h := testkit.User(t)
				mcpWrite(t, filepath.Join(h.Work, "server.sh"), stubborn)
				fifo := filepath.Join(h.Work, "alive")
				mcpCheck(t, syscall.Mkfifo(fifo, 0o600))
				alive := readToEnd(t, func() (io.ReadCloser, error) { return os.Open(fifo) })
				h = mcpFromHost(t, h, fmt.Sprintf(`{"mcpServers": {"s": {"command": "sh", "args": ["-c", %q]}}}`, line))
				switch end {
				case "exit":
					mcpWant(t, h.Must(t, 0, "", "-p", "hello"), "You said: hello")
				case "doctor":
					h.Must(t, 0, "", "doctor")
				default:
					cmd := mcpHang(t, h)
					mcpCheck(t, cmd.Process.Kill())
					_ = cmd.Wait()
				}
				if got := alive(); got != "ran\n" {
					t.Errorf("the server said %q", got)
				}
			})
		}
	}
}

func TestMCPAFailingServerIsNamedUnderACap(t *testing.T) {
	const config = `{"mcpServers": {"s": {"command": "no-such-program"}}}`
	h := policyUser(t, "AGYSIM_VERSION=1.5.19")
	policyHas(t, h.Must(t, 125, "", "--only-tools", "t", "--mcp-config", config, "-p", "hello").Stderr, `MCP server "s" cannot start`)
	out := mcpFromHost(t, h, config).Must(t, 0, "", "--only-tools", "t", "-p", "hello")
	policyHas(t, out.Stderr, `warning: MCP server "s" is left out`)
}
