//go:build unix

package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// policyQuestion returns an approval command that never answers and has
// children, and a function that waits until they have started and returns the
// pipe that they all hold open.
func policyQuestion(t *testing.T, h *testkit.Home) (command string, started func() *os.File) {
	t.Helper()
	fifo := filepath.Join(h.Work, "held")
	mcpCheck(t, syscall.Mkfifo(fifo, 0o600))
	command = "exec 3>held; sleep 600 & "
	if runtime.GOOS == "linux" {
		command += "(sleep 600 &); "
	}
	return command + "echo >&3; sleep 600", func() *os.File {
		held, err := os.Open(fifo)
		mcpCheck(t, err)
		t.Cleanup(func() { held.Close() })
		_ = held.SetDeadline(time.Now().Add(time.Minute))
		return held
	}
}

func TestSilenceDeniesAndLeavesNoProcess(t *testing.T) {
	h := policyUser(t)
	command, started := policyQuestion(t, h)
	var stdout strings.Builder
	cmd := h.Command(t.Context(), policyGate(t, h, command, 2*time.Second)...)
	cmd.Stdin, cmd.Stdout = strings.NewReader(policyWrite), &stdout
	mcpCheck(t, cmd.Start())
	_, err := io.ReadAll(started())
	mcpCheck(t, errors.Join(err, cmd.Wait()))
	policyHas(t, stdout.String(), `"deny"`, "no answer within 2s")
}

func TestQuestionEndsWithAgy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux kills agy with the wrapper at once")
	}
	h := policyUser(t)
	command, started := policyQuestion(t, h)
	cmd := h.Command(t.Context(), "--approve", command, mcpSkip, "-p", policyShell("true"))
	mcpCheck(t, cmd.Start())
	held := started()
	_, err := held.Read(make([]byte, 1))
	mcpCheck(t, errors.Join(err, cmd.Process.Kill()))
	_ = cmd.Wait()
	_, err = io.ReadAll(held)
	mcpCheck(t, err)
}
