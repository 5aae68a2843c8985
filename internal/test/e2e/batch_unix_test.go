//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// startScript starts a script in a session of its own, and returns the stderr of all
// that it starts. That ends only when they all have.
func startScript(t *testing.T, h *testkit.Home, script string) (*exec.Cmd, *bufio.Reader) {
	t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = h.Work, h.Env, &syscall.SysProcAttr{Setsid: true}
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
			_ = cmd.Wait()
		}
	})
	return cmd, bufio.NewReader(stderr)
}

// pressCtrlC signals a script's processes as a terminal does, and returns the rest of their stderr.
func pressCtrlC(cmd *exec.Cmd, stderr io.Reader) string {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)
	rest, _ := io.ReadAll(stderr)
	_ = cmd.Wait()
	return string(rest)
}

func mustRunShell(t *testing.T, h *testkit.Home, script string) string {
	t.Helper()
	out, err := runShell(t, h, h.Work, script)
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return out
}

// checkReceiptsAddUp compares receipts with what agy itself has counted.
func checkReceiptsAddUp(t *testing.T, h *testkit.Home, receipts []testkit.Receipt) {
	t.Helper()
	var attempts int
	var tokens int64
	for _, r := range receipts {
		attempts += r.Wrap.Attempts
		tokens += r.Wrap.Usage.Input + r.Wrap.Usage.Output
	}
	if stored := h.StoredTokens(t); attempts != h.Turns() || tokens != stored || tokens == 0 {
		t.Errorf("the receipts have %d attempts and %d tokens, and agy %d and %d", attempts, tokens, h.Turns(), stored)
	}
}

func TestABatchFinishesInTwoRuns(t *testing.T) {
	t.Parallel()
	const total, half = 300, 150
	h := testkit.User(t)
	in := func(name string) string { return filepath.Join(h.Work, name) }
	h.Env = h.Env.With("AGYSIM_SERVICE", in("service"))
	_, batch, _ := strings.Cut(testkit.Recipe(t, "Work through many files"), "\n") // The first line makes samples.
	names := testkit.AwkwardNames()
	for i := len(names); i < total; i++ {
		names = append(names, fmt.Sprint(i))
	}
	for _, name := range names {
		testkit.Write(t, in("inbox/"+name+".txt"), "Sow in March.")
	}
	mustRunShell(t, h, "find inbox -type f -print0 > order")
	files := strings.Split(read(t, in("order")), "\x00")[:total]

	// The last four take up all of xargs's places.
	scripts := map[int]string{
		10: "fail overload", 20: "die KILL", 30: "partial Half; fail billing", 40: "retry overload",
		half: "ready; hang", half + 1: "ready; wait-file finish; say Just in time.; linger agysim: lingering",
		half + 2: "ready; wait-file spend; fail quota", half + 3: "ready; wait-file spend; fail quota",
	}
	for i, script := range scripts {
		testkit.Write(t, in(files[i]), "sim: "+script+"\n")
	}
	testkit.Write(t, in("service"), "next: fail overload\n")
	cmd, stderr := startScript(t, h, batch)
	for range 4 {
		awaitText(t, stderr, "agysim: ready")
	}
	started := h.Turns()
	testkit.Write(t, in("spend"), "")
	for range total - half - 2 {
		awaitText(t, stderr, ".txt.summary: quota: ")
	}
	testkit.Write(t, in("finish"), "")
	awaitText(t, stderr, "agysim: lingering")
	if rest := pressCtrlC(cmd, stderr); strings.Count(rest, ".txt.summary: interrupted") != 1 {
		t.Errorf("after Ctrl-C: %s", rest)
	}
	if h.Turns() != started {
		t.Errorf("%d turns were tried on a spent pool", h.Turns()-started)
	}
	if got := read(t, in(files[half+1]+".summary")); got != "Just in time.\n" {
		t.Errorf("the answer that was whole at the Ctrl-C: %q", got)
	}
	first := testkit.Receipts(t, in("receipts.jsonl"))
	if len(first) != total {
		t.Errorf("the first run left %d receipts", len(first))
	}
	checkReceiptsAddUp(t, h, first)

	// The faults pass, and a turn that succeeds shows that the quota is back.
	for i := range scripts {
		testkit.Write(t, in(files[i]), "Sow in March.")
	}
	h.Must(t, 0, "", "--check", "--model", "flash", "-p", "hello")
	started = h.Turns()
	if out := mustRunShell(t, h, batch); out != "" {
		t.Errorf("the second run said: %s", out)
	}
	const missing = total - half - 1 + 3 // All after the half but one, and three faults.
	if h.Turns()-started != missing {
		t.Errorf("the second run took %d turns for %d files", h.Turns()-started, missing)
	}
	answered := map[string]int{}
	for _, r := range testkit.Receipts(t, in("receipts.jsonl")) {
		if r.Wrap.Verdict == "ok" {
			answered[r.Wrap.Output]++
		}
	}
	for _, file := range files {
		if n := answered[file+".summary"]; n != 1 || read(t, in(file+".summary")) == "" {
			t.Errorf("%q was answered %d times", file, n)
		}
	}
	if left, _ := os.ReadDir(in("inbox")); len(left) != 2*total {
		t.Errorf("the inbox has %d files", len(left))
	}
	if out := h.Must(t, 0, "", "sessions", "prune", "-w", ".").Stdout; strings.Contains(out, "Keeping") || strings.Count(out, "\n") < total {
		t.Errorf("prune -w would not clear up: %s", out)
	}
}

func TestAskDeliversAnAnswerThatWasWholeAtASignal(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		h := testkit.User(t)
		cmd := h.Command(t.Context(), "ask", "sim: say Whole.; linger agysim: ready")
		var stdout strings.Builder
		cmd.Stdout = &stdout
		startReady(t, cmd)
		_ = cmd.Process.Signal(sig)
		if status := waitStatus(cmd); status.Signal() != sig || stdout.String() != "Whole.\n" {
			t.Errorf("%s: %s, after %q", sig, cmd.ProcessState, &stdout)
		}
	}
}

func TestSkipExistingDoesNotWaitForStdin(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	testkit.Write(t, filepath.Join(h.Work, "done"), "")
	cmd := h.Command(t.Context(), "ask", "--skip-existing", "-o", "done", "hello")
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 || h.Recorded("calls.jsonl") != "" {
		t.Errorf("%v: %q, with the calls %s", err, out, h.Recorded("calls.jsonl"))
	}
}

func TestTheCronRecipe(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	mustRunShell(t, h, testkit.Recipe(t, "Run from cron")+"mkdir -p ~/.local/bin; ln -s "+h.Dir+"/* ~/.local/bin")
	// A day must not end between two runs.
	mustRunShell(t, h, `printf '#!/bin/sh\necho today\n' > ~/.local/bin/date; chmod +x ~/.local/bin/date`)
	const asCron = `cd; PATH=/usr/bin:/bin; ~/digest.sh`
	tasks, digest := filepath.Join(h.Home, "tasks.txt"), filepath.Join(h.Home, "digests", "today.md")

	testkit.Write(t, tasks, "sim: fail billing\n")
	if mail, err := runShell(t, h, h.Work, asCron); err == nil || !strings.Contains(mail, "error: today.md: billing") {
		t.Errorf("a failure: %v, %s", err, mail)
	}
	testkit.Write(t, tasks, "sim: say Sow.\n")
	for range 2 {
		if mail := mustRunShell(t, h, asCron); mail != "" || read(t, digest) != "Sow.\n" || h.Turns() != 2 {
			t.Errorf("%d turns, and the mail %q", h.Turns(), mail)
		}
	}
	checkReceiptsAddUp(t, h, testkit.Receipts(t, filepath.Join(h.Home, "digests", "receipts.jsonl")))
}

func TestTheWorktreeRecipe(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("it needs git")
	}
	h := testkit.User(t)
	h.Work = filepath.Join(h.Work, "my project")
	testkit.Write(t, filepath.Join(h.Work, "code"), "broken")
	makeRepository(t, h, h.Work)
	mustRunShell(t, h, testkit.Recipe(t, "Loop until the tests pass"))
	tree, service := h.Work+"-fix", filepath.Join(h.Home, "service")
	h.Env = h.Env.With("AGYSIM_SERVICE", service)
	write := func(dir, content string) string {
		return fmt.Sprintf(`next: tool write_file {"TargetFile":"%s/code","CodeContent":%q}; say Done.`+"\n", dir, content)
	}
	const loop = `~/until-green.sh grep -x mended code`

	testkit.Write(t, service, write(tree, "half")+"next: ready; hang\n")
	cmd, stderr := startScript(t, h, loop)
	awaitText(t, stderr, "agysim: ready")
	pressCtrlC(cmd, stderr)

	// The model may write in the worktree alone.
	testkit.Write(t, service, write(h.Work, "astray"))
	if out, err := runShell(t, h, h.Work, loop); err == nil || read(t, filepath.Join(h.Work, "code")) != "broken" {
		t.Errorf("a write in the checkout: %v, %s", err, out)
	}
	if got := read(t, filepath.Join(tree, "code")); got != "half" {
		t.Errorf("the worktree has %q", got)
	}
	testkit.Write(t, service, write(tree, "mended"))
	mustRunShell(t, h, loop+" && "+loop)
	receipts := testkit.Receipts(t, tree+".jsonl")
	if len(receipts) != 4 || receipts[0].Conversation != receipts[3].Conversation {
		t.Errorf("the receipts: %+v", receipts)
	}
	checkReceiptsAddUp(t, h, receipts)

	if out, err := runShell(t, h, h.Work, "~/until-green.sh false"); err == nil || !strings.Contains(out, "still fail") || h.Turns() != 4+5 {
		t.Errorf("tests that never pass: %v after %d turns, %s", err, h.Turns(), out)
	}
}
