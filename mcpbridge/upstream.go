package mcpbridge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/client"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// firstServerWait is how long the relay waits while no server is ready.
const firstServerWait = 30 * time.Second

// An upstream is one of the servers behind the relay.
type upstream struct {
	Server
	client *client.Client

	// The toolbox's lock guards the rest.
	// names are those of all its tools, and tools are those that its config lets through.
	names []string
	tools []tool
	// listErr is why it has given no list of tools, or nil.
	listErr error
}

var errStarting = errors.New("it is still starting")

func (r Relay) newClient(s Server, onGone func(error)) *client.Client {
	return client.New(client.Config{
		Name: RelayName, Version: r.Version, OnGone: onGone,
		URL: s.URL, Headers: s.Headers, SSE: s.sse,
		Command: launch.Command{Path: s.Command, Args: s.Args, Env: r.Env, Dir: r.Dir}, Env: s.Env, Cwd: s.Cwd, Stderr: r.Log,
	})
}

// startServers starts all the servers at once. They stop when ctx ends, and wait
// returns when they have.
func (s *session) startServers(ctx context.Context) (wait func()) {
	for _, server := range s.Servers {
		c := s.newClient(server, func(err error) {
			s.warnf("MCP server %q has gone, and is connected again at its next use: %v", server.Name, server.withoutSecrets(err))
		})
		s.tools.servers = append(s.tools.servers, &upstream{Server: server, client: c, listErr: errStarting})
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
func (s *session) openWhenReady(ctx context.Context, ready <-chan bool) {
	defer close(s.opened)
	began := time.Now()
	limit := time.NewTimer(max(firstServerWait, s.Patience))
	defer limit.Stop()
	for range s.Servers {
		select {
		case ok := <-ready:
			if ok {
				limit.Reset(s.Patience - time.Since(began))
			}
		case <-limit.C:
			for _, u := range s.tools.starting() {
				s.missingf("MCP server %q has not answered yet; the run begins without its tools", u.Name)
			}
			return
		case <-ctx.Done():
			return
		}
	}
}

// run keeps one server's tools up to date until ctx ends. It sends to ready
// once, with whether the server started.
func (s *session) run(ctx context.Context, u *upstream, ready chan<- bool) {
	defer u.client.Close()
	err := s.refresh(ctx, u)
	if err != nil && ctx.Err() == nil {
		s.tools.fail(u, u.withoutSecrets(err))
		s.missingf("MCP server %q is left out: %v", u.Name, u.withoutSecrets(err))
	}
	ready <- err == nil
	// Someone else starts an HTTP server, and may be slow about it.
	for pause := time.Second; u.URL != "" && client.IsTransient(err) && pause < time.Minute; pause *= 2 {
		if !wire.Sleep(ctx, pause) {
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
		case <-u.client.Changed():
			err := s.refresh(ctx, u)
			if err != nil && ctx.Err() == nil {
				s.warnf("MCP server %q keeps its old list of tools: %v", u.Name, u.withoutSecrets(err))
			}
		}
	}
}

// refresh fetches u's tools, and tells agy if that changes a list it has seen.
func (s *session) refresh(ctx context.Context, u *upstream) error {
	limited, cancel := wire.WithLimit(ctx, client.StartLimit)
	defer cancel()
	all, err := u.client.List(limited, client.Tools)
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

// withoutSecrets returns err as one short line. A server may have quoted its
// headers, its environment or its address in it, so their words are taken out.
func (s Server) withoutSecrets(err error) error {
	const shortestSecret, longestLine = 6, 500
	values := slices.AppendSeq(slices.Collect(maps.Values(s.Headers)), maps.Values(s.Env))
	u, badURL := url.Parse(s.URL)
	if badURL == nil {
		password, _ := u.User.Password()
		values = append(values, u.User.Username(), password, u.Path, u.EscapedPath(), u.RawQuery)
		values = slices.Concat(values, slices.Concat(slices.Collect(maps.Values(u.Query()))...))
	}
	words := strings.FieldsFunc(strings.Join(values, " "), func(r rune) bool { return strings.ContainsRune(" /&=;", r) })
	// The longest first, since one may be a part of another.
	slices.SortFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	message := err.Error()
	for _, word := range words {
		if len(word) >= shortestSecret {
			message = strings.ReplaceAll(message, word, "***")
		}
	}
	return errors.New(text.Line(text.Head(message, longestLine)))
}
