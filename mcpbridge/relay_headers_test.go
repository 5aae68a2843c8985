package mcpbridge_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

// routedServer has a tool that answers with the headers that repeat its arguments.
// The SDK's server refuses a call whose headers and arguments differ.
func routedServer() *mcptest.Server {
	const schema = `{"type":"object","properties":{
		"plain": {"type":"string"},
		"region": {"type":"string","x-mcp-header":"Region"},
		"count": {"type":"integer","x-mcp-header":"Count"},
		"inner": {"type":"object","properties":{"fast":{"type":"boolean","x-mcp-header":"Fast"}}}}}`
	backend := mcptest.New("modern", "2026-07-28")
	backend.MCP.AddTool(&mcp.Tool{Name: "routed", InputSchema: json.RawMessage(schema)},
		func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			var got []string
			for _, name := range []string{"Region", "Count", "Fast"} {
				for _, value := range req.Extra.Header.Values("Mcp-Param-" + name) {
					got = append(got, name+":"+value)
				}
			}
			return textResult(strings.Join(got, " ")), nil
		})
	return backend
}

func TestMarkedArgumentsAreRepeatedInHeaders(t *testing.T) {
	address := serveHTTP(t, statelessHandler(routedServer()))
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "modern", URL: address}}})
	for arguments, want := range map[string]string{
		`{"plain":"x"}`: "",
		`{"region":"far north","count":-7,"inner":{"fast":false}}`: "Region:far north Count:-7 Fast:false",
		`{"region":null,"inner":null}`:                             "",
		`{"region":""}`:                                            "Region:",
		`{"region":"Zürich"}`:                                      "Region:=?base64?WsO8cmljaA==?=",
		`{"region":" a"}`:                                          "Region:=?base64?IGE=?=",
		`{"region":"a\r\nX: b"}`:                                   "Region:=?base64?YQ0KWDogYg==?=",
		`{"region":"=?base64?YQ==?="}`:                             "Region:=?base64?PT9iYXNlNjQ/WVE9PT89?=",
		`{"count":4.0e1}`:                                          "Count:40",
		`{"count":9007199254740991}`:                               "Count:9007199254740991",
	} {
		equal(t, a.call("routed", arguments), want)
	}
}

func TestACallHasItsHeadersWhileTheToolsAreListedAgain(t *testing.T) {
	backend := routedServer()
	handler := statelessHandler(backend)
	var hold atomic.Bool
	listing := make(chan struct{}, 1)
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "tools/list" && hold.Load() {
			_, _ = io.Copy(io.Discard, r.Body)
			listing <- struct{}{}
			<-r.Context().Done()
			return
		}
		handler(w, r)
	})
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "modern", URL: address}}})
	contains(t, a.tools(), "routed")
	hold.Store(true)
	// A change that comes before the relay listens is not announced, so there are more.
	changes := time.NewTicker(50 * time.Millisecond)
	defer changes.Stop()
	for len(listing) == 0 {
		backend.MCP.AddTool(&mcp.Tool{Name: "more", InputSchema: json.RawMessage(`{"type":"object"}`)}, nil)
		<-changes.C
	}
	equal(t, a.call("routed", `{"region":"north"}`), "Region:north")
}
