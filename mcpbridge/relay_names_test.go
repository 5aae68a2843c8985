package mcpbridge_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

func TestANameDoesNotMoveToTheServerThatIsUp(t *testing.T) {
	zprod, backend := httpServer(t, "zprod")
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "staging", Command: "no-such-program"}, zprod}})
	a.want("whoami", "there is no tool")
	a.want("staging_whoami", "there is no tool")
	if calls := backend.Calls(); calls != nil {
		t.Errorf("zprod ran %q", calls)
	}
	equal(t, a.call("zprod_whoami", "{}"), "zprod")
}

func TestARuleForAToolsOwnNameHoldsWhenItIsRenamed(t *testing.T) {
	one, _ := httpServer(t, "one")
	two, _ := httpServer(t, "two")
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{one, two}, Rules: func() (mcpbridge.Rules, error) {
		return mcpbridge.Rules{Deny: []string{"mcp(agy-wrap/pid)"}, Ask: []string{"mcp(agy-wrap/cwd)"}}, nil
	}})
	a.want("one_pid", "is denied")
	a.want("two_cwd", "is denied")
	equal(t, a.call("two_whoami", "{}"), "two")
}

// A rawPage is a result that the SDK would write without its empty cursor.
type rawPage struct {
	mcp.ResultBase
	Tools      []mcp.Tool `json:"tools"`
	NextCursor *string    `json:"nextCursor"`
}

func TestAnEmptyCursorEndsOnlyAnOlderServersList(t *testing.T) {
	for want, handler := range map[string]func(*mcptest.Server) http.HandlerFunc{"a b": statelessHandler, "a": streamableHandler} {
		backend := mcptest.New("paged")
		pages := make(chan *rawPage, 2)
		pages <- &rawPage{Tools: []mcp.Tool{{Name: "a"}}, NextCursor: new("")}
		pages <- &rawPage{Tools: []mcp.Tool{{Name: "b"}}}
		backend.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "tools/list" && len(pages) > 0 {
					return <-pages, nil
				}
				return next(ctx, method, req)
			}
		})
		equal(t, connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "paged", URL: serveHTTP(t, handler(backend))}}}).tools(), want)
	}
}
