package mcpbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

const (
	// parting is how long the client waits for a last word with a server.
	parting  = 500 * time.Millisecond
	maxTools = 10000
	maxPages = 10000
)

var (
	// errSessionLost means that the server has not looked at the request, which
	// can therefore be sent again in a new session.
	errSessionLost = errors.New("the server has forgotten the session")
	errNoAnswer    = errors.New("the response ended without an answer")
)

// A client lists and calls the tools of one server.
type client struct {
	sdk *mcp.Client
	// transport passes what the server says through [client.incoming].
	transport mcp.Transport
	// process is nil for an HTTP server.
	process *stdioServer
	// changed holds a value when the list of tools should be fetched again.
	changed chan struct{}
	// toolsMayChange is whether the server has promised to announce changes.
	toolsMayChange atomic.Bool

	// session is nil while there is none. connecting holds a token while one is started.
	session    atomic.Pointer[mcp.ClientSession]
	connecting chan struct{}

	// mu guards watchers, and is held while one of them is called.
	mu       sync.Mutex
	watchers map[string]func(rawjson.Object)
}

// newClient returns a client that still needs useHTTP or useStdio.
func newClient(version string) *client {
	c := &client{changed: make(chan struct{}, 1), connecting: make(chan struct{}, 1), watchers: make(map[string]func(rawjson.Object))}
	c.sdk = mcp.NewClient(wire.Implementation(RelayName, version), &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.noteChange() },
	})
	c.sdk.AddSendingMiddleware(c.checkHandshake)
	for _, method := range []string{methodList, methodCall} {
		// This fails only for the name of a standard method.
		_ = mcp.AddSendingCustomMethod[*rawParams, *rawResult](c.sdk, rawPrefix+method)
	}
	return c
}

func (c *client) noteChange() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// checkHandshake is middleware that refuses a server whose tools cannot be relayed.
func (c *client) checkHandshake(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		hello, ok := result.(*mcp.InitializeResult)
		switch {
		case !ok:
			return result, err
		case !slices.Contains(wire.HandshakeVersions(), hello.ProtocolVersion):
			return nil, fmt.Errorf("it speaks version %q of MCP, not one from 2024-11-05 to 2025-11-25", text.Head(hello.ProtocolVersion, 40))
		case hello.Capabilities == nil || hello.Capabilities.Tools == nil:
			return nil, errors.New("it declares no tools")
		}
		c.toolsMayChange.Store(hello.Capabilities.Tools.ListChanged)
		return hello, nil
	}
}

// connect returns the current session, and starts one if there is none.
func (c *client) connect(ctx context.Context) (*mcp.ClientSession, error) {
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	session := c.session.Load()
	if session != nil {
		return session, nil
	}
	session, err := c.sdk.Connect(ctx, c.transport, &mcp.ClientSessionOptions{ProtocolVersion: wire.HandshakeVersions()[0]})
	if err != nil {
		// Not wrapped: an error of the handshake is no answer to a call.
		return nil, errors.New(cmp.Or(context.Cause(ctx), ownError(err), err).Error())
	}
	c.session.Store(session)
	if c.process == nil {
		go func() {
			_ = session.Wait() // The SDK may give up on an HTTP session by itself.
			c.session.CompareAndSwap(session, nil)
		}()
	}
	return session, nil
}

// close ends the session, and the server if the client started it.
func (c *client) close() {
	session := c.session.Load()
	if c.process != nil {
		c.process.stop()
	} else if session != nil {
		wire.Within(parting, func() { session.Close() })
	}
}

// inSession runs do, and once more in a new session if the first is lost. That is
// replaced once for all requests that ran into it.
func (c *client) inSession(ctx context.Context, do func(session *mcp.ClientSession, again bool) error) error {
	for again := false; ; again = true {
		session, err := c.connect(ctx)
		if err != nil {
			return err
		}
		err = do(session, again)
		if again || !errors.Is(err, errSessionLost) {
			return err
		}
		c.session.CompareAndSwap(session, nil)
		// Not at once, since another request may be about to use it.
		time.AfterFunc(10*time.Second, func() { session.Close() })
	}
}

// callTool returns the server's result, or its error as a [serverError]. When ctx
// ends first, the server is told to stop.
func (c *client) callTool(ctx context.Context, params rawjson.Object) (result json.RawMessage, err error) {
	err = c.inSession(ctx, func(session *mcp.ClientSession, again bool) error {
		if again {
			c.noteChange() // A server that has restarted may have other tools.
		}
		result, err = sendRaw(ctx, session, methodCall, params)
		return err
	})
	return result, err
}

// listTools returns the definitions on all pages, the first of each name.
func (c *client) listTools(ctx context.Context) (tools []rawjson.Object, err error) {
	// A cursor is good only in its session, so a new one starts from the top.
	err = c.inSession(ctx, func(session *mcp.ClientSession, _ bool) error {
		tools, err = listPages(ctx, session)
		return err
	})
	return tools, err
}

func listPages(ctx context.Context, session *mcp.ClientSession) ([]rawjson.Object, error) {
	var tools []rawjson.Object
	var params rawjson.Object
	seen := make(map[string]bool)
	size := 0
	for range maxPages {
		result, err := sendRaw(ctx, session, methodList, params)
		if err != nil {
			return nil, err
		}
		definitions, cursor, err := parsePage(result)
		if err != nil {
			return nil, err
		}
		before := len(tools)
		for _, raw := range definitions {
			definition := rawjson.ParseObject(raw)
			name := definition.Text("name")
			if name != "" && !seen[name] {
				seen[name] = true
				tools = append(tools, definition)
			}
		}
		size += len(result)
		if len(tools) > maxTools || size > wire.MaxMessage {
			return nil, fmt.Errorf("its list is longer than the limit of %d tools or %d bytes", maxTools, wire.MaxMessage)
		}
		// A cursor is opaque and may repeat, but not for a page with nothing new.
		if cursor == "" || (cursor == params.Text("cursor") && len(tools) == before) {
			return tools, nil
		}
		params = params.With("cursor", cursor)
	}
	return nil, fmt.Errorf("its list is longer than the limit of %d pages", maxPages)
}

// parsePage returns the tools in a result of tools/list, and the next page's cursor.
func parsePage(result json.RawMessage) (definitions []json.RawMessage, cursor string, err error) {
	if err := rawjson.CheckItems(result); err != nil {
		return nil, "", err
	}
	page := rawjson.ParseObject(result)
	if err := json.Unmarshal(page.Get("tools"), &definitions); err != nil {
		return nil, "", errors.New("its answer holds no list of tools")
	}
	return definitions, page.Text("nextCursor"), nil
}
