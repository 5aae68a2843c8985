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
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/mcp/client"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// A Relay is an MCP server that offers the tools and resources of other servers as
// its own. Arguments, results and errors pass through with their values unchanged.
// The zero Relay offers no tools.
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
	// Warn, if set, is told once of each way in which a server fails, without its
	// headers or address. It may be called from several goroutines.
	Warn func(message string)
	// Missing, if set, is told in place of Warn of each server without whose tools agy begins.
	Missing func(message string)
	// Version is the version that the relay reports to both sides.
	Version string
	// Patience is how long servers that are ready wait for one that is not,
	// by default 5 seconds. A late server's tools come as a list change.
	Patience time.Duration
}

// A rawResult is JSON that the SDK carries without decoding it.
type rawResult struct {
	mcp.ResultBase
	json.RawMessage
}

// listResult returns entries as a list of one page.
func listResult(kind client.Listing, entries []json.RawMessage) *rawResult {
	return &rawResult{RawMessage: rawjson.Object{}.With(kind.Member, rawjson.Array(entries)).JSON()}
}

// A session is one call of [Relay.Serve].
type session struct {
	Relay
	agy   *wire.HostConn
	tools toolbox
	links resourceLinks
	// warned holds the messages that Warn has had.
	warned sync.Map
	// opened closes when the wait for the servers' first lists is over.
	opened chan struct{}
	// listed is set once agy gets a list of tools.
	listed atomic.Bool
}

// Serve speaks MCP on in and out until in or ctx ends, and then stops the
// servers that it started. It may leave a read of in pending.
func (r Relay) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	const defaultPatience = 5 * time.Second
	r.Patience = cmp.Or(r.Patience, defaultPatience)
	if r.Missing == nil {
		r.Missing = r.Warn
	}
	_, isFile := r.Log.(*os.File)
	if r.Log != nil && !isFile {
		r.Log = &wire.SharedWriter{W: r.Log}
	}
	// Without its params, server/discover gets "method not found". That is the
	// answer on which agy is known to turn to initialize.
	agy := &wire.HostConn{Limit: wire.MaxMessage, Grace: time.Second, Opaque: []string{wire.MethodCall, wire.MethodRead, "server/discover"}}
	s := &session{Relay: r, agy: agy, tools: toolbox{naming: r.Servers}, opened: make(chan struct{})}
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
	wire.Within(client.StopLimit, waitForServers)
	return err
}

// ErrDown matches an error of [Relay.Check] that agy would meet too: the server ends,
// cannot be reached, fails, or refuses the credentials that its config gives.
var ErrDown = errors.New("the server is down")

type downError struct{ error }

func (downError) Is(target error) bool { return target == ErrDown }

// Check connects to server as Serve would, and returns how many tools it offers.
// The error shows neither its headers nor its address.
func (r Relay) Check(ctx context.Context, server Server) (tools int, err error) {
	c := r.newClient(server, func(error) {})
	defer c.Close()
	all, err := c.List(ctx, client.Tools)
	switch {
	case client.IsTransient(err) || (client.IsUnauthorized(err) && server.hasCredentials()):
		return 0, downError{server.withoutSecrets(err)}
	case err != nil:
		return 0, server.withoutSecrets(err)
	}
	return len(server.offered(all)), nil
}

// handle is middleware that answers for the tools and resources. They are not registered
// with the SDK, since what is on offer depends on the rules at each request.
func (s *session) handle(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case wire.MethodListTools, wire.MethodCall, wire.MethodListResources, wire.MethodListTemplates, wire.MethodRead:
			result, err := s.answer(ctx, method, s.agy.Params(req.GetID()))
			if failure := client.ErrorAnswer(err); failure != nil {
				s.agy.Fail(req.GetID(), failure)
			}
			return result, err
		}
		result, err := next(ctx, method, req)
		hello, ok := result.(*mcp.InitializeResult)
		if ok && err == nil {
			s.awaitServers(ctx)
			hello.Instructions = s.tools.instructions()
			if s.tools.mayHaveResources() {
				hello.Capabilities.Resources = &mcp.ResourceCapabilities{}
			}
		}
		return result, err
	}
}

// answer gives every list on one page.
func (s *session) answer(ctx context.Context, method string, params rawjson.Object) (mcp.Result, error) {
	if strings.HasSuffix(method, "/list") && params.Text("cursor") != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this server gave out no such cursor"}
	}
	s.awaitServers(ctx)
	switch method {
	case wire.MethodListTools:
		s.listed.Store(true) // Before the list is made, so that no later change goes unannounced.
		return s.listTools(), nil
	case wire.MethodListResources:
		return s.listResources(ctx, client.Resources), nil
	case wire.MethodListTemplates:
		return s.listResources(ctx, client.Templates), nil
	case wire.MethodRead:
		return s.read(ctx, params)
	}
	return s.call(ctx, params)
}

