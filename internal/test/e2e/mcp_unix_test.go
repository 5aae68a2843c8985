//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/mcpbridge"
)

// mcpHang starts a run and returns once its turn is under way.
func mcpHang(t *testing.T, h *testkit.Home, args ...string) *exec.Cmd {
	t.Helper()
	cmd := h.Command(t.Context(), append(args, "-p", "sim: ready; hang")...)
	stderr, err := cmd.StderrPipe()
	mcpCheck(t, err)
	mcpCheck(t, cmd.Start())
	if line, err := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(line, "ready") {
		t.Fatalf("the run said %q (%v)", line, err)
	}
	return cmd
}

func TestMCPDirectIsSweptAfterAKill(t *testing.T) {
	const original = `{"mcpServers": {"openclaw__x": {"command": "mine"}}}`
	for _, next := range [][]string{{"--version"}, {"-p", "hello"}, {"--off", "-p", "hello"}, {"--mcp-mode=off", "-p", "/help"}, {"setup", "mcp", "--remove"}} {
		t.Run(strings.Join(next, " "), func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			path := mcpWrite(t, mcpConfigOf(h), original)
			mcpCheck(t, os.Chmod(path, 0o644))
			state := func(when string, token bool, mode os.FileMode) {
				t.Helper()
				info, err := os.Stat(path)
				if config := mcpRead(t, path); err != nil || info.Mode() != mode || token != strings.Contains(config, mcpSecret) || (!token && config != original) {
					t.Fatalf("%s: mode %v, %s", when, info.Mode(), config)
				}
			}
			host, _ := mcpHost(t, h, "host")
			cmd := mcpHang(t, host, "--mcp-mode=direct")
			if !slices.Contains(next, "hello") { // A run with a model would wait.
				h.Must(t, 0, "", next...)
			}
			state("while the run lives", true, 0o600)
			mcpCheck(t, cmd.Process.Kill())
			_ = cmd.Wait()
			h.Must(t, 0, "", "--dry-run", "-p", "hello")
			state("after the kill and a dry run", true, 0o600)
			h.Must(t, 0, "", next...)
			state("after the next run", false, 0o644)
			mcpNoToken(t, h)
		})
	}
}

func TestMCPOtherRunsWaitForADirectOne(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	host, server := mcpHost(t, h, "host")
	relayed, _ := mcpHost(t, h, "other")
	direct := mcpHang(t, host, "--mcp-mode=direct")
	calls := []*exec.Cmd{
		h.Command(t.Context(), mcpSkip, "-p", mcpCall("whoami")),
		h.Command(t.Context(), "--off", mcpSkip, "-p", mcpCall("whoami")),
		relayed.Command(t.Context(), mcpSkip, "-p", "Call the MCP tool `whoami` on the server `openclaw__openclaw` with the arguments {}"),
	}
	var said []*bufio.Reader
	for _, cmd := range calls {
		stderr, err := cmd.StderrPipe()
		mcpCheck(t, err)
		mcpCheck(t, cmd.Start())
		said = append(said, bufio.NewReader(stderr))
	}
	for i, stderr := range said {
		if line, _ := stderr.ReadString('\n'); !strings.Contains(line, "waiting for another run") {
			t.Errorf("%q said %q", calls[i].Args, line)
		}
	}
	// Those that waited must also clear away what a kill leaves.
	mcpCheck(t, direct.Process.Kill())
	_ = direct.Wait()
	for _, cmd := range calls {
		mcpCheck(t, cmd.Wait())
	}
	if got := server.Calls(); len(got) > 0 {
		t.Errorf("other runs called %q on the direct run's server", got)
	}
}

func TestMCPDirectWaitsForAnAgyThatIsStarting(t *testing.T) {
	t.Parallel()
	t.Run("a later direct run", func(t *testing.T) { mcpDirectWaits(t, false) })
	if runtime.GOOS == "linux" {
		t.Run("the first direct run", func(t *testing.T) { mcpDirectWaits(t, true) })
	}
}

