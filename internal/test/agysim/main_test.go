package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"agy": main,
		"mcpserver": func() {
			_ = newServer().Run(context.Background(), &mcp.StdioTransport{}) // ends with its stdin
		},
	})
}

// newServer's tools tell what reached them.
func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	for _, name := range []string{"whoami", "other", strings.Repeat("long", 15)} {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			token := os.Getenv("TOKEN")
			if r.Extra != nil && r.Extra.Header != nil {
				token = r.Extra.Header.Get("X-Token")
			}
			text := fmt.Sprintf("token=%s args=%s id=%s", token, r.Params.Arguments, r.Params.Meta["antigravity.google/conversation_id"])
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	return server
}

func TestScript(t *testing.T) {
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return newServer() }, nil))
	t.Cleanup(web.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("USERPROFILE", filepath.Join(env.WorkDir, "home"))
			env.Setenv("AGYSIM_RECORD", filepath.Join(env.WorkDir, "rec"))
			env.Setenv("URL", web.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// status N ARGS... runs agy and wants that exit status.
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				got := 0
				var exit *exec.ExitError
				if err := ts.Exec("agy", args[1:]...); errors.As(err, &exit) {
					got = exit.ExitCode()
				} else {
					ts.Check(err)
				}
				if strconv.Itoa(got) != args[0] {
					ts.Fatalf("exit status %d, want %s", got, args[0])
				}
			},
			// await FILE waits until the file exists.
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				for end := time.Now().Add(time.Minute); !exists(ts.MkAbs(args[0])); time.Sleep(pollInterval) {
					if time.Now().After(end) {
						ts.Fatalf("%s never appeared", args[0])
					}
				}
			},
			// load NAME FILE sets a variable to the file's text.
			"load": func(ts *testscript.TestScript, _ bool, args []string) { ts.Setenv(args[0], ts.ReadFile(args[1])) },
			// expand FROM TO copies a file, with variables filled in.
			"expand": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o644))
			},
		},
	})
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{
		"-p --model", `say a\;b; tool x {"a":";"}`, "tools:\n  - a\nname: 'b'", `\`,
		"Call the MCP tool `a` with the arguments {}", `{"event":"user","message":{"content":[{"type":"text","text":"a"}]}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var exit *exitError
		if _, err := parseFlags(strings.Fields(text), version{parts: [3]int{1, 5, 19}}); err != nil && (!errors.As(err, &exit) || exit.status != 2) {
			t.Errorf("parseFlags: %v is not a usage error", err)
		}
		for _, action := range splitActions(text) {
			if action == "" {
				t.Error("an empty action")
			}
		}
		for _, call := range requestedCalls(text) {
			if !isObject([]byte(call.Args)) {
				t.Errorf("arguments %q are not an object", call.Args)
			}
		}
		if object := simpleYAML(text, version{}); object != nil && !isObject(object) {
			t.Errorf("frontmatter became %q", object)
		}
		if prompt, refusal := streamPrompt(text); prompt != "" && refusal != nil {
			t.Error("a line was both taken and refused")
		}
	})
}
