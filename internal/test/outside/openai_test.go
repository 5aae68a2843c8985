//go:build outside

package outside

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// accumulate folds the chunks on stdin into a completion, as a host would.
const accumulate = `
import { ChatCompletionStream } from "openai/lib/ChatCompletionStream";
import { Readable } from "node:stream";
const stream = ChatCompletionStream.fromReadableStream(Readable.toWeb(process.stdin));
console.log(JSON.stringify(await stream.finalChatCompletion()));
`

// TestOpenAIToolLoop plays a host for three rounds, and has the TypeScript
// compiler hold every object that it gets against the openai package's types.
func TestOpenAIToolLoop(t *testing.T) {
	dir, err := testkit.NPM("openai@6", "typescript@5")
	if err != nil {
		t.Fatal(err)
	}
	node := func(stdin string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), "node", args...)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	call := func(city string) string {
		return `<tool_call>{"name":"weather","arguments":{"city":"` + city + `"}}</tool_call>`
	}
	rounds := []struct{ reply, want string }{
		{call("Oslo") + call("Rome"), `tool_calls "" weather{"city":"Oslo"} weather{"city":"Rome"}`},
		{"One more. " + call("Köln"), `tool_calls "One more." weather{"city":"Köln"}`},
		{"Go to Rome.", `stop "Go to Rome."`},
	}
	var objects []string
	for _, options := range []string{`"stream":false`, `"stream":true`, `"stream":true,"stream_options":{"include_usage":true}`} {
		h := testkit.User(t)
		messages, conversation := []string{`{"role":"user","content":"Where should I go?"}`}, ""
		for _, round := range rounds {
			h.Env = h.Env.With("AGYSIM_REPLY", round.reply)
			request := `{"tools":[{"type":"function","function":{"name":"weather"}}],` + options + `,"messages":[` + strings.Join(messages, ",") + "]}"
			out := h.Must(t, 0, request, "--messages", "-", "--session", "trip", "--dialect", "openai").Stdout
			kind := "ChatCompletion"
			if options != `"stream":false` {
				kind += "Chunk"
			}
			for object := range strings.Lines(out) {
				objects = append(objects, fmt.Sprintf("(%s) satisfies OpenAI.%s & { conversation_id: string };", object, kind))
			}
			if kind != "ChatCompletion" {
				out, err = node(out, "--input-type=module", "-e", accumulate)
				if err != nil {
					t.Fatalf("the accumulator failed: %v\n%s", err, out)
				}
			}
			got, next := readCompletion(t, out)
			if got != round.want {
				t.Errorf("%s: got %s, want %s", options, got, round.want)
			}
			if id := h.Recorded("conversation"); conversation != "" && (id != conversation || strings.Contains(h.Recorded("prompt"), "Assistant:")) {
				t.Errorf("%s: the conversation was told what it knew:\n%s", options, h.Recorded("prompt"))
			}
			messages, conversation = append(messages, next...), h.Recorded("conversation")
		}
	}

	source := filepath.Join(dir, fmt.Sprintf("check%d.ts", os.Getpid()))
	t.Cleanup(func() { _ = os.Remove(source) })
	// The compiler must also object to something, or it has not found the types.
	objects = append(objects, "// @ts-expect-error\n({ id: 1 }) satisfies OpenAI.ChatCompletion;")
	if err := os.WriteFile(source, []byte("import type OpenAI from \"openai\";\n"+strings.Join(objects, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := node("", "node_modules/typescript/bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", source); err != nil {
		t.Errorf("tsc: %v\n%s", err, out)
	}
}

// TestOpenAIReadsAFailure gives a stream that fails, at once or after some text, to the reader of
// two versions. The newer throws an error in a stream, and the older knows of none.
func TestOpenAIReadsAFailure(t *testing.T) {
	for want, packages := range map[string][]string{`"finish_reason":"error"`: {"openai@6", "typescript@5"}, "APIError:": {"openai@7"}} {
		dir, err := testkit.NPM(packages...)
		if err != nil {
			t.Fatal(err)
		}
		for _, before := range []string{"", "partial Well,; "} {
			h := testkit.User(t)
			out := h.Must(t, 1, "", "--dialect", "openai", "--output-format", "stream-json", "-p", "sim: "+before+"fail with the kettle broke").Stdout
			cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", accumulate)
			cmd.Dir, cmd.Stdin = dir, strings.NewReader(out)
			got, _ := cmd.CombinedOutput() // The newer one exits 1.
			if !strings.Contains(string(got), want) || !strings.Contains(string(got), "the kettle broke") {
				t.Errorf("%s read\n%s\nas\n%s", packages[0], out, got)
			}
		}
	}
}

// readCompletion sums up a completion, and returns the messages that a host
// would append to its transcript.
func readCompletion(t *testing.T, out string) (summary string, messages []string) {
	t.Helper()
	var completion struct {
		Choices []struct {
			Message json.RawMessage
			Reason  string `json:"finish_reason"`
		}
		Usage struct {
			Total int `json:"total_tokens"`
		}
	}
	if err := json.Unmarshal([]byte(out), &completion); err != nil || len(completion.Choices) != 1 || completion.Usage.Total == 0 {
		t.Fatalf("not a completion with usage (%v): %s", err, out)
	}
	var message struct {
		Content string
		Calls   []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	choice := completion.Choices[0]
	if err := json.Unmarshal(choice.Message, &message); err != nil {
		t.Fatal(err)
	}
	summary, messages = fmt.Sprintf("%s %q", choice.Reason, strings.TrimSpace(message.Content)), []string{string(choice.Message)}
	for _, c := range message.Calls {
		summary += " " + c.Function.Name + c.Function.Arguments
		messages = append(messages, fmt.Sprintf(`{"role":"tool","tool_call_id":%q,"content":"sunny"}`, c.ID))
	}
	return summary, messages
}
