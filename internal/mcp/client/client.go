// Package client is the relay's MCP client. It has the SDK run the session, and holds
// every work-around that the SDK needs for that: the SDK rounds numbers, drops
// unknown members, and ends a whole session at one message that it does not expect.
package client

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

const (
	// StartLimit is what agy itself allows a server for connecting.
	StartLimit = 5 * time.Minute
	// StopLimit is enough to kill a stdio server. A handshake over HTTP can take longer to give up.
	StopLimit = 5 * closeWait
	// closeWait is how long a server gets for each step of ending a request or a session.
	closeWait = 500 * time.Millisecond
)

// A Client makes the requests to one server, and connects whenever one needs that.
// [ErrorAnswer], [IsTransient], [IsUnreachable] and [IsUnauthorized] tell its errors apart.
type Client struct {
	config Config
	sdk    *mcp.Client
	// changed holds a value when the list of tools should be fetched again.
	changed chan struct{}
	// hello is what the server said of itself last.
	hello atomic.Pointer[mcp.InitializeResult]
	// marked is from the last list of tools.
	marked atomic.Pointer[markedSchemas]
	// link is nil while there is no connection.
	link atomic.Pointer[link]
	// isLauncher is set once the server's command has exited with 0 by itself.
	isLauncher atomic.Bool

	// connecting holds a token while a connection is made, and guards the next fields.
	connecting chan struct{}
	// protocols are in the order in which to try them.
	protocols []protocol
	starts    int
	lastStart time.Time

	// mu guards watchers, and is held while one of them is called.
	mu       sync.Mutex
	watchers map[string]func(rawjson.Object)
}

// New returns a client that has not connected yet.
func New(config Config) *Client {
	c := &Client{config: config, changed: make(chan struct{}, 1), connecting: make(chan struct{}, 1), watchers: make(map[string]func(rawjson.Object))}
	c.marked.Store(&markedSchemas{})
	c.hello.Store(&mcp.InitializeResult{Capabilities: &mcp.ServerCapabilities{}})
	switch {
	case config.URL == "":
		c.protocols = []protocol{withHandshake, stateless}
	case config.SSE:
		c.protocols = []protocol{legacySSE, withHandshake, stateless}
	default:
		c.protocols = []protocol{withHandshake, stateless, legacySSE}
	}
	c.sdk = mcp.NewClient(wire.Implementation(config.Name, config.Version), &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { c.noteChange() },
	})
	c.sdk.AddSendingMiddleware(c.checkHandshake)
	return c
}

// Changed receives a value when the tools should be listed again.
func (c *Client) Changed() <-chan struct{} { return c.changed }

func (c *Client) noteChange() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Info returns what the server said of itself when it was last connected.
func (c *Client) Info() Info {
	hello := c.hello.Load()
	return Info{HasResources: hello.Capabilities.Resources != nil, Instructions: hello.Instructions}
}

// A Config says how to reach a server: over HTTP if it has a URL, else over stdio.
type Config struct {
	// Name and Version are how the client introduces itself.
	Name, Version string

	URL     string
	Headers map[string]string
	// SSE has the legacy transport tried first.
	SSE bool

	// Command starts the server, with Env added to its environment and Cwd to its folder.
	Command launch.Command
	Env     map[string]string
	Cwd     string
	Stderr  io.Writer

	// OnGone is told when a server that was in use has gone.
	OnGone func(error)
}

// Info is what a server says of itself.
type Info struct {
	HasResources bool
	Instructions string
}

// A Listing is one of a server's lists: the method that asks for it, the member of
// the result that holds it, and the member that tells its entries apart.
type Listing struct{ Method, Member, Key string }

// The lists that a server can have.
var (
	Tools     = Listing{wire.MethodListTools, "tools", "name"}
	Resources = Listing{wire.MethodListResources, "resources", "uri"}
	Templates = Listing{wire.MethodListTemplates, "resourceTemplates", "uriTemplate"}
)
