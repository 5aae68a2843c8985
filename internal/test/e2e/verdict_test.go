package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"agy-wrap/internal/test/testkit"
)

type wrappedResult struct {
	ConversationID   string `json:"conversation_id"`
	Status, Response string
	Usage            struct {
		Input int `json:"input_tokens"`
	}
	Wrap struct {
		Verdict    string
		RetryAfter int `json:"retry_after_seconds"`
		Usage      struct {
			Input int `json:"input_tokens"`
		} `json:"turn_usage"`
	}
}

func replay(t *testing.T, stdout, stderr string, agyCode, wantCode int, args ...string) (r wrappedResult) {
	t.Helper()
	h := testkit.User(t)
	h.Env = append(h.Env, "AGYSIM_REPLAY="+stdout, "AGYSIM_REPLAY_STDERR="+stderr, fmt.Sprint("AGYSIM_REPLAY_EXIT=", agyCode))
	out := h.Must(t, wantCode, "", append(args, "--check", "-p", "hi", "--output-format", "json")...)
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		t.Fatalf("%v in %q", err, out.Stdout)
	}
	return r
}

func TestRecordedStreams(t *testing.T) {
	dir := testkit.Samples(t, "agy-output")
	for _, c := range []struct {
		stdout, stderr               string
		agyCode, code                int
		verdict                      string
		turnInput, input, retryAfter int
	}{
		{"05-stream-text-1.5.9.jsonl", "", 0, 0, "ok", 8740, 8740, 0},
		{"06-stream-mcp-call-1.2.15.jsonl", "", 0, 0, "ok", 30364, 30364, 0},
		{"07-stream-resumed-1.2.15.jsonl", "", 0, 0, "ok", 14385, 28538, 0},
		{"08-stream-quota-429-1.2.15.jsonl", filepath.Join(dir, "09-stderr-quota-429-1.2.15.txt"), 3, 10, "quota", 0, 0, 40},
		{"08-stream-quota-429-1.2.15.jsonl", "", 3, 10, "quota", 0, 0, 40},
		{"10-stream-sigint-1.4.8.jsonl", "", 1, 1, "error", 10688, 10688, 0},
	} {
		r := replay(t, filepath.Join(dir, c.stdout), c.stderr, c.agyCode, c.code)
		if r.Wrap.Verdict != c.verdict || r.Wrap.Usage.Input != c.turnInput || r.Usage.Input != c.input || r.Wrap.RetryAfter != c.retryAfter {
			t.Errorf("%s: %+v", c.stdout, r)
		}
	}
}

// These are streams that people have reported and the fake agy does not make.
func TestReportedStreams(t *testing.T) {
	step := func(index int, state, kind, text string) string {
		return fmt.Sprintf(`{"event":"step_update","step_update":{"conversation_id":"c","step_index":%d,"state":%q,"step_type":%q,"text_delta":%q}}`+"\n", index, state, kind, text)
	}
	result := func(fields string) string {
		return `{"event":"result","result":{"conversation_id":"c",` + fields + "}}\n"
	}
	const denied = `"denied_actions":[{"action":"command","display_name":"RunCommand"}]`
	const stale = `"status":"ERROR","response":"ready\n","error":"Individual quota reached."`
	input, answer := step(0, "DONE", "user_input", ""), step(1, "DONE", "agent_response", "ready")
	for name, c := range map[string]struct {
		stream  string
		resumed bool
		code    int
	}{
		"denied, with no steps":         {result(`"status":"SUCCESS","response":"",` + denied), false, 15},
		"denied after some narration":   {input + answer + step(2, "DONE", "tool", "") + result(`"status":"SUCCESS","response":"ready",`+denied), false, 15},
		"denied, but answered":          {input + answer + result(`"status":"SUCCESS","response":"ready",`+denied), false, 0},
		"empty after an earlier denial": {input + result(`"status":"SUCCESS","response":"",`+denied), true, 13},
		"an old error":                  {input + answer + result(stale), true, 0},
		"an error on the first turn":    {input + answer + result(stale), false, 10},
		"an error and no steps":         {result(`"status":"ERROR","response":"ready","error":"context canceled"`), true, 1},
		"an error after a half answer":  {input + step(1, "ACTIVE", "agent_response", "ready") + result(stale), true, 10},
		"an error after a tool":         {input + answer + step(2, "DONE", "tool", "") + result(stale), true, 10},
		"an error step":                 {input + answer + step(2, "DONE", "error_message", "") + result(stale), true, 10},
		"a flagged timeout":             {input + answer + result(`"status":"SUCCESS","response":"ready","finished_reason":"print_timeout"`), false, 12},
		"cancelled":                     {input + result(`"status":"CANCELED","response":""`), false, 1},
		"text and no result":            {input + answer, false, 19},
		"nothing at all":                {"", false, 13},
		"a second result":               {input + answer + result(`"status":"SUCCESS","response":"ready"`) + result(`"status":"ERROR","error":"boom"`), false, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "stream")
			if err := os.WriteFile(file, []byte(c.stream), 0o600); err != nil {
				t.Fatal(err)
			}
			var args []string
			if c.resumed {
				args = []string{"--conversation", "c"}
			}
			if r := replay(t, file, "", 0, c.code, args...); (r.Status == "SUCCESS") != (c.code == 0) {
				t.Errorf("status %q", r.Status)
			}
		})
	}
}

// Each result must arrive while stdin is still open, and only an unanswered
// turn counts as silence.
func TestStreamInputStaysOpen(t *testing.T) {
	t.Parallel()
	cmd := testkit.User(t).Command(t.Context(), "--check", "--start-timeout", "1m", "--idle-timeout", "2s",
		"--heartbeat", "2500ms", "--input-format", "stream-json", "--output-format", "stream-json")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	turn := func(prompt, verdict string) {
		t.Helper()
		fmt.Fprintf(stdin, `{"event":"user","message":{"content":%q}}`+"\n", prompt)
		for lines.Scan() && !strings.Contains(lines.Text(), `"event":"result"`) { //nolint:revive // Skips to the result.
		}
		if !strings.Contains(lines.Text(), `"verdict":"`+verdict+`"`) {
			t.Fatalf("%q ended in %q", prompt, lines.Text())
		}
	}
	turn("one", "ok")
	// A heartbeat proves that more than the idle limit has passed.
	if _, err := io.ReadFull(stderr, make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	turn("two", "ok")
	turn("sim: hang", "timeout")
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 12 {
		t.Errorf("ended with %s", cmd.ProcessState)
	}
}

func TestAnOpenStdinIsNeverAwaited(t *testing.T) {
	for _, args := range [][]string{{"-p", "hi"}, {"-p", "hi", "--check", "--retries", "1"}, {"models"}} {
		cmd := testkit.User(t).Command(t.Context(), args...)
		if _, err := cmd.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.Output(); err != nil || len(out) == 0 {
			t.Errorf("%q: %q, %v", args, out, err)
		}
	}
}

func TestFirstRunsOfOneNameMakeOneConversation(t *testing.T) {
	h := testkit.User(t)
	var wg sync.WaitGroup
	for i := range 12 {
		wg.Go(func() {
			if out, err := h.Run("", "--session", fmt.Sprint("name ", i%2), "-p", "hi"); err != nil || out.Code != 0 {
				t.Errorf("%+v, %v", out, err)
			}
		})
	}
	wg.Wait()
	if made, _ := filepath.Glob(filepath.Join(h.Data(), "conversations", "*.db")); len(made) != 2 {
		t.Errorf("two names made %d conversations", len(made))
	}
}
