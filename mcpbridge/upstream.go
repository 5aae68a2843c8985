package mcpbridge

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agy-wrap/internal/rawjson"
)

const (
	// startLimit is what agy itself allows a server for connecting.
	startLimit = 5 * time.Minute
	// aloneLimit is how long the relay waits while no server is ready.
	aloneLimit = 30 * time.Second
)

// An upstream is one of the servers behind the relay.
type upstream struct {
	Server
	client *client

	// The toolbox's lock guards the rest.
	instructions string
	offered      []rawjson.Object
	trouble      error
}

// startServers starts all the servers at once. They stop when ctx ends, and wait
// returns when they have.
func (s *relaying) startServers(ctx context.Context) (wait func()) {
	for _, server := range s.Servers {
		s.tools.servers = append(s.tools.servers, &upstream{Server: server, trouble: errors.New("it is still starting")})
	}
	ready := make(chan bool, len(s.Servers))
	var running sync.WaitGroup
	for _, u := range s.tools.servers {
		running.Go(func() { s.run(ctx, u, ready) })
	}
	go s.openWhenReady(ctx, ready)
	return running.Wait
}

// openWhenReady waits for the servers, but does not let a silent one hold up
// the others for long.
func (s *relaying) openWhenReady(ctx context.Context, ready <-chan bool) {
	defer close(s.open)
	defer s.tools.publish()
	began := time.Now()
	limit := time.NewTimer(max(aloneLimit, s.Patience))
	defer limit.Stop()
	for range s.Servers {
		select {
		case ok := <-ready:
			if ok {
				limit.Reset(s.Patience - time.Since(began))
			}
		case <-limit.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// run keeps one server's tools up to date until ctx ends. It sends to ready
// once, with whether the server started.
func (s *relaying) run(ctx context.Context, u *upstream, ready chan<- bool) {
	c, err := s.dial(u.Server)
	if err == nil {
		defer c.close()
		u.client = c
		err = s.start(ctx, u)
	}
	if err != nil {
		s.tools.fail(u, err)
		if ctx.Err() == nil {
			s.logf("MCP server %q is left out: %v", u.Name, err)
		}
		ready <- false
		return
	}
	ready <- true
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
			err := s.refresh(ctx, u)
			if err != nil && ctx.Err() == nil {
				s.logf("MCP server %q keeps its old list of tools: %v", u.Name, err)
			}
		}
	}
}

// dial returns a client for server, and starts the server if it is a command.
func (s *relaying) dial(server Server) (*client, error) {
	c := newClient(s.Version)
	if server.URL != "" {
		c.useHTTP(server)
		return c, nil
	}
	command, err := stdioCommand(server, s.Env, s.Dir)
	if err != nil {
		return nil, err
	}
	return c, c.useStdio(command, s.Log)
}

// start performs the handshake with u and fetches its first list of tools.
func (s *relaying) start(ctx context.Context, u *upstream) error {
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("no answer within %v", startLimit))
	defer cancel()
	session, err := u.client.connect(ctx)
	if err != nil {
		return err
	}
	s.tools.setInstructions(u, session.InitializeResult().Instructions)
	return s.refresh(ctx, u)
}

// refresh fetches u's tools, and tells agy if that changes a list it has seen.
func (s *relaying) refresh(ctx context.Context, u *upstream) error {
	all, err := u.client.listTools(ctx)
	if err != nil {
		return err
	}
	var offered []rawjson.Object
	for _, definition := range all {
		if u.Offers(definition.Text("name")) {
			offered = append(offered, definition.With("inputSchema", objectRoot(definition.Get("inputSchema"))))
		}
	}
	changed := s.tools.update(u, offered)
	if changed && s.listed.Load() {
		// The SDK announces changes only of the tools that are registered with it.
		s.notify(ctx, "notifications/tools/list_changed", nil)
	}
	return nil
}
