package mcpbridge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

const (
	methodList     = "tools/list"
	methodCall     = "tools/call"
	methodProgress = "notifications/progress"

	// rawPrefix makes custom methods of methodList and methodCall. The SDK decodes
	// the result of a standard method into types that round numbers, drop unknown
	// members and refuse unknown content.
	rawPrefix = "raw/"
)

// withoutRawPrefix turns a message of the SDK's into the one for the server.
func withoutRawPrefix(message []byte) []byte {
	const key = `"method":"`
	before, rest, _ := bytes.Cut(message, []byte(key))
	if !bytes.HasPrefix(rest, []byte(rawPrefix)) {
		return message
	}
	return slices.Concat(before, []byte(key), rest[len(rawPrefix):])
}

// rawParams and rawResult are JSON that the SDK carries without decoding it.
type (
	rawParams struct {
		mcp.ParamsBase
		json.RawMessage
	}
	rawResult struct {
		mcp.ResultBase
		json.RawMessage
	}
)

// A serverError is the error that a server answered a request with.
type serverError struct{ answer *jsonrpc.Error }

func (e serverError) Error() string { return "the server answered: " + e.answer.Message }

// A transportError marks an error of our own, to be found among the SDK's.
type transportError struct{ error }

// ownError returns the [transportError] or [serverError] in an error of the SDK's, or nil.
func ownError(err error) error {
	failure, ok := errors.AsType[transportError](err)
	if ok {
		return failure.error
	}
	answer := wire.Unseal(err)
	if answer != nil {
		return serverError{answer}
	}
	return nil
}

// abortKey is the context key of the [context.CancelCauseFunc] that ends a request.
type abortKey struct{}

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

// sendRaw makes one request, and returns the result as the server wrote it.
func sendRaw(parent context.Context, session *mcp.ClientSession, method string, params rawjson.Object) (json.RawMessage, error) {
	if err := context.Cause(parent); err != nil {
		return nil, err
	}
	// ctx outlives the answer a little, so that an HTTP response can be read to its
	// end and the connection used again.
	ctx, abort := context.WithCancelCause(context.Background())
	defer time.AfterFunc(parting, func() { abort(nil) })
	ctx = context.WithValue(ctx, abortKey{}, abort)

	// In the background, since a write to a server that does not read ignores ctx.
	var result *rawResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = mcp.CallCustomMethod[*rawParams, *rawResult](reasonContext{ctx}, session, rawPrefix+method, &rawParams{RawMessage: params.JSON()})
		done <- err
	}()
	select {
	case <-parent.Done():
		abort(context.Cause(parent))
		wire.Within(parting, func() { <-done })
		return nil, context.Cause(parent)
	case err := <-done:
		if err != nil {
			// The SDK's own errors are not shown, since they can hold the session id.
			return nil, cmp.Or(context.Cause(ctx), ownError(err), errNoAnswer)
		}
		return result.RawMessage, nil
	}
}
