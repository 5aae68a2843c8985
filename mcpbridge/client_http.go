package mcpbridge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

const (
	sessionHeader = "Mcp-Session-Id"
	eventStream   = "text/event-stream"
	eventFormat   = "data: %s\n\n"
)

// An httpTransport makes the requests of the SDK's Streamable HTTP client.
//
// The SDK ends the whole session over most responses that it does not expect, but
// only one call over an error of RoundTrip. So it gets every response either as a
// clean stream of events or as an error.
type httpTransport struct {
	client *client
	server Server
}

// useHTTP makes c a client of the server at server.URL.
func (c *client) useHTTP(server Server) {
	c.transport = &mcp.StreamableClientTransport{
		// The real address may hold a token, and the SDK's errors quote this one.
		Endpoint:     "http://relayed.invalid",
		HTTPClient:   &http.Client{Transport: &httpTransport{c, server}},
		MaxEventSize: -1, // copyEvents has the limit.
	}
}

func (t *httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	hasSession := req.Header.Get(sessionHeader) != ""
	if req.Method != http.MethodGet {
		resp, err := t.send(req)
		if err != nil {
			return nil, transportError{err}
		}
		return resp, nil
	}
	// Such a server has nothing to say unasked.
	if !hasSession && !t.client.toolsMayChange.Load() && req.Context().Value(abortKey{}) == nil {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody}, nil
	}
	// In the background: the SDK holds up the handshake until it has the headers,
	// and some servers send none before their first event.
	return eventResponse("", func(sdk io.Writer) { t.get(req, sdk) }), nil
}

// send makes a POST or a DELETE.
func (t *httpTransport) send(req *http.Request) (*http.Response, error) {
	var message []byte
	if req.Body != nil {
		message, _ = io.ReadAll(req.Body) // It is in memory.
	}
	resp, err := t.do(req, withoutRawPrefix(message))
	if err != nil {
		return nil, err
	}
	// The SDK refuses a second session id.
	session := cmp.Or(req.Header.Get(sessionHeader), resp.Header.Get(sessionHeader))
	if isEventStream(resp) {
		return eventResponse(session, func(sdk io.Writer) { t.copyEvents(req.Context(), sdk, resp.Body) }), nil
	}
	defer resp.Body.Close()
	body, err := safefile.ReadAll(resp.Body, "the answer", wire.MaxMessage)
	if err != nil {
		return nil, err
	}
	// Even with a status of failure, the body may be a proper answer.
	messages := t.client.incoming(body)
	if !settles(resp, messages, message) {
		return nil, statusError(resp, body)
	}
	return eventResponse(session, func(sdk io.Writer) { writeMessages(sdk, eventFormat, messages) }), nil
}

// settles reports whether resp, with these messages in its body, is all that the
// message sent needs: its answer if it is a call, and otherwise a status of success.
func settles(resp *http.Response, messages []jsonrpc.Message, sent []byte) bool {
	decoded, _ := jsonrpc.DecodeMessage(sent)
	call, ok := decoded.(*jsonrpc.Request)
	if !ok || !call.IsCall() {
		return succeeded(resp)
	}
	return slices.ContainsFunc(messages, func(message jsonrpc.Message) bool {
		answer, ok := message.(*jsonrpc.Response)
		return ok && answer.ID == call.ID
	})
}

// do sends the SDK's req to the server, with this body and the config's headers.
func (t *httpTransport) do(req *http.Request, body []byte) (*http.Response, error) {
	out, err := http.NewRequestWithContext(req.Context(), req.Method, t.server.URL, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	for name, value := range t.server.Headers {
		out.Header.Set(name, value)
	}
	for name, values := range req.Header {
		if values[0] != "" {
			out.Header[name] = values
		}
	}
	out.Host = out.Header.Get("Host")
	resp, err := (&http.Client{CheckRedirect: sameOrigin}).Do(out)
	if err != nil {
		return nil, withoutURL(err)
	}
	if resp.StatusCode == http.StatusNotFound && req.Header.Get(sessionHeader) != "" {
		resp.Body.Close()
		return nil, errSessionLost
	}
	return resp, nil
}

// eventResponse returns a response for the SDK, whose body is what write writes.
func eventResponse(session string, write func(sdk io.Writer)) *http.Response {
	body := wire.Pipe(func(sdk io.Writer) error {
		write(sdk)
		return nil
	})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}, sessionHeader: {session}}, Body: body}
}

func succeeded(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func isEventStream(resp *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return succeeded(resp) && kind == eventStream
}

// statusError describes a response that holds no answer, with the start of its body.
func statusError(resp *http.Response, body []byte) error {
	quote := ""
	said := strings.TrimSpace(string(body))
	if said != "" {
		quote = ": " + text.Line(text.Head(said, 200))
	}
	if succeeded(resp) {
		return fmt.Errorf("%w (HTTP %s)%s", errNoAnswer, resp.Status, quote)
	}
	return fmt.Errorf("HTTP %s%s", resp.Status, quote)
}

// sameOrigin refuses to take headers, or a call's arguments, anywhere else.
func sameOrigin(req *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	first := via[0]
	switch {
	case req.URL.Scheme != first.URL.Scheme || !strings.EqualFold(req.URL.Host, first.URL.Host):
		return fmt.Errorf("it redirects to %s://%s; put that address in the config if you trust it", req.URL.Scheme, req.URL.Host)
	case req.Method != first.Method:
		return errors.New("it redirects in a way that drops the request; put the final address in the config")
	case len(via) > maxRedirects:
		return errors.New("it redirects too often")
	}
	return nil
}

// withoutURL keeps an address, which may hold a token, out of messages.
func withoutURL(err error) error {
	wrapped, ok := errors.AsType[*url.Error](err)
	if ok {
		return wrapped.Err
	}
	return err
}
