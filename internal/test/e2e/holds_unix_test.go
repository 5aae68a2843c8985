//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/session"
)

func wantStored(t *testing.T, h *testkit.Home, id string, texts ...string) {
	t.Helper()
	policyHas(t, h.Must(t, 0, "", "sessions", "show", id).Stdout, texts...)
}

// beforeInit starts a run whose agy has stored its conversation and told -c of it, but
// names it only once the file "go" exists.
func beforeInit(t *testing.T, h *testkit.Home, args ...string) (r *liveRun, id string) {
	t.Helper()
	cmd := h.Command(t.Context(), args...)
	cmd.Env = h.Env.With("AGYSIM_LATE_INIT", "go")
	r = startLive(t, cmd)
	awaitText(t, r.stderr, "agysim: stored")
	return r, h.Recorded("conversation")
}

func (r *liveRun) wantAnswer(answer string) {
	r.t.Helper()
	if stdout, status := r.end(); status.ExitStatus() != 0 || !strings.Contains(stdout, answer) {
		r.t.Errorf("%s after %q, want %q", r.cmd.ProcessState, stdout, answer)
	}
}

func TestARetryKeepsTheTurnOfARunThatWasQuicker(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: fail overload")
	first, id := beforeInit(t, h, "--retries", "1", "--stdin=false", "-p", "first")
	second := startLive(t, h.Command(t.Context(), "-c", "--stdin=false", "-p", "second"))
	for h.Recorded("waiting") == "" {
		runtime.Gosched()
	}
	mcpWrite(t, filepath.Join(h.Work, "go"), "")
	first.wantAnswer("You said: first")
	second.wantAnswer("You said: second")
	wantOnly(t, h, id)
	wantStored(t, h, id, "You said: first", "You said: second")
}

func TestARunHoldsItsConversationWhileItWaits(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: tool search_web {}; fail quota")
	waiting := startLive(t, h.Command(t.Context(), "--wait-quota", "6h", "--stdin=false", "-p", "hi"))
	awaitText(t, waiting.stderr, "; waiting")
	id := h.Recorded("conversation")
	policyHas(t, h.Must(t, 0, "", "sessions", "prune", "--before", "0s", "--yes", "--json").Stdout, `"why": "in use"`)
	policyHas(t, h.Must(t, 1, "", "sessions", "reset", id).Stderr, "is in use")
	wantOnly(t, h, id)
	_ = waiting.cmd.Process.Kill()
	waiting.end()
}

func TestAnInterruptedPruneSaysWhatHasGone(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	for range 3 {
		ownThread(t, h)
	}
	// The first deletion waits for this lock, by when the signal is caught.
	lock, err := safefile.Acquire(filepath.Join(h.Env.StateDir(), "backups", "lock"), 0)
	mcpCheck(t, err)
	prune := startLive(t, h.Command(t.Context(), "sessions", "prune", "--before", "0s", "--yes"))
	for claims := []string(nil); claims == nil; runtime.Gosched() {
		claims, _ = filepath.Glob(filepath.Join(h.Env.StateDir(), session.ClaimsFile))
	}
	mcpCheck(t, prune.cmd.Process.Signal(syscall.SIGINT))
	awaitText(t, prune.stderr, "stopping")
	lock.Release()
	stdout, status := prune.end()
	if status.ExitStatus() != 130 || !strings.Contains(stdout, "Deleted 1 conversation ") || storedConversations(h) != 2 {
		t.Errorf("%s after %q, with %d conversations", prune.cmd.ProcessState, stdout, storedConversations(h))
	}
}

func TestNobodyElseGetsTheConversationOfAnEphemeralRun(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mine := ownThread(t, h)
	cmd, id := midTurn(t, h, "--ephemeral")
	for _, flags := range [][]string{{"-r", id}, {"-r", id[:10]}, {"--conversation", id}, {"--fork", id}, {"--ephemeral", "-r", id}} {
		policyHas(t, h.Must(t, 2, "", append(flags, "-p", "hi")...).Stderr, "belongs to an ephemeral run")
	}
	wantOnly(t, h, mine)
	policyHas(t, h.Must(t, 0, "", "sessions", "status", "--json").Stdout, mine)
	finishTurn(t, h, cmd)
}

func TestAnEphemeralConversationIsNotPickedBeforeItIsNamed(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mine := ownThread(t, h)
	ephemeral, _ := beforeInit(t, h, "--ephemeral", "--stdin=false", "-p", "aside")
	cmd := h.Command(t.Context(), "-c", "-p", "-")
	other := startLive(t, cmd)
	_, _ = other.stdin.Write([]byte(strings.Repeat("next ", 30_000))) // More than a pipe holds, so the run has begun.
	_ = other.stdin.Close()
	mcpWrite(t, filepath.Join(h.Work, "go"), "")
	ephemeral.wantAnswer("You said: aside")
	other.wantAnswer("You said: next")
	wantOnly(t, h, mine)
	wantStored(t, h, mine, "You said: next")
}

func TestOnlyOpenClawsOwnTurnsGetItsSizeCap(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	id := namedSession(t, h, store.User("read it"), store.Tool("cat", "{}", strings.Repeat("x", 2_400_000)))
	h.Env = h.Env.With("OPENCLAW_CLI", "1")
	h.Must(t, 0, "", "ask", "-r", "s", "hi")
	h.Must(t, 0, "", "ask", "--session", "s", "hi")
	h.Must(t, 0, "", "-r", "s", "-p", "hi")
	h.Env = h.Env.With("OPENCLAW_SHELL", "exec")
	h.Must(t, 0, "", "--conversation", id, "-p", "hi")
	wantOnly(t, h, id)
}

func TestAHostThatReadsTheDatabaseKeepsItsConversation(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	id := ownThread(t, h)
	cmd := h.Command(t.Context(), "--max-resume-bytes", "1", "--conversation", id, "-p", "second")
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	mcpCheck(t, err)
	defer null.Close()
	cmd.Stdout = null
	mcpCheck(t, cmd.Run())
	wantStored(t, h, id, "You said: second")
}
