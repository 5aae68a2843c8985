package mcpbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// A Relay is an MCP server that offers the tools of other servers as its own.
// Arguments, results and errors pass through with their values unchanged. The
// zero Relay offers no tools.
type Relay struct {
	Servers []Server
	// Rules, if set, is asked before every list and call. While it fails, no
	// tool can be used.
	Rules func() (Rules, error)
	// Env and Dir are the environment and the working directory that stdio
	// servers start from.
	Env []string
	Dir string
	// Log, if set, gets a line for each server that fails, and what stdio
	// servers write to their stderr.
	Log io.Writer
	// Version is the version that the relay reports to both sides.
	Version string
	// Patience is how long servers that are ready wait for one that is not,
	// by default 5 seconds. A late server's tools come as a list change.
	Patience time.Duration
}

// A relaying is one call of [Relay.Serve].
type relaying struct {
	Relay
	agy   *wire.Host
	tools toolbox
	// open closes when the wait for the servers' first lists is over.
	open chan struct{}
	// listed is set once agy has asked for the tools.
	listed atomic.Bool
}

// Serve speaks MCP on in and out until in or ctx ends, and then stops the
// servers that it started. It may leave a read of in pending.
func (r Relay) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	const (
		defaultPatience = 5 * time.Second
		// stopLimit is enough to kill a stdio server. A handshake over HTTP can take longer to give up.
		stopLimit = 5 * parting
	)
	r.Patience = cmp.Or(r.Patience, defaultPatience)
	_, isFile := r.Log.(*os.File)
	if r.Log != nil && !isFile {
		r.Log = &wire.SharedWriter{W: r.Log}
	}
	// Without its params, server/discover gets "method not found". That is the
	// answer on which agy is known to turn to initialize.
	agy := &wire.Host{Limit: wire.MaxMessage, Grace: time.Second, Opaque: []string{methodCall, "server/discover"}}
	s := &relaying{Relay: r, agy: agy, open: make(chan struct{})}
	server := mcp.NewServer(wire.Implementation(RelayName, r.Version), &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		// Results pass unchanged, so agy must speak a version that the servers speak.
		SupportedProtocolVersions: wire.HandshakeVersions(),
	})
	server.AddReceivingMiddleware(s.handle)

	ctx, stop := context.WithCancel(ctx)
	waitForServers := s.startServers(ctx)
	err := agy.Serve(ctx, server, in, out)
	stop()
	wire.Within(stopLimit, waitForServers)
	return err
}

// handle is middleware that answers for the tools. They are not registered with
// the SDK, since what is on offer depends on the rules at each request.
func (s *relaying) handle(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case methodList:
			return s.list(ctx, s.agy.Params(req.GetID()))
		case methodCall:
			return s.call(ctx, s.agy.Params(req.GetID()))
		}
		result, err := next(ctx, method, req)
		hello, ok := result.(*mcp.InitializeResult)
		if ok && err == nil {
			s.awaitServers(ctx)
			hello.Instructions = s.tools.instructions()
		}
		return result, err
	}
}

// awaitServers holds a request until the servers' first lists are in.
func (s *relaying) awaitServers(ctx context.Context) {
	select {
	case <-s.open:
	case <-ctx.Done():
	}
}

func (s *relaying) rules() (Rules, error) {
	if s.Rules == nil || len(s.Servers) == 0 {
		return Rules{}, nil
	}
	rules, err := s.Rules()
	if err != nil {
		err = fmt.Errorf("no tool can be used while agy's permission rules cannot be read: %w", err)
		s.logf("%v", err)
	}
	return rules, err
}

// list answers tools/list, on one page.
func (s *relaying) list(ctx context.Context, params rawjson.Object) (mcp.Result, error) {
	if params.Text("cursor") != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this server gave out no such cursor"}
	}
	s.listed.Store(true)
	s.awaitServers(ctx)
	var definitions []json.RawMessage
	rules, err := s.rules()
	if err == nil {
		for _, t := range s.tools.permitted(rules) {
			definitions = append(definitions, t.definition.With("name", t.alias).JSON())
		}
	}
	return &rawResult{RawMessage: rawjson.Object{}.With("tools", rawjson.Array(definitions)).JSON()}, nil
}

// call answers tools/call. What goes wrong in the relay is a tool error, which
// the model gets to read.
func (s *relaying) call(ctx context.Context, params rawjson.Object) (mcp.Result, error) {
	alias := params.Text("name")
	if alias == "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the call names no tool"}
	}
	s.awaitServers(ctx)
	t, err := s.permittedTool(alias)
	if err != nil {
		return toolError(err), nil
	}
	result, err := s.forward(ctx, t, params)
	failure, ok := errors.AsType[serverError](err)
	switch {
	case ok:
		return nil, wire.Seal(failure.answer)
	case err != nil:
		return toolError(fmt.Errorf("MCP server %q: %w", t.from.Name, err)), nil
	}
	return &rawResult{RawMessage: result}, nil
}

// permittedTool returns the tool that alias names, if the rules allow it now.
func (s *relaying) permittedTool(alias string) (tool, error) {
	rules, err := s.rules()
	if err != nil {
		return tool{}, err
	}
	t, ok := s.tools.find(alias)
	if !ok {
		// agy may have the name from its cache of another run's tools.
		return tool{}, fmt.Errorf("there is no tool %q in this run. %s", alias, s.tools.describe(rules))
	}
	if !rules.Restrict(t.from.Server).Offers(t.name) {
		return tool{}, fmt.Errorf("mcp(%s/%s) is denied by a deny or ask rule in agy's permissions", t.from.Name, t.name)
	}
	return t, nil
}

// forward calls t on its server with agy's params, and passes the progress back.
func (s *relaying) forward(ctx context.Context, t tool, params rawjson.Object) (json.RawMessage, error) {
	timeout := t.from.Timeout
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within its timeout of %v", timeout))
		defer cancel()
	}
	token := wire.ProgressToken(params)
	if token != nil {
		stop := t.from.client.watchProgress(token, func(report rawjson.Object) {
			s.notify(ctx, methodProgress, report.With("progressToken", token).JSON())
		})
		defer stop()
	}
	// A server that ignores case must not find a second name beside the checked one.
	params = slices.DeleteFunc(params, func(m rawjson.Member) bool { return m.Name != "name" && strings.EqualFold(m.Name, "name") })
	// The relay has not declared tasks, so it must run such a call like any other.
	return t.from.client.callTool(ctx, params.Without("task").With("name", t.name))
}

// notify sends agy a notification, unless ctx has ended or agy is gone.
func (s *relaying) notify(ctx context.Context, method string, params json.RawMessage) {
	_ = s.agy.Write(ctx, &jsonrpc.Request{Method: method, Params: params})
}

func toolError(err error) *mcp.CallToolResult {
	result := &mcp.CallToolResult{}
	result.SetError(err)
	return result
}

func (s *relaying) logf(format string, args ...any) {
	if s.Log != nil {
		fmt.Fprintf(s.Log, "%s: %s\n", RelayName, text.Line(fmt.Sprintf(format, args...)))
	}
}
