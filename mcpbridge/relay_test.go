package mcpbridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

// The test binary doubles as a stdio server.
func TestMain(m *testing.M) {
	switch os.Getenv("BE_SERVER") {
	case "stdio":
		fmt.Println("a banner that is no JSON")
		mcptest.Main()
	case "stateless":
		_ = mcptest.New(os.Args[1], "2026-07-28").MCP.Run(context.Background(), &mcp.StdioTransport{})
	case "flaky":
		flakyServer()
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "scripted":
		scriptedServer()
	case "endless":
		_, _ = io.Copy(os.Stdout, spaces{})
	case "crash":
		os.Exit(3)
	default:
		m.Run()
	}
}

func stdioServer(name, kind string) mcpbridge.Server {
	return mcpbridge.Server{Name: name, Command: must(os.Executable()), Args: []string{name}, Env: map[string]string{"BE_SERVER": kind}}
}

func httpServer(t *testing.T, name string) (mcpbridge.Server, *mcptest.Server) {
	s := must(mcptest.Start(name, "token-"+name))
	t.Cleanup(s.Close)
	return mcpbridge.Server{Name: name, URL: s.URL, Headers: map[string]string{"Authorization": "Bearer " + s.Token}}, s
}

func serveHTTP(t *testing.T, handler http.HandlerFunc) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

// serve runs a relay until the test ends, and returns agy's ends of its pipes.
func serve(t *testing.T, relay mcpbridge.Relay) (io.ReadCloser, io.WriteCloser) {
	in, toRelay := io.Pipe()
	fromRelay, out := io.Pipe()
	done := make(chan error)
	go func() { done <- relay.Serve(context.Background(), in, out) }()
	t.Cleanup(func() { check(t, errors.Join(toRelay.Close(), fromRelay.Close(), <-done)) })
	return fromRelay, toRelay
}

// An agent is the SDK's client, which like agy tries server/discover first.
type agent struct {
	*mcp.ClientSession
	t                 *testing.T
	changed, progress chan string
	warnings          chan string
}

func connect(t *testing.T, relay mcpbridge.Relay) *agent {
	a := &agent{t: t, changed: make(chan string, 16), progress: make(chan string, 16), warnings: make(chan string, 64)}
	relay.Warn = func(message string) { a.warnings <- message }
	client := mcp.NewClient(&mcp.Implementation{Name: "agy"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { a.changed <- "" },
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) {
			a.progress <- fmt.Sprint(r.Params.ProgressToken, " ", r.Params.Message)
		},
	})
	r, w := serve(t, relay)
	a.ClientSession = must(client.Connect(t.Context(), &mcp.IOTransport{Reader: r, Writer: w}, nil))
	return a
}