// awaitServers holds a request until the servers' first lists are in.
func (s *session) awaitServers(ctx context.Context) {
	select {
	case <-s.opened:
	case <-ctx.Done():
	}
}

func (s *session) rules() (Rules, error) {
	if s.Rules == nil || len(s.Servers) == 0 {
		return Rules{}, nil
	}
	rules, err := s.Rules()
	if err != nil {
		err = fmt.Errorf("no tool can be used while agy's permission rules cannot be read: %w", err)
		s.warnf("%v", err)
	}
	return rules, err
}

func (s *session) listTools() mcp.Result {
	var definitions []json.RawMessage
	rules, err := s.rules()
	if err == nil {
		for _, t := range s.tools.permitted(rules) {
			definitions = append(definitions, t.definition.With("name", t.alias).JSON())
		}
	}
	return listResult(client.Tools, definitions)
}

// call answers tools/call. What goes wrong in the relay is a tool error, which
// the model gets to read.
func (s *session) call(ctx context.Context, params rawjson.Object) (mcp.Result, error) {
	alias := params.Text("name")
	if alias == "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "the call names no tool"}
	}
	t, err := s.permittedTool(alias)
	if err != nil {
		return toolError(err), nil
	}
	// A server that ignores case must not find a second name beside the checked one.
	params = slices.DeleteFunc(params, func(m rawjson.Member) bool { return m.Name != "name" && strings.EqualFold(m.Name, "name") })
	// The relay has not declared tasks, so it must run such a call like any other.
	result, err := s.forward(ctx, t.from, wire.MethodCall, params.Without("task").With("name", t.name))
	switch {
	case client.ErrorAnswer(err) != nil:
		return nil, err
	case err != nil:
		return toolError(fmt.Errorf("MCP server %q: %w", t.from.Name, err)), nil
	}
	s.links.note(t.from, result)
	return &rawResult{RawMessage: result}, nil
}

// permittedTool returns the tool that alias names, if the rules allow it now.
func (s *session) permittedTool(alias string) (tool, error) {
	rules, err := s.rules()
	if err != nil {
		return tool{}, err
	}
	t, ok := s.tools.find(alias)
	if !ok {
		// agy may have the name from its cache of another run's tools.
		return tool{}, fmt.Errorf("there is no tool %q in this run. %s", alias, s.tools.describe(rules))
	}
	if !t.allowedBy(rules.Restrict(t.from.Server), rules) {
		return tool{}, fmt.Errorf("mcp(%s/%s) %s", t.from.Name, t.name, config.DeniedByRule)
	}
	return t, nil
}

// forward makes agy's request to u, and passes the progress back.
func (s *session) forward(ctx context.Context, u *upstream, method string, params rawjson.Object) (json.RawMessage, error) {
	timeout := u.Timeout
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within its timeout of %v", timeout))
		defer cancel()
	}
	result, err := u.client.Request(ctx, method, params, func(progress rawjson.Object) { s.notify(ctx, wire.MethodProgress, progress.JSON()) })
	switch {
	case client.IsUnauthorized(err):
		s.warnf("MCP server %q no longer accepts the run's credentials (HTTP 401)", u.Name)
	case client.IsUnreachable(err):
		s.warnf("MCP server %q cannot be reached: %v", u.Name, u.withoutSecrets(err))
	}
	return result, err
}

// notify sends agy a notification, unless ctx has ended or agy is gone.
func (s *session) notify(ctx context.Context, method string, params json.RawMessage) {
	_ = s.agy.Write(ctx, &jsonrpc.Request{Method: method, Params: params})
}

func toolError(err error) *mcp.CallToolResult {
	result := &mcp.CallToolResult{}
	result.SetError(err)
	return result
}

func (s *session) warnf(format string, args ...any) { s.report(s.Warn, fmt.Sprintf(format, args...)) }

func (s *session) missingf(format string, args ...any) {
	s.report(s.Missing, fmt.Sprintf(format, args...))
}

// report logs message, and the first time also passes it to callback.
func (s *session) report(callback func(string), message string) {
	message = text.Line(message)
	if s.Log != nil {
		fmt.Fprintf(s.Log, "%s: %s\n", RelayName, message)
	}
	_, repeated := s.warned.LoadOrStore(message, true)
	if callback != nil && !repeated {
		callback(message)
	}
}
