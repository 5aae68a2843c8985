package main

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/test/agysim/store"
)

// agy runs the fake agy in home, and returns what it printed whatever its exit status.
func agy(t *testing.T, home, stdin string, knobs []string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.Command("agy", args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = home, strings.NewReader(stdin), &out, &errs
	cmd.Env = slices.Concat(cmd.Environ(), []string{"HOME=" + home, "USERPROFILE=" + home}, knobs)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String()
}

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "..", "shared", "data", "agy-output", name))
	if err != nil {
		t.Skipf("the recordings of agy are not here: %v", err)
	}
	return string(data)
}

// shape keeps a JSON value's keys, kinds and enumerations, and drops its data.
func shape(key string, value any) string {
	var parts []string
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, key+":"+shape(key, value[key]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case []any:
		for _, item := range value {
			parts = append(parts, shape("", item))
		}
		return "[" + strings.Join(slices.Compact(parts), " ") + "]"
	case string:
		if slices.Contains(strings.Fields("event state step_type status permission_mode tool_name window"), key) {
			return value
		}
		return "text"
	case float64:
		return "number"
	}
	return "bool"
}

// shapes leaves out the deltas of an answer in progress, whose number means nothing.
func shapes(t *testing.T, stream string) string {
	t.Helper()
	var all []string
	for line := range strings.Lines(stream) {
		var value any
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		if !strings.Contains(line, `"ACTIVE","step_type":"agent_response"`) {
			all = append(all, shape("", value))
		}
	}
	return lines(all)
}

func recordedShapes(t *testing.T, file string) string {
	t.Helper()
	// Whether a step that takes no time has a duration varies.
	return strings.Replace(shapes(t, sample(t, file)),
		"duration_seconds:number state:DONE step_index:number step_type:system_message",
		"state:DONE step_index:number step_type:system_message", 1)
}

func TestOutputHasTheShapeOfRecordings(t *testing.T) {
	const skip, stream, plain = "--dangerously-skip-permissions", "--output-format=stream-json", "--output-format=json"
	for _, c := range []struct {
		file, version string
		args          []string
	}{
		{"03-models-json-1.1.x.json", "1.1.18", []string{plain, "models"}},
		{"04-usage-1.2.11.json", "1.2.11", []string{plain, "-p", "/usage"}},
		{"05-stream-text-1.5.9.jsonl", "1.5.9", []string{stream, "-p", "hi"}},
		{"06-stream-mcp-call-1.2.15.jsonl", "1.2.15", []string{stream, skip, "-p", "Call the MCP tool `whoami` with the arguments {\"note\":\"a\"}"}},
		{"07-stream-resumed-1.2.15.jsonl", "1.2.15", []string{stream, "-c", "-p", "again"}},
		{"08-stream-quota-429-1.2.15.jsonl", "1.2.15", []string{stream, "-p", "sim: fail quota429"}},
	} {
		t.Run(c.file, func(t *testing.T) {
			want := recordedShapes(t, c.file)
			home := t.TempDir()
			config := filepath.Join(home, ".gemini", "config")
			if err := os.MkdirAll(config, 0o755); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(config, "mcp_config.json"), []byte(`{"mcpServers":{"s":{"command":"mcpserver"}}}`), 0o644); err != nil {
				t.Fatal(err)
			}
			agy(t, home, "first", nil)
			stdout, _ := agy(t, home, "", []string{"AGYSIM_VERSION=" + c.version}, c.args...)
			if got := shapes(t, stdout); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}

func TestStderrMatchesRecordings(t *testing.T) {
	_, quota := agy(t, t.TempDir(), "sim: fail quota429", nil)
	got, _, _ := strings.Cut(quota, `"error_id"`)
	if want, _, _ := strings.Cut(sample(t, "09-stderr-quota-429-1.2.15.txt"), `"error_id"`); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	names := regexp.MustCompile(`(?m)^  \S+ +|^\S.*`)
	_, help := agy(t, t.TempDir(), "", nil, "--help")
	if got, want := names.FindAllString(help, -1), names.FindAllString(sample(t, "01-help-1.5.x.txt"), -1); !slices.Equal(got, want) {
		t.Errorf("help lists %q, want %q", got, want)
	}
}

func TestLongPromptIsCutInSilence(t *testing.T) {
	const question = "\nquestion"
	fits := strings.Repeat("x", 191_986-len(question)) + question
	for prompt, want := range map[string]string{fits: "You said: question", fits + "?!": "You said: <truncated 2 bytes>"} {
		for stdin, args := range map[string][]string{prompt: nil, userLines(prompt): streamInput} {
			stdout, stderr := agy(t, t.TempDir(), stdin, nil, args...)
			if !strings.Contains(stdout, want) || stderr != "" {
				t.Errorf("%d bytes with %q: stdout %q, stderr %q", len(prompt), args, stdout, stderr)
			}
		}
	}
}

func TestPromptIsCleanedAndStoredEitherWay(t *testing.T) {
	const typed, cleaned = "\ufeffa\u200d\u202e\x1b\ue000\U000e0080\tb\u0085\u00a0c\xe9", "a\tb\u0085\u00a0c\ufffd"
	for knob, want := range map[string]string{"0": strings.ToValidUTF8(typed, "\ufffd"), "1": cleaned} {
		home := t.TempDir()
		stdout, _ := agy(t, home, typed, []string{"AGYSIM_STORE_CLEANED=" + knob}, "--output-format=json")
		var r result
		if err := json.Unmarshal([]byte(stdout), &r); err != nil {
			t.Fatal(err)
		}
		conversation, steps, err := store.Open(filepath.Join(home, ".gemini", "antigravity-cli"), store.Options{ID: r.Conversation})
		if err != nil {
			t.Fatal(err)
		}
		if err := conversation.Close(); err != nil {
			t.Fatal(err)
		}
		if r.Response != "You said: "+cleaned+"\n" || steps[0].Text != want {
			t.Errorf("STORE_CLEANED=%s: answered %+q, stored %+q", knob, r.Response, steps[0].Text)
		}
	}
}

var streamInput = []string{"--input-format=stream-json", "--output-format=stream-json"}

func userLines(prompts ...string) string {
	var text strings.Builder
	for _, prompt := range prompts {
		text.Write(jsonLine(map[string]any{"event": "user", "message": map[string]string{"content": prompt}}))
	}
	return text.String()
}

func TestStreamInputHasTheShapeOfRecordings(t *testing.T) {
	for _, c := range []struct {
		file, version         string
		before, prompts, args []string
	}{
		{file: "11-stream-compact.jsonl", version: "1.3.5", args: []string{"--dangerously-skip-permissions", "-p", "/compact"}},
		{file: "12-stream-denied-three-turns-1.2.15.jsonl", version: "1.2.15", args: streamInput, prompts: []string{
			`sim: tool run_command {"CommandLine":"echo"}`, `sim: tool write_to_file {"TargetFile":"x"}`, "hello",
		}},
		{
			file: "13-stream-old-error-two-turns-1.2.15.jsonl", version: "1.2.15", args: append([]string{"-c"}, streamInput...),
			before: []string{"sim: fail http 400"}, prompts: []string{"a", "b"},
		},
	} {
		t.Run(c.file, func(t *testing.T) {
			want := recordedShapes(t, c.file)
			home, knobs := t.TempDir(), []string{"AGYSIM_VERSION=" + c.version}
			agy(t, home, userLines(c.before...), knobs, streamInput...)
			stdout, _ := agy(t, home, userLines(c.prompts...), knobs, append(c.args, "--output-format=stream-json")...)
			if got := shapes(t, stdout); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}
