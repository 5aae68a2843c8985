//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/test/testkit"
)

// withService has the fake agy's service behave as these lines say.
func withService(t *testing.T, h *testkit.Home, lines ...string) *testkit.Home {
	t.Helper()
	// A confined agy can write here.
	path := mcpWrite(t, filepath.Join(h.Data(), "service"), strings.Join(lines, "\n")+"\n")
	h.Env = h.Env.With("AGYSIM_SERVICE", path)
	return h
}

func storedConversations(h *testkit.Home) int {
	found, _ := filepath.Glob(filepath.Join(h.Data(), "conversations", "*.db"))
	return len(found)
}

func turnsGiven(h *testkit.Home) int { return strings.Count(h.Recorded("turns.jsonl"), "\n") }

// A liveRun is a wrapper that the test talks to while it runs, as a host does.
type liveRun struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr *bufio.Reader
}

func startLive(t *testing.T, cmd *exec.Cmd) *liveRun {
	t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	mcpCheck(t, cmd.Start())
	return &liveRun{t, cmd, stdin, bufio.NewReader(stdout), bufio.NewReader(stderr)}
}

// startStream returns once the init has come.
func startStream(t *testing.T, h *testkit.Home, args ...string) *liveRun {
	t.Helper()
	args = append(args, "--stream-turns", "--input-format", "stream-json", "--output-format", "stream-json")
	r := startLive(t, h.Command(t.Context(), args...))
	first, _ := r.stdout.ReadString('\n')
	policyHas(t, first, `"event":"init"`)
	return r
}

func (r *liveRun) send(message string) { _, _ = r.stdin.Write(agy.UserEvent(message)) }

// result returns the next one, and fails at a second init.
func (r *liveRun) result() string {
	r.t.Helper()
	for {
		line, err := r.stdout.ReadString('\n')
		switch {
		case err != nil || strings.Contains(line, `"event":"init"`):
			r.t.Fatalf("waiting for a result: %q, %v", line, err)
		case strings.Contains(line, `"event":"result"`):
			return line
		}
	}
}

func (r *liveRun) ask(message string, wants ...string) {
	r.t.Helper()
	r.send(message)
	policyHas(r.t, r.result(), wants...)
}

// end returns the rest of stdout, and how the run ended.
func (r *liveRun) end() (string, syscall.WaitStatus) {
	rest, _ := io.ReadAll(r.stdout)
	return string(rest), waitStatus(r.cmd)
}

// endWell ends the input, and wants no more results and this exit code.
func (r *liveRun) endWell(code int) {
	r.t.Helper()
	_ = r.stdin.Close()
	rest, status := r.end()
	if rest != "" || status.ExitStatus() != code {
		r.t.Errorf("%s after %q, want exit %d", r.cmd.ProcessState, rest, code)
	}
}

func TestASignalEndsAWait(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal       syscall.Signal
		fault, flags string
	}{
		"for a quota":      {syscall.SIGINT, "quota", "--wait-quota 6h"},
		"between attempts": {syscall.SIGTERM, "quota429", "--retries 1 --check"},
		"at a hangup":      {syscall.SIGHUP, "quota", "--wait-quota 6h"},
	} {
		t.Run(name, func(t *testing.T) {
			h := withService(t, testkit.User(t), "next: fail "+c.fault)
			r := startLive(t, h.Command(t.Context(), append(strings.Fields(c.flags), "--session", "s", "--output-format", "json", "-p", "hi")...))
			awaitText(t, r.stderr, "agy-wrap: warning: ")
			_ = r.cmd.Process.Signal(c.signal)
			stdout, status := r.end()
			policyHas(t, stdout, `"reason":"interrupted"`, `"attempts":1`)
			if status.Signal() != c.signal || turnsGiven(h) != 1 || storedConversations(h) != 1 {
				t.Errorf("%s after %d turns, with %d conversations", r.cmd.ProcessState, turnsGiven(h), storedConversations(h))
			}
			h.Must(t, 0, "", "--session", "s", "--strict-resume", "-p", "hi")
		})
	}
}

func TestAHostGetsHeartbeatsDuringAWait(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: fail quota")
	r := startLive(t, h.Command(t.Context(), "--wait-quota", "6h", "--heartbeat", "100ms", "-p", "hi"))
	awaitText(t, r.stderr, "; waiting\n\n\n\n")
	_ = r.cmd.Process.Kill()
	if stdout, _ := r.end(); stdout != "" || turnsGiven(h) != 1 {
		t.Errorf("%q after %d turns", stdout, turnsGiven(h))
	}
}