func (a *agent) tools() string {
	var names []string
	for _, tool := range must(a.ListTools(a.t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// call returns a tool's text, after "error: " if it failed.
func (a *agent) call(tool, args string) string {
	result := must(a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}))
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

func (a *agent) want(tool string, parts ...string) {
	a.t.Helper()
	got := a.call(tool, "{}")
	for _, part := range parts {
		if !strings.Contains(got, part) {
			a.t.Errorf("%s answered %q, want %q in it", tool, got, part)
		}
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %.2000s\nwant %.2000s", got, want)
	}
}

func TestRelayOverEveryTransport(t *testing.T) {
	web, backend := httpServer(t, "web")
	backends := map[string]*mcptest.Server{"web": backend, "modern": mcptest.New("modern", "2026-07-28"), "sse": mcptest.New("sse"), "guessed": mcptest.New("guessed")}
	for _, server := range []mcpbridge.Server{
		web, stdioServer("local", "stdio"), stdioServer("local modern", "stateless"),
		{Name: "modern", URL: serveHTTP(t, statelessHandler(backends["modern"]))},
		loadServer("sse", `"type": "sse", "url": %q`, serveHTTP(t, sseHandler(backends["sse"]))),
		{Name: "guessed", URL: serveHTTP(t, sseHandler(backends["guessed"]))},
	} {
		t.Log(server.Name)
		a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}})
		equal(t, a.tools(), "cwd echo fail getenv grow image pid wait whoami")
		equal(t, a.call("whoami", "{}"), server.Name)
		equal(t, a.call("fail", "{}"), "error: it failed")
		large := `{"n":9223372036854775807,"s":"` + strings.Repeat("é", 1<<18) + `"}`
		equal(t, a.call("echo", large), large)
		image := must(a.CallTool(t.Context(), &mcp.CallToolParams{Name: "image"})).Content[0].(*mcp.ImageContent)
		equal(t, string(image.Data), mcptest.PNG)

		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, _ = a.CallTool(ctx, &mcp.CallToolParams{Name: "wait", Meta: mcp.Meta{"progressToken": "p"}})
		}()
		equal(t, <-a.progress, "p waiting")
		equal(t, a.call("grow", "{}"), "ok") // A call in progress holds up no other.
		cancel()
		if server.URL != "" {
			<-backends[server.Name].Cancelled
		}
		<-a.changed
		equal(t, a.call("grown", "{}"), "grown")
	}
}

func TestStdioServerGetsItsEnvironmentAndFolder(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	check(t, os.Mkdir(filepath.Join(dir, "sub"), 0o700))
	server := stdioServer("local", "stdio")
	server.Env["PATH"], server.Command = filepath.Split(server.Command)
	server.Env["B"], server.Cwd = "own", "sub"
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Env: []string{"A=run", "B=run"}, Dir: dir})
	equal(t, a.call("getenv", `{"name":"A"}`)+" "+a.call("getenv", `{"name":"B"}`), "run own")
	equal(t, a.call("cwd", "{}"), filepath.Join(dir, "sub"))
}

func TestFiltersAndRulesHoldAtListAndCall(t *testing.T) {
	server, backend := httpServer(t, "web")
	server.IncludeTools, server.ExcludeTools = []string{"w*", "echo", "pid", "cwd"}, []string{"wait"}
	var broken atomic.Bool
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Rules: func() (mcpbridge.Rules, error) {
		if broken.Load() {
			return mcpbridge.Rules{}, errors.New("unreadable")
		}
		return mcpbridge.Rules{Deny: []string{"mcp(web/pid)"}, Ask: []string{"mcp(web/cwd)"}}, nil
	}})
	equal(t, a.tools(), "echo whoami")
	equal(t, a.call("image", "{}"), `error: there is no tool "image" in this run. Its tools are: echo, whoami`)
	a.want("wait", "error: there is no tool")
	a.want("pid", "error: mcp(web/pid) is denied")
	a.want("cwd", "error: mcp(web/cwd) is denied")
	broken.Store(true)
	equal(t, a.tools(), "")
	a.want("whoami", "error: ", "unreadable")
	equal(t, strings.Join(backend.Calls(), " "), "")
}

func TestNamesChangeOnlyWhenTheyMust(t *testing.T) {
	first, a1 := httpServer(t, "one")
	second, a2 := httpServer(t, "t w/o")
	fits, long := strings.Repeat("f", 51-len("one_")), strings.Repeat("l", 60)
	for _, name := range []string{fits, long + "1", long + "2", "t_w_o_echo"} {
		a1.Text(name, func(json.RawMessage) string { return name })
	}
	first.ExcludeTools = []string{"pid"}
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{first, second}})
	names := strings.Fields(a.tools())
	distinct := slices.Compact(slices.Sorted(slices.Values(names)))
	if len(distinct) != 8+4+9 || !slices.Contains(names, "pid") {
		t.Errorf("names: %q", names)
	}
	var reached []string
	for _, name := range names {
		if len("mcp_agy-wrap_"+name) > 64 {
			t.Errorf("%s is too long", name)
		} else if strings.HasPrefix(name, "one_lll") {
			reached = append(reached, a.call(name, "{}"))
		}
	}
	equal(t, strings.Join(reached, " "), long+"1 "+long+"2")
	for tool, want := range map[string]string{"one_whoami": "one", "t_w_o_whoami": "t w/o", "one_" + fits: fits, "one_t_w_o_echo": "t_w_o_echo"} {
		equal(t, a.call(tool, "{}"), want)
	}
	// A name stays with its server when an earlier one brings the same.
	for _, backend := range []*mcptest.Server{a2, a1} {
		backend.Text("late", func(json.RawMessage) string { return backend.Token })
		<-a.changed
	}
	equal(t, a.call("t_w_o_late", "{}")+" "+a.call("one_late", "{}"), a2.Token+" "+a1.Token)
}

