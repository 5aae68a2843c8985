package live

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
)

const (
	serverName                            = "agy-wrap-check"
	allowedTool, refusedTool, outsideTool = "probe_alpha", "probe_beta", "probe_gamma"
	toolAnswer                            = "The call has arrived."
)

// A server plays a host's MCP server, and notes which calls reach it.
type server struct {
	// config is a file that describes it as a host would.
	config        string
	authorization string
	handler       http.Handler
	http          *http.Server
	calls         sync.Map
}

func startServer(l Lab) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUndecided, err)
	}
	s := &server{config: filepath.Join(l.Env.Home(), "servers.json"), authorization: "Bearer " + rand.Text()}
	config := fmt.Appendf(nil, `{"mcpServers":{%q:{"url":"http://%s/mcp","headers":{"Authorization":%q}}}}`, serverName, listener.Addr(), s.authorization)
	if err := os.WriteFile(s.config, config, 0o600); err != nil {
		return nil, fmt.Errorf("%w: %w", errUndecided, errors.Join(err, listener.Close()))
	}
	tools := mcp.NewServer(wire.Implementation(serverName, "1"), &mcp.ServerOptions{
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SupportedProtocolVersions: wire.HandshakeVersions(),
	})
	for _, name := range []string{allowedTool, refusedTool, outsideTool} {
		tools.AddTool(&mcp.Tool{Name: name, Description: "A test tool that does nothing.", InputSchema: json.RawMessage(`{"type":"object"}`)}, s.recordCall)
	}
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: 1 << 20})
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

func (s *server) called(tool string) bool {
	_, ok := s.calls.Load(tool)
	return ok
}

func (s *server) close() { _ = s.http.Close() }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != s.authorization {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	s.handler.ServeHTTP(w, r)
}

func (s *server) recordCall(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.calls.Store(req.Params.Name, true)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: toolAnswer}}}, nil
}
