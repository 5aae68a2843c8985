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
			// Whether a step that takes no time has a duration varies.
			want := strings.Replace(shapes(t, sample(t, c.file)),
				"duration_seconds:number state:DONE step_index:number step_type:system_message",
				"state:DONE step_index:number step_type:system_message", 1)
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
	stdout, stderr := agy(t, t.TempDir(), strings.Repeat("x", 200_000)+"\nquestion", nil)
	if stdout != "You said: <truncated 8139 bytes>\n" || stderr != "" {
		t.Errorf("stdout %q, stderr %q", stdout, stderr)
	}
}
