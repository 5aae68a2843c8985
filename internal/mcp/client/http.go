package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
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
)

// An httpTransport makes the requests of the SDK's Streamable HTTP client.
//
// The SDK ends the whole session over most responses that it does not expect, but
// only one call over an error of RoundTrip. So it gets every response either as a
// clean stream of events or as an error.
type httpTransport struct{ *link }

func (l *link) streamableHTTP() mcp.Transport {
	return &mcp.StreamableClientTransport{
		// The real address may hold a token, and the SDK's errors quote this one.
		Endpoint:     "http://relayed.invalid",
		HTTPClient:   &http.Client{Transport: &httpTransport{l}},
		MaxEventSize: -1, // copyEvents has the limit.
	}
}

func (t *httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	hasSession := req.Header.Get(sessionHeader) != ""
	if req.Method != http.MethodGet {
		resp, err := t.post(req)
		if err != nil {
			return nil, ownError{err}
		}
		return resp, nil
	}
	// A server without a session or changing tools sends no notifications.
	if !hasSession && !t.client.toolsMayChange() && exchangeOf(req.Context()) == nil {
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody}, nil
	}
	// In the background: the SDK holds up the handshake until it has the headers,
	// and some servers send none before their first event.
	return eventResponse("", func(sdk io.Writer) { t.copyStream(req, sdk) }), nil
}

// post makes a POST or a DELETE.
func (t *httpTransport) post(req *http.Request) (*http.Response, error) {
	var message jsonrpc.Message
	var data []byte
	if req.Body != nil {
		// It is in memory, and the SDK has just encoded it.
		data, _ = io.ReadAll(req.Body)
		message, _ = jsonrpc.DecodeMessage(data)
	}
	if message != nil {
		data, _ = t.outgoing(req.Context(), message)
	}
	resp, err := t.do(req, data)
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
	messages := t.incoming(body)
	call, _ := message.(*jsonrpc.Request)
	if isComplete(resp, messages, call) {
		return eventResponse(session, func(sdk io.Writer) { writeEvents(sdk, messages) }), nil
	}
	if call == nil || call.Method != wire.MethodCall {
		body = nil // The error goes to the run's stderr, and a body may repeat a token.
	}
	return nil, badStatus(resp, body)
}

// isComplete reports whether resp, with these messages in its body, is all that was
// needed: the answer to call, or for anything but a call a status of success.
func isComplete(resp *http.Response, messages []jsonrpc.Message, call *jsonrpc.Request) bool {
	if call == nil || !call.IsCall() {
		return succeeded(resp)
	}
	return slices.ContainsFunc(messages, func(message jsonrpc.Message) bool {
		answer, ok := message.(*jsonrpc.Response)
		return ok && answer.ID == call.ID
	})
}

// do sends the SDK's req to the server, with this body.
func (t *httpTransport) do(req *http.Request, body []byte) (*http.Response, error) {
	server := t.client.config
	header := req.Header.Clone()
	x := exchangeOf(req.Context())
	if x != nil {
		maps.Copy(header, x.headers)
	}
	resp, err := server.fetch(req.Context(), req.Method, server.URL, header, body)
	if err == nil && resp.StatusCode == http.StatusNotFound && req.Header.Get(sessionHeader) != "" {
		resp.Body.Close()
		return nil, errSessionLost
	}
	return resp, err
}

// fetch makes a request with the headers of c and then those of header.
func (c Config) fetch(ctx context.Context, method, address string, header http.Header, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	for name, value := range c.Headers {
		req.Header.Set(name, value)
	}
	maps.Copy(req.Header, header)
	req.Host = req.Header.Get("Host")
	resp, err := (&http.Client{CheckRedirect: checkRedirect}).Do(req)
	if err != nil {
		return nil, withoutURL(err)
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

// badStatus describes a response that holds no answer, with the start of its body.
func badStatus(resp *http.Response, body []byte) error {
	quote := ""
	said := strings.TrimSpace(string(body))
	if said != "" {
		quote = ": " + text.Line(text.Head(said, 200))
	}
	if succeeded(resp) {
		return statusError{fmt.Errorf("%w (HTTP %s)%s", errNoAnswer, resp.Status, quote), resp.StatusCode}
	}
	return statusError{fmt.Errorf("HTTP %s%s", resp.Status, quote), resp.StatusCode}
}

// checkRedirect refuses to take headers, or a call's arguments, anywhere else.
func checkRedirect(req *http.Request, via []*http.Request) error {
	const maxRedirects = 5
	first := via[0]
	switch {
	case !sameOrigin(req.URL, first.URL):
		return fmt.Errorf("it redirects to %s://%s; put that address in the config if you trust it", req.URL.Scheme, req.URL.Host)
	case req.Method != first.Method:
		return errors.New("it redirects in a way that drops the request; put the final address in the config")
	case len(via) > maxRedirects:
		return errors.New("it redirects too often")
	}
	return nil
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }
