package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/rawjson"
)

// lastAnswers is how long calls may go on after the end of the input.
const lastAnswers = time.Second

// A HostConn is a server's connection to the MCP host that started it.
type HostConn struct {
	// Limit is the size limit of a message.
	Limit int
	// Grace is how long calls have to clean up once the server stops.
	Grace time.Duration
	// Opaque lists methods whose params the SDK sees as {}.
	Opaque []string

	// Connection is the SDK's own, which Serve sets.
	mcp.Connection
	// ended gets the error that ended the input, and stopped closes when the calls
	// are to be cancelled.
	ended   chan error
	stopped chan struct{}
	// calls maps the id of each unanswered request to its params, and unanswered
	// counts them.
	calls      sync.Map
	unanswered sync.WaitGroup
	sentBatch  atomic.Bool
	// failures maps ids to the errors that Fail was given.
	failures sync.Map
}

// Serve runs server until in or ctx ends, and then cancels the calls that are
// left. It may leave a read of in pending.
func (h *HostConn) Serve(ctx context.Context, server *mcp.Server, in io.Reader, out io.Writer) (err error) {
	h.ended = make(chan error, 1)
	h.stopped = make(chan struct{})
	shared := &SharedWriter{W: out}
	checked := Pipe(func(sdk io.Writer) error { return h.checkLines(in, sdk, shared) })
	// Neither Connect can fail.
	h.Connection, _ = (&mcp.IOTransport{Reader: checked, Writer: shared, MaxLineLength: -1}).Connect(ctx)
	session, _ := server.Connect(ctx, h, nil)
	select {
	case <-ctx.Done():
	case err = <-h.ended:
		Within(lastAnswers, h.unanswered.Wait)
	}
	close(h.stopped)
	h.Close()
	Within(h.Grace, func() { _ = session.Wait() })
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// checkLines copies the lines of in that the SDK can decode to sdk, and answers
// the others on out.
func (h *HostConn) checkLines(in io.Reader, sdk, out io.Writer) error {
	lines := 0
	return ReadLines(in, h.Limit, func(line []byte) error {
		line = trim(line)
		if len(line) == 0 {
			return nil
		}
		lines++
		err := checkMessages(line)
		switch {
		case err == nil:
			h.sentBatch.CompareAndSwap(false, line[0] == '[')
			_, err = fmt.Fprintf(sdk, "%s\n", line)
			return err
		case errors.Is(err, errNotJSON):
			refuse(out, nil, jsonrpc.CodeParseError, err)
			if lines == 1 {
				return err // Whoever opens with something else is no MCP host.
			}
		default:
			refuse(out, rawjson.ParseObject(line).Get("id"), jsonrpc.CodeInvalidRequest, err)
		}
		return nil
	})
}

func checkMessages(line []byte) error {
	messages, err := Split(line)
	for _, data := range messages {
		if _, err := jsonrpc.DecodeMessage(data); err != nil {
			return err
		}
	}
	return err
}

// refuse writes an error answer. The SDK cannot write one whose id is null.
func refuse(out io.Writer, id json.RawMessage, code int64, reason error) {
	if !isStringOrNumber(id) {
		id = json.RawMessage("null")
	}
	failure := rawjson.Encode(jsonrpc.Error{Code: code, Message: reason.Error()})
	fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"error":%s}`+"\n", id, failure)
}

// Connect makes h its own [mcp.Transport].
func (h *HostConn) Connect(context.Context) (mcp.Connection, error) { return h, nil }

// Read holds back the end of the input until Serve stops, since the SDK cancels
// all calls when it sees that.
func (h *HostConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := h.Connection.Read(ctx)
	if err != nil {
		h.ended <- err
		<-h.stopped
		return nil, mcp.ErrConnectionClosed
	}
	request, ok := message.(*jsonrpc.Request)
	if !ok || !request.IsCall() {
		return message, nil
	}
	_, inUse := h.calls.LoadOrStore(request.ID, request.Params)
	if !inUse {
		h.unanswered.Add(1)
	}
	if slices.Contains(h.Opaque, request.Method) {
		request.Params = json.RawMessage("{}")
	}
	return request, nil
}

// Params returns the params of an unanswered request as the host wrote them. The
// SDK's types round the numbers in _meta, and drop unknown members.
func (h *HostConn) Params(id jsonrpc.ID) rawjson.Object {
	stored, _ := h.calls.Load(id)
	params, _ := stored.(json.RawMessage)
	return rawjson.ParseObject(params)
}

// DropResponse is how the SDK says that the host has cancelled a request. The SDK
// would still answer it, which some hosts report as an error. A batch, though, is
// written only when it has all its answers.
func (h *HostConn) DropResponse(id jsonrpc.ID) {
	if h.sentBatch.Load() {
		return
	}
	_, wanted := h.calls.LoadAndDelete(id)
	if wanted {
		h.unanswered.Done()
	}
}

// Fail makes failure the answer to a request whose handler is about to return. The
// SDK takes some codes for its own, and would replace the message and drop the data.
func (h *HostConn) Fail(id jsonrpc.ID, failure *jsonrpc.Error) { h.failures.Store(id, failure) }

// Write leaves out the answers that DropResponse names, and puts in those of Fail.
func (h *HostConn) Write(ctx context.Context, message jsonrpc.Message) error {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return h.Connection.Write(ctx, message)
	}
	failure, failed := h.failures.LoadAndDelete(response.ID)
	_, wanted := h.calls.LoadAndDelete(response.ID)
	if !wanted {
		return nil
	}
	defer h.unanswered.Done()
	if failed {
		response = &jsonrpc.Response{ID: response.ID, Error: failure.(error)}
	}
	return h.Connection.Write(ctx, response)
}
