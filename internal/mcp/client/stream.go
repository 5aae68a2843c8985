package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A stream is the SDK's connection to a server that says everything in one stream:
// a process, or one that speaks legacy SSE.
type stream struct {
	link *link
	// write gives the server one message, and hangUp ends its input.
	write  func(ctx context.Context, message []byte) error
	hangUp func()

	messages chan jsonrpc.Message
	// over closes when err is set.
	over    chan struct{}
	err     error
	setOver sync.Once
}

func (l *link) newStream() *stream {
	return &stream{link: l, messages: make(chan jsonrpc.Message), over: make(chan struct{})}
}

// deliver passes a line or an event of the server's to the SDK.
func (s *stream) deliver(data []byte) {
	for _, message := range s.link.incoming(data) {
		select {
		case s.messages <- message:
		case <-s.over:
		}
	}
}

// end fails the requests that are left with err, unless the stream was closed before.
func (s *stream) end(err error) {
	s.setOver.Do(func() {
		c := s.link.client
		c.noteLauncher(err)
		if s.link.used.Load() {
			c.config.OnGone(err)
		}
		s.err = ownError{err}
		close(s.over)
	})
}

func (s *stream) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (s *stream) SessionID() string { return "" }

func (s *stream) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-s.messages:
		return message, nil
	case <-s.over:
		return nil, s.err
	}
}

func (s *stream) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := s.link.outgoing(ctx, message)
	if err == nil {
		err = s.write(ctx, data)
	}
	if err == nil {
		return nil
	}
	x := exchangeOf(ctx)
	switch {
	case x != nil:
		x.abort(err) // The SDK would end the other requests too.
		return nil
	case isUnsent(err):
		// The SDK may fail other requests with this error, and those were sent.
		gone, _ := errors.AsType[goneError](err)
		return ownError{goneError{err, gone.status}}
	}
	return ownError{err}
}

func (s *stream) Close() error {
	s.setOver.Do(func() {
		s.err = io.EOF
		close(s.over)
	})
	s.hangUp()
	return nil
}

// openSSE opens the server's stream, in which an event says where to post messages.
func (l *link) openSSE(ctx context.Context) (*stream, error) {
	const endpointLimit = 10 * time.Second
	s := l.newStream()
	listening, hangUp := context.WithCancel(context.Background())
	s.hangUp = hangUp
	endpoints := make(chan string, 1)
	go func() { s.end(s.readSSE(listening, endpoints)) }()
	var err error
	select {
	case endpoint := <-endpoints:
		err = s.postTo(endpoint)
	case <-s.over:
		err = ownErrorIn(s.err)
	case <-time.After(endpointLimit):
		err = refusal{fmt.Errorf("its stream names no endpoint within %v", endpointLimit)}
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		s.Close()
	}
	return s, err
}

// readSSE returns why the stream has ended.
func (s *stream) readSSE(ctx context.Context, endpoints chan<- string) error {
	server := s.link.client.config
	resp, err := server.fetch(ctx, http.MethodGet, server.URL, http.Header{"Accept": {eventStream}}, nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if !isEventStream(resp) {
		return badStatus(resp, nil)
	}
	err = readEvents(resp.Body, func(event mcp.Event) {
		switch {
		case isMessage(event):
			s.deliver(event.Data)
		case event.Name == "endpoint" && endpoints != nil:
			endpoints <- strings.TrimSpace(string(event.Data))
			endpoints = nil
		}
	})
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return goneError{error: errors.New("it closed its stream")}
}

// postTo makes s write to endpoint, which may be relative to the server's address.
func (s *stream) postTo(endpoint string) error {
	server := s.link.client.config
	base, _ := url.Parse(server.URL) // It has just been fetched.
	address, err := base.Parse(endpoint)
	if err != nil || !sameOrigin(address, base) {
		return errors.New("it wants its messages at another scheme, host or port; put that in the config if you trust it")
	}
	s.write = func(ctx context.Context, message []byte) error {
		resp, err := server.fetch(ctx, http.MethodPost, address.String(), http.Header{"Content-Type": {"application/json"}}, message)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		switch {
		case succeeded(resp):
			return nil
		case resp.StatusCode == http.StatusNotFound:
			return errSessionLost
		}
		return badStatus(resp, nil)
	}
	return nil
}
