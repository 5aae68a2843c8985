// Package mcptest is a small real MCP server, built on the official SDK, for
// tests and the benchmark.
//
// Its tools are:
//
//	whoami  answers with the server's name
//	echo    answers with its arguments, as the JSON text that arrived
//	getenv  answers with the variable {"name": ...} of the server's process
//	cwd     answers with the server's working directory
//	pid     answers with the server's process id
//	image   answers with a picture
//	fail    answers with a tool error
//	wait    reports progress once and then waits to be cancelled
//	grow    adds the tool "grown", which changes the list
package mcptest

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// PNG is what the tool "image" returns as its picture.
const PNG = "\x89PNG\r\n\x1a\n\x00\xff"

// A Server is an MCP server that remembers its calls.
type Server struct {
	// MCP is the SDK's server, for adding tools.
	MCP *mcp.Server
	// URL and Token are set by [Start].
	URL, Token string
	// Cancelled receives a value when a call of "wait" is cancelled.
	Cancelled chan struct{}

	http    *http.Server
	mu      sync.Mutex
	calls   []string
	refused int
}

// New returns a server that is not listening yet. It lists its tools four to
// a page, so that every client has to follow cursors. It speaks these versions
// of MCP, or else all.
func New(name string, versions ...string) *Server {
	s := &Server{
		MCP:       mcp.NewServer(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ServerOptions{PageSize: 4, SupportedProtocolVersions: versions}),
		Cancelled: make(chan struct{}, 16),
	}
	s.Text("whoami", func(json.RawMessage) string { return name })
	s.Text("echo", func(args json.RawMessage) string { return string(args) })
	s.Text("getenv", func(args json.RawMessage) string {
		var in struct{ Name string }
		_ = json.Unmarshal(args, &in)
		return os.Getenv(in.Name)
	})
	s.Text("cwd", func(json.RawMessage) string {
		dir, _ := os.Getwd()
		return dir
	})
	s.Text("pid", func(json.RawMessage) string { return strconv.Itoa(os.Getpid()) })
	s.Text("grow", func(json.RawMessage) string {
		s.Text("grown", func(json.RawMessage) string { return "grown" })
		return "ok"
	})
	s.add("image", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ImageContent{MIMEType: "image/png", Data: []byte(PNG)}}}, nil
	})
	s.add("fail", func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "it failed"}}}, nil
	})
	s.add("wait", s.wait)
	return s
}

// Text adds a tool that answers with text.
func (s *Server) Text(tool string, answer func(args json.RawMessage) string) {
	s.add(tool, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(req.Params.Arguments)}}}, nil
	})
}

func (s *Server) add(tool string, handler mcp.ToolHandler) {
	def := &mcp.Tool{Name: tool, Description: "The test tool " + tool, InputSchema: json.RawMessage(`{"type":"object"}`)}
	s.MCP.AddTool(def, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		s.calls = append(s.calls, tool)
		s.mu.Unlock()
		return handler(ctx, req)
	})
}

func (s *Server) wait(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if token := req.Params.GetProgressToken(); token != nil {
		progress := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1, Message: "waiting"}
		if err := req.Session.NotifyProgress(ctx, progress); err != nil {
			return nil, err
		}
	}
	<-ctx.Done()
	select {
	case s.Cancelled <- struct{}{}:
	default:
	}
	return nil, ctx.Err()
}

// Start serves Streamable HTTP on a loopback port to clients that show token
// as their bearer token.
func Start(name, token string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := New(name)
	s.URL, s.Token = "http://"+listener.Addr().String()+"/mcp", token
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.MCP }, nil)
	s.http = &http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") == "Bearer "+token {
				handler.ServeHTTP(w, r)
				return
			}
			s.mu.Lock()
			s.refused++
			s.mu.Unlock()
			http.Error(w, "wrong token", http.StatusUnauthorized)
		}),
	}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close stops a server that [Start] returned.
func (s *Server) Close() { _ = s.http.Close() }

// Calls returns the names of the tools called so far, in order.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string(nil), s.calls...)
}

// Refused counts the requests that came without the right token.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

// Settings returns a Gemini settings file that offers this server under the
// name "openclaw", as that host writes it for each turn.
func (s *Server) Settings() string {
	url, _ := json.Marshal(s.URL)
	bearer, _ := json.Marshal("Bearer " + s.Token)
	return fmt.Sprintf(`{"mcp":{"allowed":["openclaw"]},"mcpServers":{"openclaw":{"url":%s,"type":"http",`+
		`"headers":{"Authorization":%s,"x-openclaw-cli-capture-key":"capture"}}}}`, url, bearer)
}

// Main serves on stdin and stdout until stdin closes. The server's name is
// the first argument, or "stdio".
func Main() {
	name := "stdio"
	if len(os.Args) > 1 {
		name = os.Args[1]
	}
	if err := New(name).MCP.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, "mcptest:", err)
		os.Exit(1)
	}
}
