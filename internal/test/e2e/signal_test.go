//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"agy-wrap/internal/test/testkit"
)

// onBothPaths runs a test once where the wrapper execs and once where it
// supervises. Nothing in it may be able to tell which.
func onBothPaths(t *testing.T, test func(t *testing.T, h *testkit.Home)) {
	t.Parallel()
	for name, variable := range map[string]string{"exec": "AGY_WRAP_HEARTBEAT=off", "supervised": "AGY_WRAP_HEARTBEAT=1h"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			h.Env = append(h.Env, variable)
			h.Env = h.Env.With("AGY_WRAP_CHECK", "false")
			test(t, h)
		})
	}
}

// awaitText reads until the text has appeared.
func awaitText(t *testing.T, r *bufio.Reader, text string) {
	t.Helper()
	var seen []byte
	for !strings.HasSuffix(string(seen), text) {
		b, err := r.ReadByte()
		if err != nil {
			t.Fatalf("waiting for %q: %v after %q", text, err, seen)
		}
		seen = append(seen, b)
	}
}

// startReady starts cmd away from any terminal and waits for the fake agy's
// handshake.
func startReady(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	awaitText(t, bufio.NewReader(stderr), "agysim: ready")
}

func waitStatus(cmd *exec.Cmd) syscall.WaitStatus {
	_ = cmd.Wait()
	return cmd.ProcessState.Sys().(syscall.WaitStatus)
}

func TestASignalToThePidArrivesOnce(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		for sig, name := range map[syscall.Signal]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP"} {
			_ = os.Remove(filepath.Join(h.Record, "signals"))
			cmd := h.Command(t.Context(), "-p", "sim: ready; hang")
			startReady(t, cmd)
			_ = cmd.Process.Signal(sig)
			if status := waitStatus(cmd); h.Recorded("signals") != name+"\n" || (status.Exited() && status.ExitStatus() == 0) {
				t.Errorf("%s: agy got %q; %s", name, h.Recorded("signals"), cmd.ProcessState)
			}
		}
	})
}

func TestDeathByASignalIsMirrored(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		agy := filepath.Join(h.Work, "dying")
		if err := os.WriteFile(agy, []byte("#!/bin/sh\nulimit -c 0; kill -$SIG $$\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		for _, sig := range []syscall.Signal{
			syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGKILL,
			syscall.SIGUSR1, syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGTERM,
		} {
			cmd := h.Command(t.Context(), "--agy", agy, "-p", "hi")
			cmd.Env = h.Env.With("SIG", strconv.Itoa(int(sig)))
			_ = cmd.Start()
			if waitStatus(cmd).Signal() != sig {
				t.Errorf("agy died of %q, the wrapper of %s", sig, cmd.ProcessState)
			}
		}
	})
}

func TestNoKillLeavesAgyRunning(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		for _, group := range []int{1, -1} {
			// agy inherits this pipe, so it ends only when agy has.
			witness, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			cmd := h.Command(t.Context(), "-p", "sim: ignore-term; ready; hang")
			cmd.ExtraFiles = []*os.File{w}
			startReady(t, cmd)
			_ = w.Close()
			agy := readPid(t, filepath.Join(h.Record, "ready"))
			if pgid, _ := syscall.Getpgid(agy); pgid != cmd.Process.Pid {
				t.Errorf("agy is in group %d, not the caller's %d", pgid, cmd.Process.Pid)
			}
			_ = syscall.Kill(group*cmd.Process.Pid, syscall.SIGKILL)
			_ = witness.SetReadDeadline(time.Now().Add(time.Minute))
			if _, err := io.ReadAll(witness); err != nil {
				t.Errorf("agy outlived the kill: %v", err)
			}
			_ = cmd.Wait()
		}
	})
}

