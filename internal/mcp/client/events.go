package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
)

// copyStream copies to sdk the stream that req asks for: the rest of a request's answer,
// or the one on which the server speaks unasked. The SDK asks again after it ends.
//
// The SDK gives up the whole session after five streams without a new event id. So
// each begins with an id of ours: the server's last, a NUL, and the number of tries.
func (t *httpTransport) copyStream(req *http.Request, sdk io.Writer) {
	const (
		lastEventHeader = "Last-Event-ID"
		maxResumes      = 3
		longestPause    = 30 * time.Second
	)
	ctx := req.Context()
	c := t.client
	x := exchangeOf(ctx)
	resuming := x != nil
	position := req.Header.Get(lastEventHeader)
	lastID, digits, _ := strings.Cut(position, "\x00")
	tries, _ := strconv.Atoi(digits)
	tries++
	req = req.Clone(ctx)
	req.Header.Del(lastEventHeader)
	if lastID != "" {
		req.Header.Set(lastEventHeader, lastID)
	}
	resp, err := t.do(req, nil)
	if err == nil && !isEventStream(resp) {
		resp.Body.Close()
		err = badStatus(resp, nil)
	}
	lost := errors.Is(err, errSessionLost)
	refused := err != nil && resp != nil && resp.StatusCode < http.StatusInternalServerError
	pause := min(time.Duration(tries)*time.Second, longestPause)
	switch {
	case resuming && err != nil && (lost || tries >= maxResumes):
		// Not wrapped: the call may have run, so it must not be sent again.
		x.abort(fmt.Errorf("%w: %s", errNoAnswer, err.Error()))
	case resuming:
		pause = time.Second
	case position == "" && (refused || lost):
		<-ctx.Done() // It has no such stream. 405 says so properly; many say 404 or 400.
	case lost:
		c.noteChange() // Listing the tools starts a new session.
		<-ctx.Done()
	case refused:
		lastID = "" // It may no longer have the events to replay.
	case err == nil && lastID == "" && c.toolsMayChange():
		c.noteChange() // One may have gone unheard, and will not be replayed.
	}
	fmt.Fprintf(sdk, "id: %s\x00%d\nretry: %d\n\n", lastID, tries, pause.Milliseconds())
	if err == nil {
		t.copyEvents(ctx, sdk, resp.Body)
	}
}

// copyEvents passes a server's stream through [link.incoming], and closes it.
// An event that is too large ends the request of ctx, if there is one.
func (t *httpTransport) copyEvents(ctx context.Context, sdk io.Writer, body io.ReadCloser) {
	defer body.Close()
	err := readEvents(body, func(event mcp.Event) {
		if isMessage(event) {
			writeEvents(sdk, t.incoming(event.Data))
		}
		fmt.Fprintf(sdk, "id: %s\nretry: %s\n\n", event.ID, event.Retry)
	})
	x := exchangeOf(ctx)
	if x != nil && errors.Is(err, wire.ErrTooLarge) {
		x.abort(err)
	}
}

func writeEvents(sdk io.Writer, messages []jsonrpc.Message) {
	for _, message := range messages {
		data, err := jsonrpc.EncodeMessage(message)
		if err == nil {
			fmt.Fprintf(sdk, "data: %s\n\n", data)
		}
	}
}

func isMessage(event mcp.Event) bool { return event.Name == "" || event.Name == "message" }

// readEvents calls handle with each server-sent event in body. The SDK does not export its parser.
func readEvents(body io.Reader, handle func(mcp.Event)) error {
	var event mcp.Event
	return wire.ReadLines(body, wire.MaxMessage, func(lines []byte) error {
		// A lone CR ends a line too.
		for line := range bytes.SplitSeq(bytes.TrimPrefix(lines, []byte("\ufeff")), []byte("\r")) {
			if len(line) > 0 {
				addField(&event, line)
				continue
			}
			handle(event)
			event = mcp.Event{}
		}
		if len(event.Data) > wire.MaxMessage {
			return wire.TooLarge(wire.MaxMessage)
		}
		return nil
	})
}

func addField(event *mcp.Event, line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		event.Data = append(append(event.Data, value...), '\n')
	case "event":
		event.Name = string(value)
	case "id":
		event.ID = string(value)
	case "retry":
		event.Retry = string(value)
	}
}