func TestBadServersDoNotHoldUpAGoodOne(t *testing.T) {
	good, _ := httpServer(t, "good")
	refused, _ := httpServer(t, "refused")
	refused.Headers = nil
	down, backend := httpServer(t, "down")
	down.URL += "?key=SECRET"
	backend.Close()
	release := make(chan struct{})
	slow := mcptest.New("slow")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return slow.MCP }, nil)
	slowURL := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		<-release
		handler.ServeHTTP(w, r)
	})
	a := connect(t, mcpbridge.Relay{Patience: time.Millisecond, Servers: []mcpbridge.Server{
		stdioServer("silent", "silent"), {Name: "slow", URL: slowURL}, good,
	}})
	equal(t, a.call("good_whoami", "{}"), "good")
	a.want("other", `"silent" is missing: it is still starting`)
	a.tools()
	close(release)
	<-a.changed
	equal(t, a.call("slow_whoami", "{}"), "slow")

	a = connect(t, mcpbridge.Relay{Patience: time.Hour, Servers: []mcpbridge.Server{
		refused, down, stdioServer("crash", "crash"), {Name: "absent", Command: "no-such-program"}, good,
	}})
	equal(t, a.call("good_whoami", "{}"), "good")
	a.want("other", "HTTP 401", `"down" is missing`, "exit status 3", `"no-such-program" is not on PATH`)
	if strings.Contains(a.call("other", "{}"), "SECRET") {
		t.Error("the address of a server was shown")
	}
}

func TestTimeoutCancelsTheCall(t *testing.T) {
	server, _ := httpServer(t, "web")
	server.Timeout = 50 * time.Millisecond
	connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}}).want("wait", "error: ", "timeout of 50ms")
}

func TestNoHeaderFollowsARedirectElsewhere(t *testing.T) {
	var strays atomic.Int32
	elsewhere := serveHTTP(t, func(http.ResponseWriter, *http.Request) { strays.Add(1) })
	backend := mcptest.New("moved")
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return backend.MCP }, nil)
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/away":
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		case r.URL.Path == "/near":
			http.Redirect(w, r, "/mcp", http.StatusPermanentRedirect)
		case r.Header.Get("X-Key") == "k":
			handler.ServeHTTP(w, r)
		}
	})
	key := map[string]string{"X-Key": "k"}
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "away", URL: address + "/away", Headers: key}, {Name: "near", URL: address + "/near", Headers: key}}})
	equal(t, a.call("near_whoami", "{}"), "moved")
	a.want("other", "it redirects to "+elsewhere)
	if strays.Load() > 0 {
		t.Error("a request reached the other host")
	}
}

func TestALostSessionIsRenewed(t *testing.T) {
	server, backend := httpServer(t, "web")
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}})
	for session := range backend.MCP.Sessions() {
		check(t, session.Close())
	}
	equal(t, a.call("whoami", "{}"), "web")
}

func TestNoServersNoTools(t *testing.T) {
	a := connect(t, mcpbridge.Relay{})
	equal(t, a.tools(), "")
	a.want("whoami", "It has no tools")
}
