//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/session"
)

// nearlyFull gives h a session that is due for a compaction, which begins with these actions.
func nearlyFull(t *testing.T, h *testkit.Home, actions string) {
	t.Helper()
	h.Env = append(h.Env, "AGYSIM_CONTEXT_LIMIT=100000", "AGY_WRAP_SESSION=s", "AGY_WRAP_COMPACT_AT=80", "AGYSIM_BEFORE_COMPACT="+actions)
	h.Must(t, 0, "", "-p", "sim: tokens 90000; say full")
}

// awaitCompaction waits for the action "ready", since a compaction's stderr is not shown.
func awaitCompaction(t *testing.T, h *testkit.Home) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); h.Recorded("ready") == ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the compaction did not begin")
		}
	}
}

func TestASignalDuringACompactionEndsTheRun(t *testing.T) {
	onBothPaths(t, func(t *testing.T, h *testkit.Home) {
		nearlyFull(t, h, "ready; hang")
		for _, args := range [][]string{{"--stdin=false", "-p", "never"}, {"--stream-turns", "--input-format", "stream-json", "--output-format", "stream-json"}} {
			_ = os.Remove(filepath.Join(h.Record, "ready"))
			_ = os.Remove(filepath.Join(h.Record, "signals"))
			cmd := h.Command(t.Context(), args...)
			cmd.Stdin = bytes.NewReader(agy.UserEvent("never"))
			mcpCheck(t, cmd.Start())
			awaitCompaction(t, h)
			mcpCheck(t, cmd.Process.Signal(syscall.SIGTERM))
			status := waitStatus(cmd)
			if status.Signal() != syscall.SIGTERM || h.Recorded("signals") != "SIGTERM\n" || strings.Contains(h.Recorded("turns.jsonl"), "never") {
				t.Errorf("%q: %s; agy got %q, and the turns\n%s", args, cmd.ProcessState, h.Recorded("signals"), h.Recorded("turns.jsonl"))
			}
		}
	})
}

func TestACompactionKeepsTheClaimAndTheHeartbeat(t *testing.T) {
	h := policyUser(t)
	proceed := filepath.Join(h.Temp, "proceed")
	nearlyFull(t, h, "ready; wait-file "+proceed)
	cmd := h.Command(t.Context(), "--heartbeat", "100ms", "-p", "hi")
	var stdout bytes.Buffer
	cmd.Stdout = &stdout
	stderr, _ := cmd.StderrPipe()
	mcpCheck(t, cmd.Start())
	awaitCompaction(t, h)
	awaitText(t, bufio.NewReader(stderr), "\n\n")
	if _, err := (session.Store{Dir: h.Env.StateDir()}).Claim(session.Ref{Name: "s"}, 0); !errors.Is(err, safefile.ErrBusy) {
		t.Errorf("a claim during the compaction: %v", err)
	}
	mcpCheck(t, os.WriteFile(proceed, nil, 0o600))
	if err := cmd.Wait(); err != nil || stdout.String() != "You said: hi\n" {
		t.Errorf("%v, %q", err, stdout.String())
	}
}

func TestTheWrapperBecomesAgyAfterACompaction(t *testing.T) {
	h := policyUser(t)
	nearlyFull(t, h, "")
	cmd := h.Command(t.Context(), "-p", "sim: ready; hang")
	startReady(t, cmd)
	mcpCheck(t, cmd.Process.Signal(syscall.SIGTERM))
	_ = cmd.Wait()
	policyHas(t, h.Recorded("turns.jsonl"), `"/compact"`)
	if pid := strings.TrimSpace(h.Recorded("ready")); pid != strconv.Itoa(cmd.Process.Pid) || h.Recorded("signals") != "SIGTERM\n" {
		t.Errorf("agy was %s and got %q; the wrapper was %d", pid, h.Recorded("signals"), cmd.Process.Pid)
	}
}

func TestACompactionIsRestrictedLikeItsTurn(t *testing.T) {
	h := policyUser(t)
	nearlyFull(t, h, `tool run_command {"CommandLine":"touch made"}`)
	policyHas(t, h.Must(t, 0, "", "--approve", "false", mcpSkip, "-p", "sim: tokens 90000; say done").Stdout, "done")
	policyHas(t, h.Recorded("turns.jsonl"), `"/compact"`)
	policyAbsent(t, filepath.Join(h.Work, "made"))

	// A hook that does not hold ends the run there too.
	h.Env = append(h.Env, "AGYSIM_IGNORE_HOOKS=1")
	for _, args := range [][]string{{"--stdin=false", "-p", "never"}, {"--stream-turns", "--input-format", "stream-json", "--output-format", "stream-json"}} {
		h.Must(t, 0, "", "--compact-at", "off", "-p", "sim: tokens 90000; say full")
		out := h.Must(t, 125, string(agy.UserEvent("never")), append([]string{"--approve", "false", mcpSkip}, args...)...)
		policyHas(t, out.Stderr, "without asking")
	}
	if strings.Contains(h.Recorded("turns.jsonl"), "never") {
		t.Error("the turn went on")
	}
}

func TestADelegationIsCompactedFirst(t *testing.T) {
	h := policyUser(t)
	nearlyFull(t, h, "")
	host := startServe(t, h, "serve", "--enable", "ask")
	host.call("ask", serveArgs{"prompt": "sim: tokens 90000; say full", "session": "s"})
	policyHas(t, host.call("ask", serveArgs{"prompt": "hi", "session": "s"}).Answer, "You said: hi")
	policyHas(t, h.Recorded("turns.jsonl"), `"/compact"`)
}
