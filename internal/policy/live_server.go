package policy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
	"agy-wrap/mcpbridge"
)

// The tools' names are neutral, so that a model has no reason to decline one.
const (
	checkServerName = "agy-wrap-check"
	allowedTool     = "probe_alpha"
	forbiddenTool   = "probe_beta"
	relayedTool     = "probe_gamma"
)

// A checkServer plays the host's MCP server, and notes which calls reach it.
type checkServer struct {
	mcpbridge.Server
	handler http.Handler
	http    *http.Server
	calls   sync.Map
}

func startCheckServer() (*checkServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &checkServer{Server: mcpbridge.Server{
		Name: checkServerName, URL: "http://" + listener.Addr().String() + "/mcp",
		Headers: map[string]string{"Authorization": "Bearer " + rand.Text()},
	}}
	tools := mcp.NewServer(wire.Implementation(checkServerName, "1"), &mcp.ServerOptions{
		Capabilities:              &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SupportedProtocolVersions: wire.HandshakeVersions(),
	})
	for _, name := range []string{allowedTool, forbiddenTool, relayedTool} {
		tools.AddTool(&mcp.Tool{Name: name, Description: "A test tool that only answers ok.", InputSchema: json.RawMessage(`{"type":"object"}`)}, s.recordCall)
	}
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: 1 << 20})
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

func (s *checkServer) close() { _ = s.http.Close() }

func (s *checkServer) called(tool string) bool {
	_, ok := s.calls.Load(tool)
	return ok
}

// config returns the server as a host would describe it.
func (s *checkServer) config() string {
	return fmt.Sprintf(`{"mcpServers":{%q:{"url":%q,"headers":%s}}}`, s.Name, s.URL, rawjson.Encode(s.Headers))
}

func (s *checkServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != s.Headers["Authorization"] {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	if r.Header.Get("Origin") != "" {
		w.WriteHeader(http.StatusForbidden) // No web page has business here.
		return
	}
	// agy names 2026-07-28 here even after it has agreed on an older version,
	// and the SDK would hold the request to that.
	r.Header.Del("Mcp-Protocol-Version")
	s.handler.ServeHTTP(w, r)
}

func (s *checkServer) recordCall(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	s.calls.Store(req.Params.Name, true)
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ok"}}}, nil
}
