//go:build outside

package outside

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/gemini"
	"agy-wrap/internal/test/testkit"
)

// A geminiUser has a throwaway home, and a network in which there is only a scripted endpoint.
type geminiUser struct {
	*testkit.Home
	endpoint *gemini.Endpoint
	inside   func(func())
}

func newGeminiUser(t *testing.T, replies ...gemini.Reply) *geminiUser {
	t.Helper()
	dir := t.TempDir()
	h, err := testkit.NewHome(testkit.Binaries{Dir: dir}, dir)
	if err != nil {
		t.Fatal(err)
	}
	u := &geminiUser{Home: h, inside: isolate(t)}
	u.inside(func() { u.endpoint, err = gemini.Serve(gemini.Script(replies...)) })
	if err != nil {
		t.Fatal(err)
	}
	u.Env = u.endpoint.Env(u.Env)
	t.Cleanup(func() {
		u.endpoint.Close()
		if hosts := u.endpoint.Refused(); len(hosts) > 0 {
			t.Errorf("the client asked for %q", hosts)
		}
	})
	return u
}

func (u *geminiUser) run(t *testing.T, program string, args ...string) testkit.Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.Work, u.Env, &stdout, &stderr
	cmd.SysProcAttr, cmd.WaitDelay = diesWithTest(), 10*time.Second
	var err error
	u.inside(func() { err = cmd.Start() })
	if err == nil {
		err = cmd.Wait()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); ctx.Err() != nil || (err != nil && !exited) {
		t.Fatalf("%s: %v\n%s%s", program, err, &stdout, &stderr)
	}
	return testkit.Outcome{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

// results returns what the tools had answered by the last request, which must be the nth.
func (u *geminiUser) results(t *testing.T, n int) []string {
	t.Helper()
	requests := u.endpoint.Requests()
	if len(requests) != n {
		t.Fatalf("the model was called %d times, want %d", len(requests), n)
	}
	return requests[n-1].Results()
}

func costing(reply gemini.Reply) gemini.Reply {
	reply.Usage = gemini.Usage{Prompt: 1000, Cached: 600, Answer: 30, Thinking: 4}
	return reply
}

func TestGeminiSDK(t *testing.T) {
	client := filepath.Join(t.TempDir(), testkit.Exe("genai"))
	build := exec.Command("go", "build", "-C", "genai", "-ldflags=-w", "-o", client, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	understands := func(t *testing.T, u *geminiUser, lines ...string) {
		t.Helper()
		out := u.run(t, client, "a prompt")
		if want := strings.Join(lines, "\n") + "\n"; out.Stdout != want || out.Stderr != "" {
			t.Errorf("the SDK understood\n%s%swant\n%s", out.Stdout, out.Stderr, want)
		}
	}

	t.Run("thinking, tools, text and usage", func(t *testing.T) {
		first := gemini.Do(gemini.WriteFile("note", "blå\n\nbær"))
		first.Thinking = "Hm."
		u := newGeminiUser(t, costing(first), costing(gemini.Do(gemini.ReadFile("note"), gemini.ReadFile("absent"))), costing(gemini.Say("One,\n\n", "two.")))
		const end = "STOP prompt 1000 cached 600 answer 30 thinking 4 total 1034"
		understands(t, u, `thought "Hm."`, "call write_file map[Content:blå\n\nbær Path:note]", end,
			"call view_file map[AbsolutePath:note StartLine:1]", "call view_file map[AbsolutePath:absent StartLine:1]", end,
			`text "One,\n\n"`, `text "two."`, end)
		got := u.results(t, 3)
		if len(got) != 3 || got[0] != "written" || got[1] != "blå\n\nbær" || !strings.HasPrefix(got[2], "open absent:") {
			t.Errorf("results %q", got)
		}
		if r := u.endpoint.Requests()[2]; r.Model != "some-model" || r.Prompt() != "a prompt" {
			t.Errorf("model %q, prompt %q", r.Model, r.Prompt())
		}
	})
	// The SDK drops a turn from the history if one of its events has no parts.
	t.Run("a second turn has the first", func(t *testing.T) {
		u := newGeminiUser(t, gemini.Say("One."))
		u.run(t, client, "first", "second")
		u.results(t, 2)
		var said []string
		for _, content := range u.endpoint.Requests()[1].Contents {
			said = append(said, content.Text())
		}
		if want := []string{"first", "One.", "second"}; !slices.Equal(said, want) {
			t.Errorf("history %q, want %q", said, want)
		}
	})
	t.Run("an error", func(t *testing.T) {
		understands(t, newGeminiUser(t, gemini.Fail(403, "Not for you.")), "API error 403 PERMISSION_DENIED: Not for you.")
	})
	t.Run("a wrong key", func(t *testing.T) {
		u := newGeminiUser(t)
		u.Env = u.Env.With("GEMINI_API_KEY", "wrong")
		understands(t, u, "API error 400 INVALID_ARGUMENT: API key not valid. Please pass a valid API key.")
	})
	t.Run("a cut stream", func(t *testing.T) {
		out := newGeminiUser(t, gemini.Reply{Text: []string{"Half"}, Cut: true}).run(t, client, "a prompt")
		contains(t, out.Stdout+out.Stderr, `text "Half"`, "unexpected EOF")
	})
}

const geminiCLISettings = `{
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false},
	"tools": {"useRipgrep": false},
	"security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}}
}`

// A geminiCLIEvent is a line of the Gemini CLI's stream-json.
type geminiCLIEvent struct {
	Type, Content, Status string
	Tool                  string `json:"tool_name"`
	Error                 struct{ Message string }
	Stats                 struct {
		Total  int `json:"total_tokens"`
		Input  int `json:"input_tokens"`
		Cached int `json:"cached"`
		Output int `json:"output_tokens"`
	}
}

func TestGeminiCLI(t *testing.T) {
	modules, err := testkit.NPM("@google/gemini-cli@0.72.0")
	if err != nil {
		t.Fatal(err)
	}
	// turn returns a word or two for each event, the last event and the exit code.
	turn := func(t *testing.T, u *geminiUser) (story []string, last geminiCLIEvent, code int) {
		t.Helper()
		dir := filepath.Join(u.Home.Home, ".gemini")
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "settings.json"), []byte(geminiCLISettings), 0o600)); err != nil {
			t.Fatal(err)
		}
		u.Env = u.Env.With("GEMINI_CLI_NO_RELAUNCH", "true")
		// With no model named, it would first ask one which to use.
		out := u.run(t, "node", filepath.Join(modules, "node_modules", "@google", "gemini-cli", "bundle", "gemini.js"),
			"--model", "gemini-2.5-pro", "--approval-mode", "yolo", "--output-format", "stream-json", "--prompt", "a prompt")
		for line := range strings.Lines(out.Stdout) {
			last = geminiCLIEvent{}
			if err := json.Unmarshal([]byte(line), &last); err != nil {
				t.Fatalf("%v: %s", err, line)
			}
			story = append(story, last.Type+" "+last.Content+last.Tool+last.Status)
		}
		t.Cleanup(func() {
			if t.Failed() {
				t.Log(out.Stdout, out.Stderr)
			}
		})
		return story, last, out.Code
	}

	t.Run("thinking, tools, text and usage", func(t *testing.T) {
		first := gemini.Do(gemini.WriteFile("note", "blåbær\n"))
		first.Thinking = "**Plan** Write it down."
		u := newGeminiUser(t, costing(first), costing(gemini.Do(gemini.Command("tr b B <note >copy && echo copied-$((6*7))", ""))),
			costing(gemini.Do(gemini.ReadFile("copy"))), costing(gemini.Say("One, ", "two.")))
		story, last, code := turn(t, u)
		want := []string{"init ", "message a prompt", "tool_use write_file", "tool_result success", "tool_use run_shell_command", "tool_result success",
			"tool_use read_file", "tool_result success", "message One, ", "message two.", "result success"}
		if code != 0 || !slices.Equal(story, want) {
			t.Fatalf("exit %d\n got %q\nwant %q", code, story, want)
		}
		if s := last.Stats; s.Input != 4*1000 || s.Cached != 4*600 || s.Output != 4*30 || s.Total != 4*1034 {
			t.Errorf("usage of four calls: %+v", s)
		}
		contains(t, strings.Join(u.results(t, 4), "\n"), "copied-42", "BlåBær")
		// Its stream leaves thoughts out, and its record of the chat has them.
		chats, _ := filepath.Glob(filepath.Join(u.Home.Home, ".gemini", "tmp", "*", "chats", "*.jsonl"))
		if len(chats) != 1 {
			t.Fatalf("chats %q", chats)
		}
		chat, err := os.ReadFile(chats[0])
		if err != nil {
			t.Fatal(err)
		}
		contains(t, string(chat), `"subject":"Plan","description":"Write it down."`)
	})
	t.Run("an error", func(t *testing.T) {
		_, last, code := turn(t, newGeminiUser(t, gemini.Fail(400, "Not like that.")))
		if code == 0 || last.Status != "error" {
			t.Errorf("exit %d, status %q", code, last.Status)
		}
		contains(t, last.Error.Message, "Not like that.")
	})
}
