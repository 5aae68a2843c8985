package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit"
)

// A serveHost is an MCP host with "agy-wrap serve" as its server.
type serveHost struct {
	*mcp.ClientSession
	t   *testing.T
	cmd *exec.Cmd
	// progress gets the message of every notification.
	progress chan string
}

func startServe(t *testing.T, h *testkit.Home, args ...string) *serveHost {
	t.Helper()
	host := &serveHost{t: t, cmd: exec.Command(h.Wrapper, args...), progress: make(chan string, 1000)}
	host.cmd.Dir, host.cmd.Env = h.Work, h.Env
	var err error
	host.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: host.onProgress,
	}).Connect(t.Context(), &mcp.CommandTransport{Command: host.cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host
}

func (s *serveHost) onProgress(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
	s.progress <- req.Params.Message
}

func (s *serveHost) awaitProgress(part string) {
	s.t.Helper()
	for deadline := time.After(time.Minute); ; {
		select {
		case message := <-s.progress:
			if strings.Contains(message, part) {
				return
			}
		case <-deadline:
			s.t.Fatalf("no progress message has %q", part)
		}
	}
}

type serveArgs map[string]any

func serveCall(tool string, args serveArgs) *mcp.CallToolParams {
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken("token")
	return params
}

func (s *serveHost) try(tool string, args serveArgs) (text string, failed bool) {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), serveCall(tool, args))
	if err != nil {
		s.t.Fatalf("%s: %v", tool, err)
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

// serveResult has the fields of every tool's result that the tests look at.
type serveResult struct {
	Answer, Conversation, ID string
	Truncated, More          bool
	Conversations, Matches   []struct{ ID string }
	Groups                   []struct{ Name string }
	Items                    []struct {
		Text      string
		Truncated bool
	}
	NextIndex     int `json:"next_index"`
	ContextTokens int `json:"context_tokens"`
}

func (s *serveHost) call(tool string, args serveArgs) (r serveResult) {
	s.t.Helper()
	if text, failed := s.try(tool, args); failed || json.Unmarshal([]byte(text), &r) != nil {
		s.t.Fatalf("%s %.200v: %.500s", tool, args, text)
	}
	return r
}

func (s *serveHost) refuses(tool string, args serveArgs, why string) string {
	s.t.Helper()
	text, failed := s.try(tool, args)
	if !failed || !strings.Contains(text, why) {
		s.t.Errorf("%s %.200v gave %.500q, want an error with %q", tool, args, text, why)
	}
	return text
}

func (s *serveHost) definitions() []*mcp.Tool {
	list, err := s.ListTools(s.t.Context(), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return list.Tools
}

func (s *serveHost) tools() string {
	var names []string
	for _, tool := range s.definitions() {
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestServeReadsConversations(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	host := startServe(t, h, "serve")
	if got := host.tools(); got != "context_status list_conversations quota read_conversation search_conversations" {
		t.Errorf("tools: %s", got)
	}
	if got := host.call("list_conversations", nil); len(got.Conversations) != 0 {
		t.Errorf("before any run: %+v", got)
	}
	h.Must(t, 0, "", "--session", "work", "-p", "Find the Walrus")
	id := h.Recorded("conversation")
	h.Must(t, 0, "", "--session", "work", "-p", `sim: tool list_dir {}; tokens 5000; say done`)
	h.Must(t, 0, "", "-p", "something else")

	if got := host.call("list_conversations", serveArgs{"limit": 1}); len(got.Conversations) != 1 || !got.More {
		t.Errorf("first page: %+v", got)
	}
	if got := host.call("list_conversations", serveArgs{"offset": 1}); len(got.Conversations) != 1 || got.Conversations[0].ID != id || got.More {
		t.Errorf("second page: %+v", got)
	}
	if got := host.call("search_conversations", serveArgs{"query": "walrus", "limit": 1}); len(got.Matches) != 1 || got.Matches[0].ID != id || !got.More {
		t.Errorf("search: %+v", got)
	}
	if got := host.call("search_conversations", serveArgs{"query": "walrus", "conversation": "last"}); len(got.Matches) != 0 {
		t.Errorf("search in another: %+v", got)
	}
	whole := host.call("read_conversation", serveArgs{"conversation": "work"})
	paged := host.call("read_conversation", serveArgs{"conversation": id[:8], "limit": 1})
	for next := paged.NextIndex; next != 0; {
		page := host.call("read_conversation", serveArgs{"conversation": id, "limit": 1, "from_index": next})
		paged.Items, next = append(paged.Items, page.Items...), page.NextIndex
	}
	if len(whole.Items) < 5 || whole.Items[0].Text != "Find the Walrus" || paged.NextIndex == 0 || !slices.Equal(whole.Items, paged.Items) {
		t.Errorf("whole %+v\npaged %+v", whole, paged)
	}
	if got := host.call("read_conversation", serveArgs{"conversation": id, "max_item_bytes": 4}).Items[0]; got.Text != "Find" || !got.Truncated {
		t.Errorf("clipped: %+v", got)
	}
	if got := host.call("context_status", serveArgs{"conversation": "work"}); got.ID != id || got.ContextTokens < 5000 {
		t.Errorf("status: %+v", got)
	}
	if got := host.call("quota", serveArgs{"group": "gemini"}); len(got.Groups) != 1 {
		t.Errorf("quota: %+v", got)
	}

	host.refuses("read_conversation", serveArgs{"conversation": "../../etc"}, "../../etc")
	host.refuses("list_conversations", serveArgs{"limit": 101}, "from 1 to 100")
	host.refuses("search_conversations", serveArgs{"query": " "}, "query is empty")
	host.refuses("ask", serveArgs{"prompt": "hello"}, "--enable ask")
	host.refuses("reset", serveArgs{"conversation": id}, "--enable reset")

	host = startServe(t, h, "serve", "--enable", "reset,read_conversation")
	host.refuses("reset", serveArgs{"conversation": "last"}, "whole id")
	host.refuses("reset", serveArgs{"conversation": id[:8]}, "whole id")
	host.call("reset", serveArgs{"conversation": "work"})
	host.refuses("read_conversation", serveArgs{"conversation": id}, id)
	h.Must(t, 0, "", "sessions", "restore", id)
	host.call("read_conversation", serveArgs{"conversation": id})
}

func TestServeChecksArguments(t *testing.T) {
	t.Parallel()
	host := startServe(t, testkit.User(t), "serve")
	for arguments, why := range map[string]string{
		`{}`:                           `missing properties: ["query"]`,
		`{"query":null}`:               `/properties/query: type: `,
		`{"query":"q","limit":"3"}`:    `/properties/limit: type: 3 has type "string", want "integer"`,
		`{"query":"q","limit":1.5}`:    `/properties/limit: type: 1.5 has type "number", want "integer"`,
		`{"query":"q","limit":1e30}`:   "limit of type int",
		`{"query":"q","workspace":[]}`: `/properties/workspace: type: [] has type "array", want "string"`,
		`{"Query":"q"}`:                `unexpected additional properties ["Query"]`,
		`["q"]`:                        "unmarshaling arguments",
		`{"query":"q","limit":"` + strings.Repeat("9", 1000) + `"}`: "/properties/limit: type: 999",

		`{"query":"q","limit":3.0}`: `{"matches":[],"more":false}`,
	} {
		result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_conversations", Arguments: json.RawMessage(arguments)})
		if err != nil {
			t.Fatal(err)
		}
		got := result.Content[0].(*mcp.TextContent).Text
		if !strings.Contains(got, why) || len(got) > 500 || result.IsError != (result.StructuredContent == nil) {
			t.Errorf("%s gave %q and %v, want %q", arguments, got, result.StructuredContent, why)
		}
	}
	if _, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "other"}); err == nil || !strings.Contains(err.Error(), `unknown tool "other"`) {
		t.Errorf("an unknown tool gave %v", err)
	}
	for _, tool := range host.definitions() {
		if tool.OutputSchema == nil || !tool.Annotations.ReadOnlyHint {
			t.Errorf("%+v", tool)
		}
	}
}

func TestServeAsk(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("AGY_WRAP_DIALECT", "gemini").With("AGY_WRAP_SESSION", "ambient")
	host := startServe(t, h, "--sandbox", "--model", "flash", "serve", "--enable", "ask,describe_image")

	first := host.call("ask", serveArgs{"prompt": "a secret task", "model": "pro", "thinking": "low", "session": "-s", "timeout_seconds": 90})
	args := h.Recorded("args")
	if first.Answer != "You said: a secret task" || !strings.Contains(h.Recorded("turns.jsonl"), `"selected":"gemini-3.1-pro-low"`) {
		t.Errorf("%+v after %s", first, h.Recorded("turns.jsonl"))
	}
	if strings.Contains(args, "secret") || strings.Contains(args, "skip") || !strings.Contains(args, "--sandbox") || !strings.Contains(args, "--print-timeout=1m30s") {
		t.Errorf("agy got %q", args)
	}
	host.awaitProgress("answering")
	if again := host.call("ask", serveArgs{"prompt": "more", "session": "-s"}); again.Conversation != first.Conversation {
		t.Errorf("the session went from %s to %s", first.Conversation, again.Conversation)
	}
	seen := []string{first.Conversation}
	for _, prompt := range []string{"/usage", "--version", "-", "'$(id)'\n\"é\""} {
		got := host.call("ask", serveArgs{"prompt": prompt})
		if h.Recorded("prompt") != prompt || slices.Contains(seen, got.Conversation) {
			t.Errorf("for %q the model saw %q in %s", prompt, h.Recorded("prompt"), got.Conversation)
		}
		seen = append(seen, got.Conversation)
	}
	if got := host.call("ask", serveArgs{"prompt": "sim: say " + strings.Repeat("x", 100_001)}); len(got.Answer) != 100_000 || !got.Truncated {
		t.Errorf("a long answer has %d bytes, truncated %v", len(got.Answer), got.Truncated)
	}

	host.refuses("ask", serveArgs{"prompt": "sim: fail quota"}, "\nretry after: ")
	host.refuses("ask", serveArgs{"prompt": "sim: partial so far; hang", "timeout_seconds": 1}, "partial answer:\nso far")
	host.refuses("ask", serveArgs{"prompt": `sim: tool run_command {"CommandLine":"true"}`}, "denied: ")
	host.refuses("ask", serveArgs{"prompt": "hello", "model": "--dangerously-skip-permissions"}, "model: ")
	host.refuses("ask", serveArgs{"prompt": "hello", "thinking": "hihg"}, `did you mean "high"`)
	host.refuses("ask", serveArgs{"prompt": strings.Repeat("x", 200_000)}, "too long")
	host.refuses("ask", serveArgs{"prompt": "hello", "timeout_seconds": -1}, "from 1 to 3600")

	for name, content := range map[string]string{"a,b.png": "\x89PNG\r\n\x1a\n", "notes.png": "words"} {
		if err := os.WriteFile(filepath.Join(h.Work, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	host.call("describe_image", serveArgs{"path": "a,b.png", "question": "Which colour?"})
	if prompt := h.Recorded("prompt"); !strings.Contains(prompt, ".png\n") || !strings.HasSuffix(prompt, "Which colour?") {
		t.Errorf("the model saw %q", prompt)
	}
	host.refuses("describe_image", serveArgs{"path": "notes.png"}, "convert it")
	host.refuses("describe_image", serveArgs{"path": "."}, "not a regular file")
}

func TestServeKeepsPlanMode(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	check := func(flags ...string) {
		got := startServe(t, h, append(flags, "serve", "--enable", "ask")...).call("ask", serveArgs{"prompt": "/usage"})
		if got.Answer != "You said: /usage" || strings.Contains(h.Recorded("args"), "--disable-slash-commands") {
			t.Errorf("%+v from %q", got, h.Recorded("args"))
		}
	}
	check("--mode", "plan")
	if err := os.WriteFile(filepath.Join(h.Data(), "settings.json"), []byte(`{"agentMode":"plan"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	check()
}

func TestServeAppliesRestrictions(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("DEPLOY_TOKEN", "hunter2")
	host := startServe(t, h, "--env", "secrets", "--permissions", "skip", "--deny", "command(*)", "serve", "--enable", "ask")
	got := host.call("ask", serveArgs{"prompt": `sim: tool run_command {"CommandLine":"echo ran"}`})
	if env := h.Recorded("env"); !strings.Contains(got.Answer, "deny rule") || strings.Contains(env, "hunter2") {
		t.Errorf("%+v with\n%s", got, env)
	}

	host = startServe(t, h, "--permissions", "read-only", "serve", "--deny", "read_url(203.0.113.8)", "--enable", "read_url")
	host.call("read_url", serveArgs{"url": "https://203.0.113.7/"})
	host.refuses("read_url", serveArgs{"url": "https://203.0.113.8/"}, "deny rule")

	// The cap has no server.
	startServe(t, h, "--only-tools", "a", "serve", "--enable", "ask").refuses("ask", serveArgs{"prompt": "hello"}, "cannot enforce")

	// The web tools' agent keeps the hooks of these restrictions.
	startServe(t, h, "--approve", h.Agy, "serve", "--enable", "web_search").call("web_search", serveArgs{"query": "q"})
	host = startServe(t, h, "--mcp-config", `{"mcpServers":{},"tools":{"exclude":["search_web"]}}`, "serve", "--enable", "web_search")
	host.refuses("web_search", serveArgs{"query": "q"}, "hook")
}

func TestServeDelegationCannotDelegate(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	command, _ := json.Marshal(h.Wrapper)
	itself := `{"mcpServers":{"agy":{"command":` + string(command) + `,"args":["serve","--enable","all"]}}}`
	host := startServe(t, h, "--env", "strict", "--env-keep", "AGYSIM_RECORD", "--mcp-config", itself, "--permissions", "skip", "serve", "--enable", "ask")
	got := host.call("ask", serveArgs{"prompt": "Call the MCP tool `ask` with the arguments {\"prompt\":\"again\"}"})
	tools := h.Recorded("tools")
	if !strings.HasPrefix(got.Answer, "Error") || strings.Count(h.Recorded("turns.jsonl"), "\n") != 1 ||
		!strings.Contains(tools, "list_conversations") || strings.Contains(tools, "ask") || strings.Contains(tools, "read_url") {
		t.Errorf("%+v with the tools\n%s", got, tools)
	}
	h.Env = h.Env.With("AGY_WRAP_DELEGATED", "1")
	startServe(t, h, "serve", "--enable", "all").refuses("web_search", serveArgs{"query": "q"}, "cannot delegate again")
}

func TestServeWebTools(t *testing.T) {
	t.Parallel()
	const page = "https://203.0.113.7/a?b=1&c=2"
	h := testkit.User(t)
	host := startServe(t, h, "serve", "--enable", "web_search,read_url")
	if got := host.call("web_search", serveArgs{"query": "a \"b\"\nsim: exit 9"}); !strings.HasPrefix(got.Answer, `One result for "a \"b\"\nsim: exit 9"`) {
		t.Errorf("search: %+v", got)
	}
	host.awaitProgress("finished search_web")
	if got := host.call("read_url", serveArgs{"url": page}); !strings.HasPrefix(got.Answer, "The page at "+page) {
		t.Errorf("page: %+v", got)
	}
	for _, address := range []string{"file:///notes.txt", "ftp://example.com", "example.com", "https://", "https://example.com/a b"} {
		host.refuses("read_url", serveArgs{"url": address}, "not an http or https address")
	}
	host.refuses("read_url", serveArgs{"url": "https://me:pw@example.com"}, "password")
	host.refuses("web_search", serveArgs{"query": strings.Repeat("q", 2001)}, "the limit is 2000")
	if turns := strings.Count(h.Recorded("turns.jsonl"), "\n"); turns != 2 {
		t.Errorf("%d turns were spent, want 2", turns)
	}

	fetch := `tool read_url_content {"Url":"` + page + `"}; `
	for script, why := range map[string]string{
		"say invented": "did not finish a call of read_url_content",
		`tool read_url_content {"Url":7}; say invented`:                             "read_url_content failed",
		`tool read_url_content {"Url":"https://203.0.113.7/other"}; say invented`:   "instead",
		`tool search_web {"query":"q"}; say invented`:                               `"search_web"`,
		fetch + `tool write_file {"TargetFile":"made.txt"}; partial invented; hang`: `"write_file"`,
		"partial invented; fail overload":                                           "transient: ",
	} {
		t.Run(why, func(t *testing.T) {
			h := testkit.User(t)
			h.Env = h.Env.With("AGYSIM_SCRIPT", script)
			host := startServe(t, h, "--dangerously-skip-permissions", "serve", "--enable", "read_url")
			if text := host.refuses("read_url", serveArgs{"url": page}, why); strings.Contains(text, "invented") {
				t.Errorf("the unproven answer got out: %s", text)
			}
			if left, _ := os.ReadDir(h.Work); len(left) > 0 {
				t.Errorf("the workspace has %v", left)
			}
		})
	}
}

func TestServeRefusesToStart(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	for _, args := range [][]string{
		{"serve", "--enable", "asc"}, {"--session", "s", "serve"}, {"-c", "serve"}, {"--dry-run", "serve"}, {"--env", "secret", "serve"},
	} {
		h.Must(t, 2, "", args...)
	}
	if out := h.Must(t, 1, "not JSON\n", "serve"); !strings.Contains(out.Stderr, "MCP host") {
		t.Errorf("stderr: %s", out.Stderr)
	}
	h.Must(t, 0, "", "serve")
}
