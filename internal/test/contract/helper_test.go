package contract

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/launch"
)

// With one of these arguments the test binary is a program for agy to start, on any system.
const (
	// hookArg posts stdin to a URL of the case's, and prints the answer. commandArg posts nothing.
	hookArg, commandArg = "__hook", "__command"
	// serverArg is a stdio MCP server whose tool "variable" returns the named variable.
	serverArg = "__server"
)

// runHelper reports whether args were those of a helper.
func runHelper(args []string) (bool, error) {
	if len(args) != 2 {
		return false, nil
	}
	switch args[0] {
	case hookArg:
		return true, relay(args[1], os.Stdin)
	case commandArg:
		return true, relay(args[1], nil)
	case serverArg:
		server := newServer(&mcp.Tool{Name: "variable"}, func(context.Context) string { return "It is " + os.Getenv(args[1]) + "." })
		return true, server.Run(context.Background(), &mcp.StdioTransport{})
	}
	return false, nil
}

func relay(url string, body io.Reader) error {
	response, err := http.Post(url, "application/json", body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(os.Stdout, response.Body)
	return err
}

func (l *lab) self() string {
	self, err := os.Executable()
	l.check(err)
	return self
}

// A program is a command line that does what a function of the case does.
type program struct {
	line, url string
	runs      *atomic.Int32
}

func (p program) ran() bool { return p.runs.Load() > 0 }

// program returns a hook or a command that prints what do returns for its stdin.
func (l *lab) program(arg string, do func(ctx context.Context, stdin string) string) program {
	p := program{runs: new(atomic.Int32)}
	p.url = l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.runs.Add(1)
		stdin, _ := io.ReadAll(r.Body) // A hook that was killed needs no answer.
		_, _ = io.WriteString(w, do(r.Context(), string(stdin)))
	}))
	var err error
	p.line, err = launch.ShellLine(l.self(), arg, p.url)
	l.check(err)
	return p
}

// hook returns a hook that always prints answer.
func (l *lab) hook(answer string) program {
	return l.program(hookArg, func(context.Context, string) string { return answer })
}

// beforeTools and beforeModel return a hooks.json.
func beforeTools(line string, seconds int) string {
	return fmt.Sprintf(`{"contract":{"PreToolUse":[{"matcher":"*","hooks":[{"type":"command","command":%s,"timeout":%d}]}]}}`, quoted(line), seconds)
}

func beforeModel(name, line string) string {
	return fmt.Sprintf(`{%s:{"PreInvocation":[{"type":"command","command":%s}]}}`, quoted(name), quoted(line))
}

// newServer returns an MCP server with one tool.
func newServer(tool *mcp.Tool, answer func(context.Context) string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "contract", Version: "1"}, nil)
	tool.Description, tool.InputSchema = "A tool for a test.", json.RawMessage(`{"type":"object"}`)
	server.AddTool(tool, func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(ctx)}}}, nil
	})
	return server
}

const pong = "The call has arrived."

// pingServer returns a server whose tool "ping" answers pong.
func pingServer() *mcp.Server {
	return newServer(&mcp.Tool{Name: "ping"}, func(context.Context) string { return pong })
}

// serveMCP returns the URL of server, as JSON.
func (l *lab) serveMCP(server *mcp.Server) string {
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	return quoted(l.serve(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)))
}

// configureServer makes agy's global config have one server, "lab", with these members.
func (l *lab) configureServer(members string) {
	l.write(l.home("config/mcp_config.json"), `{"mcpServers":{"lab":{`+members+`}}}`)
}
