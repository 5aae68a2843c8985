//go:build unix

package e2e

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/thread/ondisk"
)

// midTurn starts a run, and returns when its turn waits for the file "go".
func midTurn(t *testing.T, h *testkit.Home, flags ...string) (cmd *exec.Cmd, id string) {
	t.Helper()
	cmd = exec.CommandContext(t.Context(), filepath.Join(h.Dir, "agy-wrap"), append(flags, "-p", "sim: tool search_web {}; ready; wait-file go")...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.Work, h.Env, &syscall.SysProcAttr{Setpgid: true}
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	if line != "agysim: ready\n" {
		t.Fatalf("the run said %q", line)
	}
	return cmd, h.Recorded("conversation")
}

func finishTurn(t *testing.T, h *testkit.Home, cmd *exec.Cmd) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(h.Work, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
}

func killTurn(t *testing.T, h *testkit.Home, cmd *exec.Cmd, id string) {
	t.Helper()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	_ = cmd.Wait()
	for ondisk.CheckIdle(h.Data(), id) != nil { // agy is no child of ours to wait for.
		runtime.Gosched()
	}
}

func wantOnly(t *testing.T, h *testkit.Home, want ...string) {
	t.Helper()
	var listed []struct{ ID string }
	if err := json.Unmarshal([]byte(h.Must(t, 0, "", "sessions", "list", "--subagents", "--json").Stdout), &listed); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range listed {
		got = append(got, c.ID)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("the conversations are %q, want %q", got, want)
	}
}

func wantLatest(t *testing.T, h *testkit.Home, id string) {
	t.Helper()
	last, err := store.Last(h.Data())
	if got := slices.Collect(maps.Values(last)); err != nil || !slices.Equal(got, []string{id}) {
		t.Errorf("agy's -c has %v (%v), want %s", last, err, id)
	}
}

func ownThread(t *testing.T, h *testkit.Home) string {
	t.Helper()
	h.Must(t, 0, "", "-p", "mine")
	return h.Recorded("conversation")
}

func subagentOf(t *testing.T, h *testkit.Home, parent string) string {
	t.Helper()
	id, err := store.Write(h.Data(), store.Options{Parent: parent}, store.User("task"))
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestEphemeralRunDeletesOnlyItsOwn(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mine := ownThread(t, h)
	cmd, id := midTurn(t, h, "--ephemeral")
	subagentOf(t, h, subagentOf(t, h, id))
	others := subagentOf(t, h, mine)
	summaries, err := sql.Open("sqlite", filepath.Join(h.Data(), "conversation_summaries.db"))
	if err == nil {
		_, err = summaries.Exec("CREATE TABLE conversation_summaries (conversation_id); INSERT INTO conversation_summaries VALUES (?), (?)", id, mine)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer summaries.Close()
	for _, flags := range [][]string{{"-c"}, {"-r", "last"}} {
		if out := h.Must(t, 0, "", append(flags, "--dry-run", "-p", "hi")...); !strings.Contains(out.Stdout, "--conversation "+mine) {
			t.Errorf("%s during the run: %s", flags, out.Stdout)
		}
	}
	newer := ownThread(t, h)

	finishTurn(t, h, cmd)
	var rows string
	if err := summaries.QueryRow("SELECT group_concat(conversation_id) FROM conversation_summaries").Scan(&rows); err != nil || rows != mine {
		t.Errorf("the summaries have %q (%v)", rows, err)
	}
	wantOnly(t, h, mine, others, newer)
	wantLatest(t, h, newer)
}

func TestParallelEphemeralRunsLeaveTheThread(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mine := ownThread(t, h)
	var wg sync.WaitGroup
	for i := range 16 {
		flags := [][]string{{"--ephemeral"}, {"--ephemeral", "--fork", mine}}[i%2]
		wg.Go(func() {
			out, err := h.Run("", append(flags, "-p", "hi")...)
			if err != nil || out.Code != 0 || out.Stderr != "" {
				t.Errorf("%+v, %v", out, err)
			}
		})
	}
	wg.Wait()
	wantOnly(t, h, mine)
	wantLatest(t, h, mine)
}

func TestKilledEphemeralRunIsSwept(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--ephemeral", "--ephemeral --retries 1", "--ephemeral --fork last"} {
		h := testkit.User(t)
		mine := ownThread(t, h)
		cmd, id := midTurn(t, h, strings.Fields(flags)...)
		killTurn(t, h, cmd, id)
		if out, _ := h.Run("", "doctor"); !strings.Contains(out.Stdout, id) {
			t.Errorf("%s: doctor does not see %s: %s", flags, id, out.Stdout)
		}
		h.Must(t, 0, "", "--version")
		wantOnly(t, h, mine)
		wantLatest(t, h, mine)
		if left, _ := os.ReadDir(filepath.Join(h.Env.StateDir(), "ephemeral-v1")); len(left) > 0 {
			t.Errorf("%s: the ledger still lists the run", flags)
		}
	}
}

func TestSweepSparesWhatSomeoneWentOnWith(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	cmd, id := midTurn(t, h, "--ephemeral")
	killTurn(t, h, cmd, id)
	plain := exec.CommandContext(t.Context(), filepath.Join(h.Dir, "agy"), "--conversation", id, "-p", "worth keeping")
	plain.Dir, plain.Env = h.Work, h.Env
	if err := plain.Run(); err != nil {
		t.Fatal(err)
	}
	if out := h.Must(t, 0, "", "--version"); !strings.Contains(out.Stderr, id+" stays") {
		t.Errorf("the sweep said %q", out.Stderr)
	}
	wantOnly(t, h, id)
}

func TestEphemeralRunThatPrintsNoEvent(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mine := ownThread(t, h)
	mute := filepath.Join(h.Work, "mute")
	if err := os.WriteFile(mute, []byte("#!/bin/sh\nexec "+filepath.Join(h.Dir, "agy")+` "$@" >/dev/null`), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := h.Run("", "--agy", mute, "--ephemeral", "-p", "hi"); err != nil || h.Recorded("conversation") == mine {
		t.Fatalf("no conversation was started (%v)", err)
	}
	wantOnly(t, h, mine)
	wantLatest(t, h, mine)
}

func TestConversationInUseCanBeForkedButNotPruned(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	cmd, id := midTurn(t, h)
	child := subagentOf(t, h, id)
	h.Must(t, 0, "", "--fork", id, "-p", "aside")
	fork := h.Recorded("conversation")
	db, err := sql.Open("sqlite", store.Path(h.Data(), fork))
	if err != nil {
		t.Fatal(err)
	}
	var cascade, journal string
	var prompts int
	err = db.QueryRow("SELECT cascade_id, journal_mode, (SELECT count(*) FROM steps WHERE step_type = 14) FROM trajectory_meta, pragma_journal_mode").
		Scan(&cascade, &journal, &prompts)
	db.Close()
	if err != nil || cascade != fork || journal != "wal" || prompts != 2 {
		t.Errorf("the fork %s has the id %s, the journal %s and %d prompts (%v)", fork, cascade, journal, prompts, err)
	}
	h.Must(t, 0, "", "sessions", "prune", "--before", "0s", "--yes")
	wantOnly(t, h, id, child)
	finishTurn(t, h, cmd)
}
