package mcpbridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

// flakyServer notes each start, and each call of its tool "crash", in the file "log".
// Its first FAILED_STARTS starts fail.
func flakyServer() {
	log := must(os.OpenFile("log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600))
	fmt.Fprint(log, "start ")
	starts := strings.Count(string(must(os.ReadFile("log"))), "start")
	if starts <= must(strconv.Atoi(os.Getenv("FAILED_STARTS"))) {
		os.Exit(3)
	}
	s := mcptest.New(fmt.Sprint("life ", starts))
	s.Text(fmt.Sprint("life", starts), func(json.RawMessage) string { return "" })
	s.Text("crash", func(json.RawMessage) string {
		fmt.Fprint(log, "crash ")
		os.Exit(4)
		return ""
	})
	_ = s.MCP.Run(context.Background(), &mcp.StdioTransport{})
}

func connectFlaky(t *testing.T, failedStarts int) (a *agent, log func() string) {
	server := stdioServer("flaky", "flaky")
	server.Cwd, server.Env["FAILED_STARTS"] = t.TempDir(), fmt.Sprint(failedStarts)
	a = connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}})
	return a, func() string { return string(must(os.ReadFile(filepath.Join(server.Cwd, "log")))) }
}

// warned returns the warnings so far, a line each.
func (a *agent) warned() (lines string) {
	for len(a.warnings) > 0 {
		lines += <-a.warnings + "\n"
	}
	return lines
}

func TestACrashedServerIsStartedAgainButTheCallIsNot(t *testing.T) {
	t.Parallel()
	a, log := connectFlaky(t, 0)
	contains(t, a.tools(), "life1")
	equal(t, a.call("crash", "{}"), `error: MCP server "flaky": its process ended (exit status 4)`)
	contains(t, a.warned(), `MCP server "flaky" has gone, and is connected again at its next use: its process ended (exit status 4)`)
	equal(t, a.call("whoami", "{}"), "life 2")
	<-a.changed
	contains(t, a.tools(), "life2")

	check(t, must(os.FindProcess(must(strconv.Atoi(a.call("pid", "{}"))))).Kill())
	contains(t, <-a.warnings, `"flaky" has gone`)
	equal(t, a.call("whoami", "{}"), "life 3")
	equal(t, log(), "start crash start start ")
}

func TestAServerThatFailsOnceAtItsStartIsNotMissed(t *testing.T) {
	t.Parallel()
	a, _ := connectFlaky(t, 1)
	equal(t, a.call("whoami", "{}")+a.warned(), "life 2")
}

func TestRestartsAreBounded(t *testing.T) {
	t.Parallel()
	a, log := connectFlaky(t, 1000)
	equal(t, a.warned(), `MCP server "flaky" is left out: its process ended (exit status 3)`+"\n")
	if starts := strings.Count(log(), "start"); starts < 2 || starts > 5 {
		t.Errorf("it was started %d times", starts)
	}

	a, log = connectFlaky(t, 0)
	for range 10 {
		a.want("crash", "exit status 4")
	}
	a.want("whoami", "ended 10 times in a row")
	equal(t, log(), strings.Repeat("start crash ", 10))
	contains(t, a.warned(), `"flaky" cannot be reached: it has ended 10 times`)
}

func streamableHandler(s *mcptest.Server) http.HandlerFunc {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.MCP }, nil).ServeHTTP
}

// listenAt serves handler at address until the test ends or stop is called.
func listenAt(t *testing.T, address string, handler http.Handler) (stop func()) {
	s := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	s.SetKeepAlivesEnabled(false) // A call on a connection that was cut may have run.
	listener := must(net.Listen("tcp", address))
	go func() { _ = s.Serve(listener) }()
	t.Cleanup(func() { s.Close() })
	return func() { s.Close() }
}

func TestAnHTTPServerMayStartLateAndRestart(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]func(*mcptest.Server) http.HandlerFunc{"streamable": streamableHandler, "stateless": statelessHandler, "sse": sseHandler} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			unused := httptest.NewServer(nil)
			unused.Close()
			address := unused.Listener.Addr().String()
			a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "late", URL: unused.URL}}})
			contains(t, a.warned(), `MCP server "late" is left out: dial tcp`)
			equal(t, a.tools(), "")
			stop := listenAt(t, address, handler(mcptest.New("first")))
			<-a.changed
			equal(t, a.call("whoami", "{}"), "first")

			stop()
			a.want("whoami", "error: ")
			second := mcptest.New("second")
			listenAt(t, address, handler(second))
			equal(t, a.call("whoami", "{}"), "second")
			equal(t, fmt.Sprint(second.Calls()), "[whoami]")
		})
	}
}

func TestAServerThatIsNotReadyYetIsInTheFirstList(t *testing.T) {
	t.Parallel()
	for _, notReady := range []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		var ready atomic.Bool
		handler := streamableHandler(mcptest.New("late"))
		address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			if ready.Swap(true) {
				handler(w, r)
			} else {
				notReady(w)
			}
		})
		a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "late", URL: address}}})
		equal(t, a.call("whoami", "{}")+a.warned(), "late")
	}
}

func TestWarningsNameTheServerButNoSecret(t *testing.T) {
	t.Parallel()
	for want, answer := range map[string]func(w http.ResponseWriter, echo string){
		"HTTP 401 Unauthorized\n": func(w http.ResponseWriter, echo string) { http.Error(w, echo, http.StatusUnauthorized) },
		"HTTP 404 Not Found\n":    func(w http.ResponseWriter, echo string) { http.Error(w, echo, http.StatusNotFound) },
		"no entry for":            func(w http.ResponseWriter, echo string) { fmt.Fprintf(w, `{"id":1,"error":%q}`, "no entry for "+echo) },
	} {
		address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			answer(w, r.URL.String()+" "+r.URL.Query().Get("key")+" "+r.Header.Get("Authorization"))
		})
		server := mcpbridge.Server{Name: "s", URL: address + "/SECRET1/mcp?key=SECRET%2B2", Headers: map[string]string{"Authorization": "Bearer SECRET3"}}
		_, err := mcpbridge.Relay{}.Check(t.Context(), server)
		for _, said := range []string{connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}}).warned(), fmt.Sprintln(err)} {
			contains(t, said, want)
			if strings.Contains(said, "SECRET") {
				t.Errorf("a secret is in %q", said)
			}
		}
	}
}

func TestASilentServerAndALapsedTokenAreNamedOnce(t *testing.T) {
	t.Parallel()
	server := oldServer(t, `{"name":"t"}`, func(w http.ResponseWriter, _ *http.Request, _ request) { w.WriteHeader(http.StatusUnauthorized) })
	a := connect(t, mcpbridge.Relay{Patience: time.Millisecond, Servers: []mcpbridge.Server{stdioServer("silent", "silent"), server}})
	equal(t, a.warned(), `MCP server "silent" has not answered yet; the run begins without its tools`+"\n")
	a.want("old_t", "HTTP 401")
	a.want("old_t", "HTTP 401")
	equal(t, a.warned(), `MCP server "old" no longer accepts the run's credentials (HTTP 401)`+"\n")
}
