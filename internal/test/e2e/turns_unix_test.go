//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/session"
)

func TestRunsAtOnceArePlannedInTurn(t *testing.T) {
	h := testkit.User(t)
	id := namedSession(t, h, store.User("first"))
	system := filepath.Join(h.Work, "system.md")
	if err := os.WriteFile(system, []byte("Be brief."), 0o600); err != nil {
		t.Fatal(err)
	}
	const runs = 30
	var wg sync.WaitGroup
	for i := range runs {
		ways := [][]string{{"--session", "s"}, {"--session", "s", "--check"}, {"--conversation", id}, {"-c"}}
		message := "hello"
		if i%5 == 0 {
			message = "sim: compact"
		}
		wg.Go(func() {
			out, err := h.Run("", append(ways[i%len(ways)], "--system-file", system, "-p", message)...)
			if err != nil || out.Code != 0 || strings.Contains(out.Stderr, "cannot read") {
				t.Errorf("%+v, %v", out, err)
			}
		})
	}
	wg.Wait()

	if waited := h.Recorded("waiting"); waited != "" {
		t.Errorf("an agy was started while another had the conversation: %s", waited)
	}
	turns := strings.Split(strings.TrimSpace(h.Recorded("turns.jsonl")), "\n")[1:]
	lacks := true
	for i, line := range turns {
		var turn struct{ Conversation, Prompt string }
		err := json.Unmarshal([]byte(line), &turn)
		if err != nil || turn.Conversation != id || strings.Contains(turn.Prompt, "Be brief.") != lacks {
			t.Errorf("turn %d, which lacks the instructions (%t): %s", i, lacks, line)
		}
		lacks = strings.HasSuffix(turn.Prompt, "sim: compact")
	}
	if len(turns) != runs {
		t.Errorf("%d turns", len(turns))
	}
}

func TestAClaimLastsAsLongAsTheAgyThatTheWrapperBecame(t *testing.T) {
	h := testkit.User(t)
	id := namedSession(t, h, store.User("first"))
	cmd := h.Command(t.Context(), "--session", "s", "-p", "sim: grandchild; ready; hang")
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(stderr).ReadString('\n'); err != nil || !strings.Contains(line, "ready") {
		t.Fatalf("%q, %v", line, err)
	}
	grandchild := readPid(t, filepath.Join(h.Record, "grandchild"))
	defer func() { _ = syscall.Kill(grandchild, syscall.SIGKILL) }()
	if pid := readPid(t, filepath.Join(h.Record, "ready")); pid != cmd.Process.Pid {
		t.Errorf("agy is process %d, so the wrapper did not exec", pid)
	}
	wantClaims := func(want error, refs ...session.Ref) {
		t.Helper()
		for _, ref := range refs {
			release, err := session.Store{Dir: h.Env.StateDir()}.Claim(ref, 0)
			if !errors.Is(err, want) {
				t.Errorf("claiming %v: %v, want %v", ref, err, want)
			}
			if err == nil {
				release()
			}
		}
	}
	wantClaims(safefile.ErrBusy, session.Ref{Name: "s"}, session.Ref{ID: id})
	wantClaims(nil, session.Ref{Name: "other"})
	h.Must(t, 0, "", "--session", "s", "-p", "hello", "--dry-run")

	// What agy started lives on, and must not keep the claim.
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	wantClaims(nil, session.Ref{Name: "s"}, session.Ref{ID: id})
}

func TestAScriptThatCallsTheWrapperAgainDoesNotWaitForItsCaller(t *testing.T) {
	h := testkit.User(t)
	namedSession(t, h, store.User("first"))
	script := filepath.Join(h.Work, "script")
	h.Env = h.Env.With("NEXT", h.Wrapper).With("REAL", filepath.Join(h.Dir, "agy"))
	const body = "#!/bin/sh\n\"$NEXT\" --agy \"$REAL\" --sandbox \"$@\" || exit\n"
	if err := os.WriteFile(script, []byte(body), 0o700); err != nil {
		t.Fatal(err)
	}
	h.Must(t, 0, "", "--agy", script, "--session", "s", "-p", "hello")
}

func TestAnInterruptedCopyIsSeenAndSwept(t *testing.T) {
	h := testkit.User(t)
	writer, err := store.Create(h.Data(), store.Options{NoTranscript: true}, store.User("first"))
	if err != nil {
		t.Fatal(err)
	}
	// A log without its index is read from a copy.
	err = errors.Join(writer.Append(store.User(strings.Repeat("x", 10<<20))), writer.Abandon(), os.Remove(store.Path(h.Data(), writer.ID)+"-shm"))
	if err != nil {
		t.Fatal(err)
	}
	copies := func() []string {
		found, _ := filepath.Glob(filepath.Join(h.Temp, "agy-wrap-db-*", "copy.db"))
		return found
	}
	// The copy is there only for the length of the read, so a kill may come too late.
	for try := 0; copies() == nil && try < 20; try++ {
		cmd := h.Command(t.Context(), "sessions", "search", "needle")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		done := make(chan error, 1)
		go func() { done <- cmd.Wait() }()
		for len(done) == 0 && copies() == nil {
			time.Sleep(time.Millisecond)
		}
		_ = cmd.Process.Kill()
		<-done
	}
	left := copies()
	if len(left) != 1 {
		t.Fatalf("the kill left %q", left)
	}
	if err := os.RemoveAll(filepath.Join(h.Data(), "conversations")); err != nil {
		t.Fatal(err)
	}
	if out := h.Must(t, 0, "", "doctor"); !strings.Contains(out.Stdout, filepath.Dir(left[0])) {
		t.Errorf("doctor said:\n%s", out.Stdout)
	}
	h.Must(t, 0, "", "-p", "hello")
	if _, err := os.Stat(filepath.Dir(left[0])); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after a run, the copy: %v", err)
	}
}
