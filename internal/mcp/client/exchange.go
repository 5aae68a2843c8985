package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

// An exchange is the raw JSON of a request that the SDK makes for us. The SDK's
// types round numbers, drop unknown members and refuse unknown content. So
// [link.outgoing] puts params in place of the SDK's, and [link.takeAnswer] takes the answer.
type exchange struct {
	params rawjson.Object
	// headers are added to the SDK's, for an HTTP server.
	headers http.Header
	// abort ends the request with an error.
	abort  context.CancelCauseFunc
	sent   atomic.Bool
	answer atomic.Pointer[jsonrpc.Response]
}

type exchangeKey struct{}

// exchangeOf returns nil for a request that is the SDK's own.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// outgoing returns a message of the SDK's as the server is to get it.
func (l *link) outgoing(ctx context.Context, message jsonrpc.Message) ([]byte, error) {
	x := exchangeOf(ctx)
	call, ok := message.(*jsonrpc.Request)
	if x == nil || !ok || !call.IsCall() {
		return jsonrpc.EncodeMessage(message)
	}
	x.sent.Store(true)
	l.exchanges.Store(call.ID, x)
	context.AfterFunc(ctx, func() { l.exchanges.Delete(call.ID) })
	params := x.params
	if l.protocol == stateless {
		params = withProtocolMembers(params, rawjson.ParseObject(call.Params))
	}
	return jsonrpc.EncodeMessage(&jsonrpc.Request{ID: call.ID, Method: call.Method, Params: params.JSON()})
}

// withProtocolMembers adds to params what the SDK says in each stateless request.
func withProtocolMembers(params, sdk rawjson.Object) rawjson.Object {
	for _, member := range sdk.Without("name", "arguments", "uri", "cursor", "_meta") {
		params = params.With(member.Name, member.Value)
	}
	meta := params.Object("_meta")
	for _, member := range sdk.Object("_meta") {
		meta = meta.With(member.Name, member.Value)
	}
	return params.With("_meta", meta)
}

// takeAnswer gives answer to its exchange, and returns what the SDK is to see of it.
func (l *link) takeAnswer(answer *jsonrpc.Response) *jsonrpc.Response {
	waiting, ok := l.exchanges.LoadAndDelete(answer.ID)
	if !ok {
		return answer
	}
	waiting.(*exchange).answer.Store(answer)
	if l.asksForInput(answer.Result) {
		return answer // The SDK makes the request again, as the server asks.
	}
	return &jsonrpc.Response{ID: answer.ID, Result: json.RawMessage("{}")}
}

func (l *link) asksForInput(result json.RawMessage) bool {
	return l.protocol == stateless && rawjson.ParseObject(result).Text("resultType") == "input_required"
}

// A reasonContext has its cause as its Err, which is what the SDK gives a server
// as the reason for a cancellation.
type reasonContext struct{ context.Context }

func (c reasonContext) Err() error {
	cause := context.Cause(c.Context)
	if cause == nil {
		return nil
	}
	// The SDK has put these words before the reason that agy gave.
	return errors.New(strings.TrimPrefix(cause.Error(), "request cancelled by the peer: "))
}

// send makes one request, and returns the result as the server wrote it.
func (l *link) send(parent context.Context, method string, params rawjson.Object) (json.RawMessage, error) {
	if err := context.Cause(parent); err != nil {
		return nil, err
	}
	// ctx outlives the answer a little, so that an HTTP response can be read to its
	// end and the connection used again.
	ctx, abort := context.WithCancelCause(context.Background())
	defer time.AfterFunc(closeWait, func() { abort(nil) })
	x := &exchange{params: params, abort: abort}
	if l.protocol == stateless && method == wire.MethodCall {
		x.headers = l.client.marked.Load().headers(params)
	}
	ctx = context.WithValue(ctx, exchangeKey{}, x)

	// In the background, since a write to a server that does not read ignores ctx.
	done := make(chan error, 1)
	go func() { done <- l.askSDK(reasonContext{ctx}, method, params) }()
	select {
	case <-parent.Done():
		abort(context.Cause(parent))
		wire.Within(closeWait, func() { <-done })
		return nil, context.Cause(parent)
	case err := <-done:
		// The SDK's own errors are not shown, since they can hold the session id.
		return l.outcome(x, cmp.Or(context.Cause(ctx), ownErrorIn(err)))
	}
}

// askSDK has the SDK make a request. It gets only those of params that decide its headers.
func (l *link) askSDK(ctx context.Context, method string, params rawjson.Object) (err error) {
	switch method {
	case wire.MethodListTools:
		_, err = l.session.ListTools(ctx, nil)
	case wire.MethodListResources:
		_, err = l.session.ListResources(ctx, nil)
	case wire.MethodListTemplates:
		_, err = l.session.ListResourceTemplates(ctx, nil)
	case wire.MethodRead:
		_, err = l.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: params.Text("uri")})
	case wire.MethodCall:
		_, err = l.session.CallTool(ctx, &mcp.CallToolParams{Name: params.Text("name")})
	}
	return err
}

// outcome returns what became of x. failure is this package's own reason for its end, if any.
func (l *link) outcome(x *exchange, failure error) (json.RawMessage, error) {
	answer := x.answer.Load()
	switch {
	case !x.sent.Load():
		return nil, lostError{cmp.Or(failure, errNoAnswer)}
	case answer == nil:
		return nil, cmp.Or(failure, errNoAnswer)
	case l.asksForInput(answer.Result):
		return nil, errors.New("it asks for more input, and the relay could not give that")
	}
	refused, ok := errors.AsType[*jsonrpc.Error](answer.Error)
	if ok {
		return nil, serverError{refused}
	}
	return answer.Result, nil
}
