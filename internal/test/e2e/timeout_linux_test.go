package e2e

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/test/testkit"
)

// timesOut runs the wrapper with stdin held open, and wants exit 12 with one error that says
// waiting. A busy machine may not get that far in time, so it tries again with more.
func timesOut(t *testing.T, h *testkit.Home, waiting, stdin string, args ...string) (stdout string) {
	t.Helper()
	label := "agy-wrap: error: "
	if i := slices.Index(args, "-o"); i >= 0 && args[0] == "ask" {
		label += args[i+1] + ": "
	}
	for limit := time.Second; ; limit *= 2 {
		r := startLive(t, h.Command(t.Context(), append([]string{"--timeout", limit.String()}, args...)...))
		_, _ = io.WriteString(r.stdin, stdin)
		said := make(chan []byte)
		go func() {
			all, _ := io.ReadAll(r.stderr)
			said <- all
		}()
		out, _ := io.ReadAll(r.stdout)
		stderr := string(<-said)
		if waitStatus(r.cmd).ExitStatus() != 12 || strings.Count(stderr, label+"timeout: ") != 1 {
			t.Fatalf("%s after %q and %q", r.cmd.ProcessState, out, stderr)
		}
		if strings.Contains(stderr, "ran out while waiting "+waiting) {
			return string(out)
		}
		if limit > 10*time.Second {
			t.Fatalf("it said %q", stderr)
		}
	}
}

func wantOneTimeout(t *testing.T, stdout string) {
	t.Helper()
	if strings.Count(stdout, `"cause":"deadline"`) != 1 {
		t.Errorf("got %q", stdout)
	}
}

func TestTheDeadlineEndsEachWait(t *testing.T) {
	t.Parallel()
	const stream = "--input-format stream-json --output-format stream-json"
	turn := func(message string) string { return string(agy.UserEvent(message)) }
	for name, c := range map[string]struct{ waiting, knob, stdin, args, want string }{
		"stdin":              {"for the end of stdin", "", "half", "--output-format json -p -", `"status":"ERROR"`},
		"stdin for gemini":   {"for the end of stdin", "", "half", "--dialect gemini -o json -p -", `"stats":{"models"`},
		"a named pipe":       {"to read a file or pipe", "", "", "--stdin=false --json-schema pipe --output-format json -p hi", `"attempts":0`},
		"a server":           {"to connect to", "", "", "--stdin=false --mcp-config mute.json --output-format json -p hi", `"attempts":0`},
		"the live check":     {"to check offline", "AGYSIM_START=hang", "", "--stdin=false --approve true --output-format json -p hi", `"attempts":0`},
		"the start":          {"for agy to begin", "AGYSIM_START=hang", "", "--stdin=false --dialect openclaw -p hi", `"type":"result"`},
		"the model":          {"for the model", "AGYSIM_SCRIPT=say Sow; partial in; hang", "", "--stdin=false --output-format json -p hi", `"output_tokens":13`},
		"a stream's turn":    {"for the model", "", turn("sim: partial in; hang") + turn("next"), "--stream-turns " + stream, `"attempts":1`},
		"a stream's start":   {"for agy to begin", "AGYSIM_START=hang", "", "--stream-turns " + stream, `"event":"result"`},
		"its next turn":      {"for the stream's next turn", "", turn("hi"), "--stream-turns " + stream, `"event":"result"`},
		"an untouched one's": {"for the stream's next turn", "", turn("hi"), stream, `"event":"result"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			if name, value, ok := strings.Cut(c.knob, "="); ok {
				h.Env = h.Env.With(name, value)
			}
			mcpCheck(t, syscall.Mkfifo(filepath.Join(h.Work, "pipe"), 0o600))
			mcpWrite(t, filepath.Join(h.Work, "mute.json"), `{"mcpServers":{"mute":{"command":"/bin/sh","args":["-c","while read line; do :; done"]}}}`)
			stdout := timesOut(t, h, c.waiting, c.stdin, strings.Fields(c.args)...)
			wantOneTimeout(t, stdout)
			policyHas(t, stdout, c.want)
		})
	}
}

func TestTheDeadlineEndsAskAtItsStdin(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	if stdout := timesOut(t, h, "for the end of stdin", "half", "ask", "-o", "out.txt", "hi"); stdout != "" {
		t.Errorf("got %q", stdout)
	}
	policyAbsent(t, filepath.Join(h.Work, "out.txt"))
}

func TestTheDeadlineEndsTheQueue(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	holder := mcpHang(t, h, "--session", "job")
	defer func() {
		_ = holder.Process.Signal(syscall.SIGTERM)
		_ = holder.Wait()
	}()
	wantOneTimeout(t, timesOut(t, h, "for another run", "", "--stdin=false", "--session", "job", "--output-format", "json", "-p", "hi"))
	if turnsGiven(h) != 1 {
		t.Errorf("agy had %d turns", turnsGiven(h))
	}
}

func TestTheDeadlineStopsCommandsAndCleansUp(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	stdout := timesOut(t, h, "for the tool run_command", "", "--stdin=false", "--ephemeral", "--permissions", "skip", "--output-format", "json",
		"-p", "sim: "+commandAction("echo $$ >pid; exec sleep 600"))
	wantOneTimeout(t, stdout)
	awaitGone(t, filepath.Join(h.Work, "pid"), false)
	if n := storedConversations(h); n != 0 {
		t.Errorf("%d conversations are left", n)
	}
}

func TestTheDeadlineEndsADelegation(t *testing.T) {
	t.Parallel()
	host := startServe(t, testkit.User(t), "--timeout", "1s", "serve", "--enable", "ask")
	host.refuses("ask", serveArgs{"prompt": "sim: hang"}, "timeout: the run's 1s ran out")
}
