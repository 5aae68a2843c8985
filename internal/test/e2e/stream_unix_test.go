//go:build unix

package e2e

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// fakePrelude gives a shell script the words of agy's stream.
const fakePrelude = `#!/bin/sh
case $1 in --version) echo 1.5.19; exit;; --help) echo '  --print  --settings'; exit;; esac
init() { echo '{"event":"init","conversation_id":"c","init":{}}'; }
step() { printf '{"event":"step_update","step_update":{"conversation_id":"c","step_index":%s,"state":"%s","step_type":"%s","text_delta":"%s"}}\n' "$@"; }
result() { printf '{"event":"result","result":{"conversation_id":"c","status":"%s","response":"%s"%s}}\n' "$1" "$2" "${3:+,$3}"; }
answer() { step $1 DONE user_input ''; step $(($1 + 1)) DONE agent_response "$2"; }
report() { echo "error: $1" >&2; echo "AGY_ERROR: {\"short_error\":\"$1\"}" >&2; }
`

// fakeAgy returns a user whose agy is a script, for what the real one may do
// and the fake agy does not.
func fakeAgy(t *testing.T, script string) *testkit.Home {
	t.Helper()
	h := testkit.User(t)
	path := filepath.Join(h.Temp, "fake")
	if err := os.WriteFile(path, []byte(fakePrelude+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	h.Env = append(h.Env, "AGY_WRAP_AGY="+path)
	return h
}

func TestOtherAgys(t *testing.T) {
	const (
		many   = "--check --input-format stream-json --output-format stream-json"
		quota  = `'"error":"Individual quota reached."'`
		linger = `trap 'report interrupted; result ERROR "" "\"error\":\"interrupted\""; exit 1' TERM
			init; answer 0 fine; result SUCCESS fine; while :; do sleep 0.1; done`
	)
	for name, c := range map[string]struct {
		script, args string
		code         int
		// stdout maps a text to how often it must occur there.
		stdout map[string]int
		stderr string
	}{
		"the exit status is the last turn's alone": {
			script: `init; for i in 0 2 4 6; do answer $i fine; result SUCCESS fine; done; exit 1`,
			args:   many, code: 1, stdout: map[string]int{`"verdict":"ok"`: 4},
		},
		"a report that overtakes an earlier turn": {
			script: `init; report 'Individual quota reached.'; answer 0 fine; result SUCCESS fine
				step 2 DONE user_input ''; step 3 DONE error_message ''; result ERROR '' ` + quota,
			args: many, code: 10, stdout: map[string]int{`"verdict":"ok"`: 1, `"verdict":"quota"`: 1},
		},
		"a report that trails into the next turn": {
			script: `init; step 0 DONE user_input ''; step 1 DONE error_message ''; result ERROR '' ` + quota + `
				sleep 0.3; report 'Individual quota reached.'; answer 2 fine; result ERROR fine ` + quota,
			args: many, code: 10, stdout: map[string]int{`"verdict":"ok"`: 1, `"verdict":"quota"`: 1},
		},
		"a new error after a whole answer": {
			script: `init; answer 0 fine; result SUCCESS fine; answer 2 fine; result ERROR fine ` + quota,
			args:   many, code: 10, stdout: map[string]int{`"verdict":"ok"`: 1, `"verdict":"quota"`: 1},
		},
		"a step between turns opens none": {
			script: `init; answer 0 fine; result SUCCESS fine; step 2 DONE checkpoint ''`,
			args:   many, stdout: map[string]int{`"event":"result"`: 1, "checkpoint": 1},
		},
		"a lingering agy answers our signal": {
			script: linger, args: "-p hi --check --output-format json", stdout: map[string]int{"\n": 1, `"verdict":"ok"`: 1},
		},
		"a lingering agy answers our signal, unjudged": {
			script: linger, args: "-p hi --heartbeat 1h --output-format json", stdout: map[string]int{"\n": 1, "SUCCESS": 1},
		},
		"a conversation that was not found has no old errors": {
			script: `init; answer 0 fine; result ERROR fine ` + quota,
			args:   "-p hi --check --conversation unknown", code: 10,
		},
		"an event cut off by death is no JSON": {
			script: `init; answer 0 half; printf '{"event":"step_update","step_up'; exit 137`,
			args:   "-p hi --check --output-format json", code: 1, stdout: map[string]int{"\n": 1, "step_up": 0},
		},
		"an event cut off by death is no text": {
			script: `init; answer 0 half; printf '{"event":"step_update","step_up'; exit 137`,
			args:   "-p hi --check", code: 1, stdout: map[string]int{"half\n": 1, "step_up": 0},
		},
		"stream input only warns of a failure, which -p would exit with": {
			script: `init; step 0 DONE user_input ''; step 1 DONE error_message ''; result ERROR '' ` + quota,
			args:   "-p - --check=false", code: 3, stderr: "Individual quota reached.",
		},
		"an old error is none on that route": {
			script: `init; answer 2 fine; result ERROR fine ` + quota, args: "-p -", stdout: map[string]int{"fine\n": 1},
		},
		"no retry waits for hours": {
			script: `echo 'Individual quota reached. Resets in 4h0m0s.' >log; while :; do sleep 0.1; done`,
			args:   "-p hi --check --retries 1 --start-timeout 1s --log-file log", code: 12, stderr: "Resets in 4h",
		},
		"a quota notice for a managed account": {
			script: `n='Individual quota reached. Contact your administrator to enable overages.\nResets in 2h.'; answer 0 "$n"; result SUCCESS "$n"`,
			args:   "-p hi --check --output-format json", code: 10, stdout: map[string]int{`"retry_after_seconds":7200`: 1},
		},
		"structured output reaches a dialect": {
			script: `init; step 0 DONE user_input ''; result SUCCESS '' '"structured_output":{"n":42}'`,
			args:   "-p hi --dialect openai --json-schema {}", stdout: map[string]int{`"content":"{\"n\":42}"`: 1},
		},
		"an end that no delta carried, after other spacing": {
			script: `init; answer 0 one; step 2 DONE agent_response two; result SUCCESS 'one\n\ntwo three'`,
			args:   "-p hi --check", stdout: map[string]int{"onetwo three\n": 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stdin := "hi"
			if strings.HasPrefix(c.args, "-p hi") {
				stdin = ""
			}
			out := fakeAgy(t, c.script).Must(t, c.code, stdin, strings.Fields(c.args)...)
			for text, count := range c.stdout {
				if strings.Count(out.Stdout, text) != count {
					t.Errorf("want %q %d times in %s", text, count, out.Stdout)
				}
			}
			if !strings.Contains(out.Stderr, c.stderr) {
				t.Errorf("want %q in %s", c.stderr, out.Stderr)
			}
		})
	}
}

// Only death by the signal ends a shell's loop, and no agy is there to die of it.
func TestASignalBetweenAttemptsEndsTheWrapper(t *testing.T) {
	t.Parallel()
	h := fakeAgy(t, `report 'Individual quota reached. Resets in 50s'; exit 1`)
	cmd := h.Command(t.Context(), "-p", "hi", "--check", "--retries", "1", "--output-format", "json")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if strings.Contains(lines.Text(), "retry 1 of 1") {
			_ = cmd.Process.Signal(syscall.SIGTERM)
		}
	}
	_ = cmd.Wait()
	if cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM || strings.Count(stdout.String(), `"wrap"`) != 1 {
		t.Errorf("ended with %s and %s", cmd.ProcessState, &stdout)
	}
}

// Nobody reads stderr until the line "late", so agy is blocked there
// for longer than the idle limit.
func TestASlowReaderOfStderrIsNoStall(t *testing.T) {
	t.Parallel()
	h := fakeAgy(t, `init; step 0 DONE user_input ''
		(sleep 2.5; echo late) &
		head -c 1000000 /dev/zero >&2; step 1 DONE agent_response fine; result SUCCESS fine`)
	cmd := h.Command(t.Context(), "-p", "hi", "--check", "--idle-timeout", "1s")
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	late := make(chan struct{})
	go func() {
		_, _ = bufio.NewReader(stdout).ReadString('\n')
		close(late)
	}()
	select {
	case <-late:
	case <-time.After(30 * time.Second): // agy was stopped before that line.
	}
	_, _ = bufio.NewReader(stderr).WriteTo(new(strings.Builder))
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

// Nobody reads stdout until agy is dead, which only the watch on its steps can bring about.
func TestASlowReaderDoesNotSuspendTheWatch(t *testing.T) {
	t.Parallel()
	h := fakeAgy(t, `exec 3>alive; init; step 0 DONE user_input ''
		step 1 DONE agent_response "$(head -c 3000000 /dev/zero | tr '\0' x)"
		step 2 ACTIVE tool ''; exec sleep 30`)
	alive := filepath.Join(h.Work, "alive")
	if err := syscall.Mkfifo(alive, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := h.Command(t.Context(), "--messages", "-", "--check")
	cmd.Stdin = strings.NewReader(`{"messages":[{"role":"user","content":"hi"}],"tools":[{"type":"function","function":{"name":"f"}}]}`)
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.ReadFile(alive); err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(stdout)
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code != 15 || len(text) != 3000001 {
		t.Errorf("exit %d after %d bytes", code, len(text))
	}
}
