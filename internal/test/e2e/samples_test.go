package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// found returns the first group of each match of pattern, joined by blanks.
func found(pattern, output string) string {
	var all []string
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1) {
		all = append(all, m[1])
	}
	return strings.Join(all, " ")
}

func replayStream(t *testing.T, sample string, wantCode int, args ...string) string {
	t.Helper()
	h := testkit.User(t)
	h.Env = append(h.Env, "AGYSIM_REPLAY="+filepath.Join(testkit.Samples(t, "agy-output"), sample))
	return h.Must(t, wantCode, "", append(args, "--input-format", "stream-json", "--output-format", "stream-json")...).Stdout
}

func TestRecordedStreamInput(t *testing.T) {
	for _, c := range []struct {
		sample, verdicts, replies, compacted string
		code                                 int
	}{
		{"11-stream-compact.jsonl", "ok", `""`, "true", 0},
		{"12-stream-denied-three-turns-1.2.15.jsonl", "denied denied ok", `"" "" "plain answer still works"`, "", 15},
		{"13-stream-old-error-two-turns-1.2.15.jsonl", "ok ok", `"A ok" "B ok"`, "", 0},
	} {
		out := replayStream(t, c.sample, c.code, "--check")
		got := fmt.Sprint(found(`"verdict":"(\w+)"`, out), found(`"reply":("[^"]*")`, out), found(`"compacted":(\w+)`, out))
		if got != fmt.Sprint(c.verdicts, c.replies, c.compacted) {
			t.Errorf("%s: got %s", c.sample, got)
		}
	}
}

func TestRecordedRefusalsAreFailedToolsForGemini(t *testing.T) {
	out := replayStream(t, "12-stream-denied-three-turns-1.2.15.jsonl", 15, "--dialect", "gemini")
	for pattern, want := range map[string]string{
		`"type":"tool_result".*?"status":"(\w+)"`: "error error",
		`"type":"init".*"model":"(\w+)"`:          "agy",
		`"models":\{"agy":\{"total_tokens":(\d+)`: "14253 14523 14687",
	} {
		if got := found(pattern, out); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
