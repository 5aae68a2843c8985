package mcpbridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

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

// A relaying is one call of [Relay.Serve].
type relaying struct {
	Relay
	agy   *wire.Host
	tools toolbox
	links links
	// warned holds the messages that Warn has had.
	warned sync.Map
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
	agy := &wire.Host{Limit: wire.MaxMessage, Grace: time.Second, Opaque: []string{methodCall, methodRead, "server/discover"}}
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

// Check connects to server as Serve would, and returns how many tools it offers.
// The error shows neither its headers nor its address.
func (r Relay) Check(ctx context.Context, server Server) (tools int, err error) {
	c := r.newClient(server, func(error) {})
	defer c.close()
	all, err := c.listTools(ctx)
	if err != nil {
		return 0, server.withoutSecrets(err)
	}
	return len(server.offered(all)), nil
}

// handle is middleware that answers for the tools and resources. They are not registered
// with the SDK, since what is on offer depends on the rules at each request.
func (s *relaying) handle(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		switch method {
		case methodListTools, methodCall, methodListResources, methodListTemplates, methodRead:
			result, err := s.answer(ctx, method, s.agy.Params(req.GetID()))
			failure, ok := errors.AsType[serverError](err)
			if ok {
				s.agy.Fail(req.GetID(), failure.answer)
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
func (s *relaying) answer(ctx context.Context, method string, params rawjson.Object) (mcp.Result, error) {
	if strings.HasSuffix(method, "/list") && params.Text("cursor") != "" {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "this server gave out no such cursor"}
	}
	s.listed.CompareAndSwap(false, method == methodListTools)
	s.awaitServers(ctx)
	switch method {
	case methodListTools:
		return s.listTools(), nil
	case methodListResources:
		return s.listResources(ctx, resourceList), nil
	case methodListTemplates:
		return s.listResources(ctx, templateList), nil
	case methodRead:
		return s.read(ctx, params)
	}
	return s.call(ctx, params)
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
		s.warnf("%v", err)
	}
	return rules, err
}

func (s *relaying) listTools() mcp.Result {
	var definitions []json.RawMessage
	rules, err := s.rules()
	if err == nil {
		for _, t := range s.tools.permitted(rules) {
			definitions = append(definitions, t.definition.With("name", t.alias).JSON())
		}
	}
	return toolList.result(definitions)
}

// call answers tools/call. What goes wrong in the relay is a tool error, which
// the model gets to read.
func (s *relaying) call(ctx context.Context, params rawjson.Object) (mcp.Result, error) {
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
	result, err := s.forward(ctx, t.from, methodCall, params.Without("task").With("name", t.name))
	switch {
	case isA[serverError](err):
		return nil, err
	case err != nil:
		return toolError(fmt.Errorf("MCP server %q: %w", t.from.Name, err)), nil
	}
	s.links.note(t.from, result)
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
	if !t.allowedBy(rules.Restrict(t.from.Server), rules) {
		return tool{}, fmt.Errorf("mcp(%s/%s) is denied by a deny or ask rule in agy's permissions", t.from.Name, t.name)
	}
	return t, nil
}

// forward makes agy's request to u, and passes the progress back.
func (s *relaying) forward(ctx context.Context, u *upstream, method string, params rawjson.Object) (json.RawMessage, error) {
	timeout := u.Timeout
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within its timeout of %v", timeout))
		defer cancel()
	}
	token := wire.ProgressToken(params)
	if token != nil {
		stop := u.client.watchProgress(token, func(report rawjson.Object) {
			s.notify(ctx, methodProgress, report.With("progressToken", token).JSON())
		})
		defer stop()
	}
	result, err := u.client.request(ctx, method, params)
	status, _ := errors.AsType[statusError](err)
	switch {
	case status.code == http.StatusUnauthorized:
		s.warnf("MCP server %q no longer accepts the run's credentials (HTTP 401)", u.Name)
	case isA[connectError](err) || isUnsent(err):
		s.warnf("MCP server %q cannot be reached: %v", u.Name, u.withoutSecrets(err))
	}
	return result, err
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

func (s *relaying) warnf(format string, args ...any) {
	message := text.Line(fmt.Sprintf(format, args...))
	if s.Log != nil {
		fmt.Fprintf(s.Log, "%s: %s\n", RelayName, message)
	}
	_, repeated := s.warned.LoadOrStore(message, true)
	if s.Warn != nil && !repeated {
		s.Warn(message)
	}
}
