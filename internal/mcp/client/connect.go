package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/text"
)

// A protocol is one of the ways in which servers speak MCP.
type protocol int

const (
	// withHandshake begins with initialize. It is tried before stateless, since some
	// servers end at any other first request.
	withHandshake protocol = iota
	// stateless is MCP from statelessVersion on.
	stateless
	// legacySSE has the handshake, over the HTTP transport of 2024-11-05.
	legacySSE
)

const statelessVersion = "2026-07-28"

// A link is one connection to a server.
type link struct {
	client   *Client
	protocol protocol
	session  *mcp.ClientSession
	// process is nil for an HTTP server.
	process *stdioServer
	// exchanges maps the id of each unanswered request to its [exchange].
	exchanges sync.Map
	// used is set once the tools have been listed over this link, or are about to be.
	used atomic.Bool
}

// toolsMayChange reports whether the server has promised to announce changes.
func (c *Client) toolsMayChange() bool {
	tools := c.hello.Load().Capabilities.Tools
	return tools != nil && tools.ListChanged
}

// checkHandshake is middleware that looks at the answer to initialize before the SDK acts on it.
func (c *Client) checkHandshake(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		hello, ok := result.(*mcp.InitializeResult)
		if !ok {
			return result, err
		}
		if slices.Contains(wire.HandshakeVersions(), hello.ProtocolVersion) {
			return hello, c.accept(hello)
		}
		return nil, fmt.Errorf("it answers initialize with version %q of MCP, not one from 2024-11-05 to 2025-11-25", text.Head(hello.ProtocolVersion, 40))
	}
}

// accept records hello, unless the server has nothing that can be relayed.
func (c *Client) accept(hello *mcp.InitializeResult) error {
	offers := hello.Capabilities
	if offers == nil || (offers.Tools == nil && offers.Resources == nil) {
		return ownError{errors.New("it declares no tools and no resources")}
	}
	c.hello.Store(hello)
	return nil
}

// connect returns the current link, and makes one if there is none.
func (c *Client) connect(ctx context.Context) (*link, error) {
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	current := c.link.Load()
	if current != nil {
		return current, nil
	}
	ctx, cancel := wire.WithLimit(ctx, StartLimit)
	defer cancel()
	var firstRefusal error
	for i, p := range c.protocols {
		l := &link{client: c, protocol: p}
		err := l.open(ctx)
		if err == nil {
			c.protocols[0], c.protocols[i] = p, c.protocols[0]
			c.link.Store(l)
			go l.dropWhenOver()
			return l, nil
		}
		c.noteLauncher(err)
		l.close()
		if !isRefusal(err) {
			return nil, err
		}
		firstRefusal = cmp.Or(firstRefusal, err)
	}
	return nil, firstRefusal
}

// open starts the server if it is a command, and begins a session.
func (l *link) open(ctx context.Context) (err error) {
	var transport mcp.Transport
	switch {
	case l.client.config.URL == "":
		transport, err = l.startProcess()
	case l.protocol == legacySSE:
		transport, err = l.openSSE(ctx)
	default:
		transport = l.streamableHTTP()
	}
	if err != nil {
		return err
	}
	version := wire.HandshakeVersions()[0]
	if l.protocol == stateless {
		version = statelessVersion
	}
	l.session, err = l.client.sdk.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err == nil {
		err = l.client.accept(l.session.InitializeResult())
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), ownErrorIn(err), error(refusal{err}))
	}
	return nil
}

// dropWhenOver waits for the end of the session, which the SDK may bring about by itself.
func (l *link) dropWhenOver() {
	_ = l.session.Wait()
	l.close()
	l.client.link.CompareAndSwap(l, nil)
}

// close ends the session, and the server if the link started it.
func (l *link) close() {
	if l.process != nil {
		l.process.stop()
	} else if l.session != nil {
		wire.Within(closeWait, func() { l.session.Close() })
	}
}

// Close ends the connection, and the server if it was started for that. No other
// connection is made afterwards.
func (c *Client) Close() {
	c.connecting <- struct{}{}
	current := c.link.Load()
	if current != nil {
		current.close()
	}
}

// withLink runs do. It tries again, once and then for about a second, while the
// server has not got do's request, or while a failure is transient and do is repeatable.
func (c *Client) withLink(ctx context.Context, repeatable bool, do func(*link) error) error {
	const firstPause = 100 * time.Millisecond
	began := time.Now()
	for pause := firstPause; ; pause *= 2 {
		l, err := c.connect(ctx)
		again := IsTransient(err)
		if err == nil {
			err = do(l)
			again = isUnsent(err) || (repeatable && IsTransient(err))
		} else if ctx.Err() == nil {
			err = connectError{err}
		}
		if l != nil && isA[lostError](err) && c.link.CompareAndSwap(l, nil) {
			// Not at once, since another request may be about to use it.
			time.AfterFunc(10*time.Second, l.close)
		}
		overdue := pause > firstPause && time.Since(began) > time.Second
		if !again || overdue {
			return err
		}
		if !wire.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}