func TestNohupHolds(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		agy := filepath.Join(h.Work, "waiting")
		if err := os.WriteFile(agy, []byte("#!/bin/sh\necho 'agysim: ready' >&2; read -r go; echo survived\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		cmd := exec.CommandContext(t.Context(), "nohup", h.Wrapper, "--agy", agy, "-p", "hi")
		var stdout strings.Builder
		cmd.Env, cmd.Stdout = h.Env, &stdout
		stdin, _ := cmd.StdinPipe()
		startReady(t, cmd)
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP)
		fmt.Fprintln(stdin)
		if err := cmd.Wait(); err != nil || stdout.String() != "survived\n" {
			t.Errorf("%q, %v", stdout.String(), err)
		}
	})
}

func TestKeysOnARealTerminal(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash for job control")
	}
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		shell := exec.CommandContext(t.Context(), "bash", "--norc", "--noprofile", "--noediting", "-i")
		shell.Env, shell.Dir = h.Env.With("PS1", "prompt> "), h.Work
		terminal, err := pty.Start(shell)
		if err != nil {
			t.Fatal(err)
		}
		defer time.AfterFunc(time.Minute, func() { _ = shell.Process.Kill(); _ = terminal.Close() }).Stop()
		t.Cleanup(func() { _ = terminal.Close(); _ = shell.Wait() })
		screen := bufio.NewReader(terminal)
		press := func(keys string, expect ...string) {
			t.Helper()
			fmt.Fprint(terminal, keys)
			for _, text := range expect {
				awaitText(t, screen, text)
			}
		}
		press("agy-wrap -p 'sim: ready; wait-file go-on; stderr going on; hang'\n", "agysim: ready")
		press("\x1a", "Stopped", "prompt> ")
		agy := strings.TrimSpace(h.Recorded("ready"))
		press("until ps -o stat= -p "+agy+" | grep -q T; do :; done; : >go-on; fg\n", "\ngoing on")
		press("\x03", "prompt> ")
		press("echo status $?\n", "status 1\r")
		if got := strings.ReplaceAll(h.Recorded("signals"), "SIGCONT\n", ""); got != "SIGINT\n" {
			t.Errorf("agy got %q", got)
		}

		// At a terminal, with no prompt, settings for one-shot runs do not apply.
		press("agy-wrap --dry-run --default-timeout 1m --check\n", "exec "+h.Agy+"\r")
	})
}

func TestAnInterruptIsNoTimeoutAndIsNotRetried(t *testing.T) {
	h := testkit.User(t)
	cmd := h.Command(t.Context(), "--check", "--retries", "3", "--output-format", "json", "-p", "sim: partial So far; ready; hang")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	startReady(t, cmd)
	_ = cmd.Process.Signal(syscall.SIGINT)
	out := waitStatus(cmd)
	if out.ExitStatus() != 1 || !strings.Contains(stdout.String(), `"response":"So far`) ||
		!strings.Contains(stdout.String(), `"reason":"interrupted"`) || strings.Count(h.Recorded("calls.jsonl"), "\n") != 1 {
		t.Errorf("%s: %s", cmd.ProcessState, stdout.String())
	}
}

func TestBrokenPipes(t *testing.T) {
	broken := func(t *testing.T) *os.File {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		_ = r.Close()
		return w
	}
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		// A warning that nobody reads does not cost the turn.
		cmd := h.Command(t.Context(), "--debug", "-p", "hi")
		cmd.Stderr = broken(t)
		if out, err := cmd.Output(); err != nil || string(out) != "You said: hi\n" {
			t.Errorf("with a broken stderr: %q, %v", out, err)
		}
		cmd = h.Command(t.Context(), "-p", "sim: flood 100000000", "--output-format", "stream-json")
		cmd.Stdout = broken(t)
		_ = cmd.Start()
		if waitStatus(cmd).Signal() != syscall.SIGPIPE {
			t.Errorf("with a broken stdout: %s", cmd.ProcessState)
		}
	})
}

func TestBytesThatAreNotUTF8Survive(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		h.Must(t, 0, "", "-p", "caf\xe9 \xff", "--add-dir", "\xfe")
		if got := h.Recorded("args"); !strings.HasPrefix(got, "-p\ncaf\xe9 \xff\n--add-dir\n\xfe\n") {
			t.Errorf("agy got %q", got)
		}
	})
}
