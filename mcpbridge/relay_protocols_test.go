package mcpbridge_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

// loadServer returns the server whose definition has these members.
func loadServer(name, members string, args ...any) mcpbridge.Server {
	config := fmt.Sprintf(`{"mcpServers": {%q: {%s}}}`, name, fmt.Sprintf(members, args...))
	return must(mcpbridge.Load([]string{"SECRET=s3cret"}, config)).Servers[0]
}

// statelessHandler serves only 2026-07-28.
func statelessHandler(s *mcptest.Server) http.HandlerFunc {
	options := &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.MCP }, options)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") != "2026-07-28" {
			http.Error(w, "unsupported version", http.StatusBadRequest)
			return
		}
		handler.ServeHTTP(w, r)
	}
}

func sseHandler(s *mcptest.Server) http.HandlerFunc {
	return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s.MCP }, nil).ServeHTTP
}

// scriptedSSE is a scriptedServer that speaks legacy SSE, and wants its header with every request.
func scriptedSSE(t *testing.T) mcpbridge.Server {
	answers := make(chan string, 16)
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("X-Key"), "k")
		if r.Method == http.MethodPost {
			equal(t, r.URL.String(), "/a/messages?id=1")
			var m request
			_ = json.NewDecoder(r.Body).Decode(&m)
			answers <- scriptedAnswer(m)
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": hello\n\nevent: endpoint\r\ndata: messages?id=1\r\n\r\n")
		for {
			w.(http.Flusher).Flush()
			select {
			case answer := <-answers:
				fmt.Fprint(w, event(strings.ReplaceAll(answer, "\n", "\n\ndata: ")))
			case <-r.Context().Done():
				return
			}
		}
	})
	return loadServer("sse", `"type": "sse", "url": "%s/a/sse", "headers": {"X-Key": "k"}`, address)
}

func TestNoHeaderGoesToAnEndpointElsewhere(t *testing.T) {
	elsewhere := serveHTTP(t, func(http.ResponseWriter, *http.Request) { t.Error("a request reached the other port") })
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "event: endpoint\n", event(elsewhere))
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	_, err := mcpbridge.Relay{}.Check(t.Context(), loadServer("s", `"type": "sse", "url": %q`, address))
	contains(t, fmt.Sprint(err), "at another scheme, host or port")
}

func TestAServerThatIsWronglyCalledSSEGivesItsTools(t *testing.T) {
	web, backend := httpServer(t, "web")
	server := loadServer("s", `"type": "sse", "url": %q`, backend.URL)
	server.Headers = web.Headers
	equal(t, fmt.Sprint(must(mcpbridge.Relay{}.Check(t.Context(), server))), "9")
}

func TestBytesPassUnharmedToAStatelessServer(t *testing.T) {
	const (
		tool   = `{"name":"t","inputSchema":{"type":"object","properties":{"z":{"maximum":18446744073709551615}}}}`
		answer = `{"resultType":"complete","content":[{"type":"future","n":9007199254740993}],"_meta":{"n":1e400}}`
	)
	var lists atomic.Int32
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		var m request
		_ = json.NewDecoder(r.Body).Decode(&m)
		w.Header().Set("Content-Type", "text/event-stream")
		switch m.Method {
		case "initialize":
			fmt.Fprint(w, event(`{"id":1,"error":{"code":-32022,"message":"no"}}`))
		case "server/discover":
			fmt.Fprint(w, result(m, `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`))
		case "tools/list":
			lists.Add(1)
			fmt.Fprint(w, result(m, `{"tools":[`+tool+`]}`))
		default:
			equal(t, r.Header.Get("Mcp-Method")+" "+r.Header.Get("Mcp-Name"), "tools/call t")
			contains(t, string(m.Params), `{"name":"t","arguments":{"z":9007199254740993},"x-new":1e400,"_meta":{"n":9007199254740993,`)
			equal(t, rawjson.ParseObject(m.Params).Object("_meta").Text(mcp.MetaKeyProtocolVersion), "2026-07-28")
			fmt.Fprint(w, result(m, answer))
		}
	})
	a := connectRaw(t, mcpbridge.Server{Name: "s", URL: address})
	equal(t, a.ask(`"id":1,"method":"tools/list"`), `"id":1,"result":{"tools":[`+tool+`]}`)
	const params = `{"name":"t","arguments":{"z":9007199254740993},"x-new":1e400,"_meta":{"n":9007199254740993}}`
	equal(t, a.ask(`"id":2,"method":"tools/call","params":`+params), `"id":2,"result":`+answer)
	equal(t, fmt.Sprint(lists.Load()), "1")
}

func TestWhatStatelessServersMayDemand(t *testing.T) {
	backend := mcptest.New("modern", "2026-07-28")
	add := func(name, schema string, answer func(*mcp.CallToolRequest) *mcp.CallToolResult) {
		backend.MCP.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(schema)},
			func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return answer(req), nil
			})
	}
	add("twice", `{"type":"object"}`, func(req *mcp.CallToolRequest) *mcp.CallToolResult {
		if req.Params.RequestState == "" {
			return &mcp.CallToolResult{RequestState: "half"}
		}
		return textResult(req.Params.RequestState + string(req.Params.Arguments))
	})
	add("asks", `{"type":"object"}`, func(*mcp.CallToolRequest) *mcp.CallToolResult {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"q": &mcp.ElicitParams{Message: "Sure?"}}}
	})
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "modern", URL: serveHTTP(t, statelessHandler(backend))}}})
	equal(t, a.call("twice", `{"n":9007199254740993}`), `half{"n":9007199254740993}`)
	a.want("asks", "error: ", "asks for more input")
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func TestEagerToolsAskToBeLoaded(t *testing.T) {
	server := loadServer("old", `"url": %q, "tools": {"a": {"eager": true}, "b": {"eager": false}, "c": {"eager": true}}`,
		oldServer(t, `{"name":"a","_meta":{"n":9007199254740993}},{"name":"b"},{"name":"c"}`, nil).URL)
	const schema = `"inputSchema":{"type":"object","properties":{}}`
	contains(t, connectRaw(t, server).ask(`"id":1,"method":"tools/list"`),
		`{"name":"a","_meta":{"n":9007199254740993,"antigravity/alwaysLoad":true},`+schema+`},{"name":"b",`+schema+`},`)

	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Rules: func() (mcpbridge.Rules, error) {
		return mcpbridge.Rules{Deny: []string{"mcp(agy-wrap/c)"}}, nil
	}})
	equal(t, a.tools(), "a b")
	a.want("c", "is denied")
}
