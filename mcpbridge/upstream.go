package mcpbridge

import (
	"context"
	"errors"
	"slices"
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
	// names are those of all its tools, and offered the tools that its config lets through.
	names   []string
	offered []rawjson.Object
	// trouble is why it has given no list of tools, or nil.
	trouble error
}

var errStarting = errors.New("it is still starting")

// startServers starts all the servers at once. They stop when ctx ends, and wait
// returns when they have.
func (s *relaying) startServers(ctx context.Context) (wait func()) {
	for _, server := range s.Servers {
		c := s.newClient(server, func(err error) {
			s.warnf("MCP server %q has gone, and is connected again at its next use: %v", server.Name, server.withoutSecrets(err))
		})
		s.tools.servers = append(s.tools.servers, &upstream{Server: server, client: c, trouble: errStarting})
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
			for _, u := range s.tools.starting() {
				s.warnf("MCP server %q has not answered yet; the run begins without its tools", u.Name)
			}
			return
		case <-ctx.Done():
			return
		}
	}
}

// run keeps one server's tools up to date until ctx ends. It sends to ready
// once, with whether the server started.
func (s *relaying) run(ctx context.Context, u *upstream, ready chan<- bool) {
	defer u.client.close()
	err := s.refresh(ctx, u)
	if err != nil && ctx.Err() == nil {
		s.tools.fail(u, u.withoutSecrets(err))
		s.warnf("MCP server %q is left out: %v", u.Name, u.withoutSecrets(err))
	}
	ready <- err == nil
	// Someone else starts an HTTP server, and may be slow about it.
	for pause := time.Second; u.URL != "" && mayPass(err) && pause < time.Minute; pause *= 2 {
		if !sleep(ctx, pause) {
			return
		}
		err = s.refresh(ctx, u)
	}
	if err != nil {
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-u.client.changed:
			err := s.refresh(ctx, u)
			if err != nil && ctx.Err() == nil {
				s.warnf("MCP server %q keeps its old list of tools: %v", u.Name, u.withoutSecrets(err))
			}
		}
	}
}

// refresh fetches u's tools, and tells agy if that changes a list it has seen.
func (s *relaying) refresh(ctx context.Context, u *upstream) error {
	limited, cancel := withLimit(ctx, startLimit)
	defer cancel()
	all, err := u.client.listTools(limited)
	if err != nil {
		return err
	}
	changed := s.tools.update(u, all)
	if changed && s.listed.Load() {
		// The SDK announces changes only of the tools that are registered with it.
		s.notify(ctx, "notifications/tools/list_changed", nil)
	}
	return nil
}

// offered returns those of a server's tools that s lets through, as agy is to see them.
func (s Server) offered(all []rawjson.Object) (tools []rawjson.Object) {
	for _, definition := range all {
		name := definition.Text("name")
		if !s.Offers(name) {
			continue
		}
		definition = definition.With("inputSchema", objectRoot(definition.Get("inputSchema")))
		if slices.Contains(s.Eager, name) {
			definition = definition.With("_meta", definition.Object("_meta").With("antigravity/alwaysLoad", true))
		}
		tools = append(tools, definition)
	}
	return tools
}