func TestATerminalGetsACountdown(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: fail quota")
	cmd := h.Command(t.Context(), "--wait-quota", "6h", "-p", "hi")
	terminal, err := pty.Start(cmd)
	mcpCheck(t, err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	const countdown = "\ragy-wrap: going on in 4h5"
	awaitText(t, screen, countdown)
	awaitText(t, screen, countdown)
	fmt.Fprint(terminal, "\x03")
	awaitText(t, screen, "     \ragy-wrap: error: interrupted")
	if waitStatus(cmd).Signal() != syscall.SIGINT {
		t.Error(cmd.ProcessState)
	}
}

func TestAHostMayWaitForEachResult(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next:", "next: fail overload", "next:", "next: die KILL", "next: fail quota")
	r := startStream(t, h, "--retries", "1", "--fallback-model", "sonnet")
	r.ask("one", "You said: one", `"attempts":1`)
	r.ask("two", "You said: two", `"attempts":2`)
	r.ask("three", `"verdict":"error"`)
	r.ask("four", "You said: four", `"model":"claude`)
	r.ask("/usage", `"verdict":"error"`, "answered by the CLI")

	// The user_input step is a host's receipt, so it does not wait for the answer.
	r.send("sim: wait-file go; say Five.")
	awaitText(t, r.stdout, `"step_type":"user_input"`)
	mcpWrite(t, filepath.Join(h.Work, "go"), "")
	policyHas(t, r.result(), `"reply":"Five."`)
	r.endWell(1)
	if storedConversations(h) != 1 {
		t.Errorf("%d conversations", storedConversations(h))
	}
}

func TestAHostDoesNotWaitForEverForTheInit(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("AGYSIM_START", "hang")
	r := startLive(t, h.Command(t.Context(), "--stream-turns", "--check", "--start-timeout", "200ms", "--input-format", "stream-json", "--output-format", "stream-json"))
	policyHas(t, r.result(), `"verdict":"timeout"`)
	r.endWell(12)
}

func TestASignalEndsAStream(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		service string
		// inTurn says that the signal comes while the turn waits, and not after it.
		inTurn bool
		flags  []string
	}{
		"between turns":              {"next:", false, []string{"--check"}},
		"between turns, with no agy": {"next: fail billing", false, []string{"--check"}},
		"in a wait":                  {"next: fail quota", true, []string{"--wait-quota", "6h"}},
		"in a wait, unchecked":       {"next: fail quota429", true, []string{"--retries", "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := withService(t, testkit.User(t), c.service)
			r := startStream(t, h, c.flags...)
			r.send("one")
			owed := 0
			if c.inTurn {
				owed = 1
				awaitText(t, r.stderr, "agy-wrap: warning: ")
			} else {
				r.result()
			}
			_ = r.cmd.Process.Signal(syscall.SIGTERM)
			rest, status := r.end()
			if status.Signal() != syscall.SIGTERM || strings.Count(rest, `"event":"result"`) != owed || turnsGiven(h) != 1 {
				t.Errorf("%s after %d turns and %q", r.cmd.ProcessState, turnsGiven(h), rest)
			}
		})
	}
}

func TestApprovalHoldsForEveryAgyOfAStream(t *testing.T) {
	h := withService(t, policyUser(t), "next:", "next: fail quota")
	r := startStream(t, h, "--approve", "grep -q granted", "--dangerously-skip-permissions", "--fallback-model", "sonnet")
	for i := range 2 {
		granted, refused := fmt.Sprint("granted", i), fmt.Sprint("refused", i)
		r.ask(policyShell("touch "+filepath.Join(h.Work, granted))+policyShell("touch "+filepath.Join(h.Work, refused)), fmt.Sprintf(`"attempts":%d`, i+1))
		read(t, filepath.Join(h.Work, granted))
		policyAbsent(t, filepath.Join(h.Work, refused))
	}
	r.endWell(0)
	policyAbsent(t, policyFolder(t, h))
}

func TestACapHoldsForEveryAttempt(t *testing.T) {
	for name, fault := range map[string]string{"sent again": "fail quota", "carried on": "partial Sow in; fail quota"} {
		t.Run(name, func(t *testing.T) {
			h := policyUser(t)
			file := filepath.Join(h.Work, "written")
			command, _ := json.Marshal(map[string]string{"CommandLine": "touch " + file})
			withService(t, h, "next: "+fault, "next: tool run_command "+string(command))
			out, err := h.Run("", "--only-tools", "", "--fallback-model", "sonnet", "-p", "hi")
			mcpCheck(t, err)
			policyAbsent(t, file)
			if !slices.Contains(strings.Split(h.Recorded("args"), "\n"), "--agent") || turnsGiven(h) != 2 || storedConversations(h) != 1 {
				t.Errorf("%+v after %d turns, the last with %q", out, turnsGiven(h), h.Recorded("args"))
			}
		})
	}
}

func TestServeRecoversAndKeepsToABudget(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: fail overload", "next: fail quota")
	host := startServe(t, h, "--retries", "1", "--fallback-model", "sonnet", "--max-steps", "1", "serve", "--enable", "ask")
	got := host.call("ask", serveArgs{"prompt": "hi"})
	if strings.TrimSpace(got.Answer) != "You said: hi" || got.Conversation != h.Recorded("conversation") || storedConversations(h) != 1 {
		t.Errorf("%+v, with %d conversations", got, storedConversations(h))
	}
	host.refuses("ask", serveArgs{"prompt": "sim: tool-start wait {}; hang"}, "max-steps")
	if turnsGiven(h) != 4 {
		t.Errorf("%d turns, so the spent pool was tried again", turnsGiven(h))
	}
}

func TestAPipeServesEveryAttempt(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: fail overload")
	const settings = `{"permissions":{"deny":["command(rm)"]}}`
	cmd := h.Command(t.Context(), "--retries", "1", "--json-schema", "/dev/fd/3", "--settings", "/dev/fd/4", "--output-format", "json", "--model", "flash", "-p", "hi")
	for _, content := range []string{`{"type":"object"}`, settings} {
		pipe, w, err := os.Pipe()
		mcpCheck(t, err)
		t.Cleanup(func() { pipe.Close() })
		fmt.Fprint(w, content)
		mcpCheck(t, w.Close())
		cmd.ExtraFiles = append(cmd.ExtraFiles, pipe)
	}
	out, _ := cmd.CombinedOutput()
	policyHas(t, string(out), `"structured_output":{`, `"attempts":2`)
	policyHas(t, h.Recorded("settings"), settings)
}