func mcpDirectWaits(t *testing.T, first bool) {
	h := testkit.User(t)
	host, _ := mcpHost(t, h, "host")
	if !first {
		host.Must(t, 0, "", "--mcp-mode=direct", "-p", "hello")
	}
	// This agy reads its config only once the direct run holds the lock.
	slow := mcpWrite(t, filepath.Join(h.Work, "slow"), "#!/bin/sh\necho ready >&2\nread -r go\n! grep "+mcpSecret+` "$CONFIG"`)
	mcpCheck(t, os.Chmod(slow, 0o700))
	early := h.Command(t.Context(), "--agy", slow, "-p", "hello")
	early.Env = h.Env.With("CONFIG", mcpConfigOf(h))
	stdin, err := early.StdinPipe()
	mcpCheck(t, err)
	stderr, err := early.StderrPipe()
	mcpCheck(t, err)
	mcpCheck(t, early.Start())
	_, err = bufio.NewReader(stderr).ReadString('\n')
	mcpCheck(t, err)

	direct := host.Command(t.Context(), "--mcp-mode=direct", "-p", "sim: hang")
	mcpCheck(t, direct.Start())
	defer func() { _, _ = direct.Process.Kill(), direct.Wait() }()
	for file := (mcpbridge.File{Path: mcpConfigOf(h)}); file.Admit(0) == nil; {
		time.Sleep(5 * time.Millisecond)
	}
	time.Sleep(300 * time.Millisecond) // Time enough to do wrong.
	mcpCheck(t, stdin.Close())
	if err := early.Wait(); err != nil {
		t.Errorf("the earlier agy found the token: %v", err)
	}
}

func TestMCPDirectCleansUpAfterASignal(t *testing.T) {
	h, _ := mcpHost(t, testkit.User(t), "host")
	cmd := mcpHang(t, h, "--mcp-mode=direct")
	mcpCheck(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	mcpNoToken(t, h)
}

func TestMCPDirectDoesNotWaitForItsOwnParent(t *testing.T) {
	h, _ := mcpHost(t, testkit.User(t), "host")
	mcpWrite(t, filepath.Join(h.Work, "inner.json"), `{"mcpServers": {"inner": {"command": "x"}}}`)
	mcpWrite(t, filepath.Join(h.Work, "inner.sh"), "agy-wrap --mcp-mode=direct --mcp-config inner.json -p hello 2>&1; echo status $?")
	// With runs in between, which must not wait and must hand the knowledge on.
	mcpWrite(t, filepath.Join(h.Work, "outer.sh"), "agy-wrap --off "+mcpSkip+" -p 'Call the tool `run_command` with the arguments {\"CommandLine\": \"sh middle.sh\"}'")
	mcpWrite(t, filepath.Join(h.Work, "middle.sh"), "agy-wrap --env strict "+mcpSkip+" -p 'Call the tool `run_command` with the arguments {\"CommandLine\": \"sh inner.sh\"}'")
	out := h.Must(t, 0, "", "--mcp-mode=direct", mcpSkip, "-p", "Call the tool `run_command` with the arguments {\"CommandLine\": \"sh outer.sh\"}")
	if !strings.Contains(out.Stdout, "status 125") || !strings.Contains(out.Stdout, "inside") {
		t.Errorf("got %+v", out)
	}
}

func TestMCPConfigAndSettingsFromPipes(t *testing.T) {
	h := testkit.User(t)
	_, server := mcpHost(t, h, "host")
	cmd := h.Command(t.Context(), "--mcp-config", "/dev/fd/3", "--settings", "/dev/fd/4", "-p", mcpCall("whoami"))
	for _, content := range []string{"// piped\n" + server.Settings(), `{"permissions": {"allow": ["mcp(agy-wrap/*)"], "deny": ["mcp(openclaw/pid)"]}}`} {
		r, w, err := os.Pipe()
		mcpCheck(t, err)
		t.Cleanup(func() { _ = r.Close() })
		_, err = io.WriteString(w, content)
		mcpCheck(t, err)
		mcpCheck(t, w.Close())
		cmd.ExtraFiles = append(cmd.ExtraFiles, r)
	}
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "host\n" || strings.Contains(h.Recorded("tools"), "/pid") {
		t.Errorf("got %q (%v) with the tools %q", out, err, h.Recorded("tools"))
	}
}

func TestMCPServersEndWithAgy(t *testing.T) {
	// The server ignores TERM and the end of its input. It holds a FIFO open, so
	// its death can be awaited.
	const stubborn = `trap '' TERM; exec 3>alive
read -r line; echo '{"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
read -r line; read -r line; echo '{"id":2,"result":{"tools":[]}}'
echo "relay=$AGY_WRAP_RELAY" >&3; exec sleep 120`
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(fmt.Sprint(signal), func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			mcpWrite(t, filepath.Join(h.Work, "server.sh"), stubborn)
			mcpCheck(t, syscall.Mkfifo(filepath.Join(h.Work, "alive"), 0o600))
			said := make(chan string, 1)
			go func() {
				data, _ := os.ReadFile(filepath.Join(h.Work, "alive"))
				said <- string(data)
			}()
			cmd := mcpHang(t, mcpFromHost(t, h, `{"mcpServers": {"s": {"command": "sh", "args": ["server.sh"]}}}`))
			mcpCheck(t, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			select {
			case got := <-said:
				if got != "relay=\n" {
					t.Errorf("the server said %q; it must run, and without the relay's variable", got)
				}
			case <-time.After(time.Minute):
				t.Error("the server outlived agy")
			}
		})
	}
}
