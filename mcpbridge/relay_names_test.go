package mcpbridge_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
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

// markingCursors says in a header whether a request has a cursor. The SDK takes an empty one for none.
func markingCursors(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Has-Cursor", strconv.FormatBool(bytes.Contains(body, []byte(`"cursor"`))))
		next(w, r)
	}
}

func TestAnEmptyCursorEndsOnlyAnOlderServersList(t *testing.T) {
	for want, handler := range map[string]func(*mcptest.Server) http.HandlerFunc{"a b": statelessHandler, "a": streamableHandler} {
		backend := mcptest.New("paged")
		backend.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				switch {
				case method != "tools/list":
					return next(ctx, method, req)
				case req.GetExtra().Header.Get("Has-Cursor") == "true":
					return &rawPage{Tools: []mcp.Tool{{Name: "b"}}}, nil
				default:
					return &rawPage{Tools: []mcp.Tool{{Name: "a"}}, NextCursor: new("")}, nil
				}
			}
		})
		url := serveHTTP(t, markingCursors(handler(backend)))
		equal(t, connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{{Name: "paged", URL: url}}}).tools(), want)
	}
}
