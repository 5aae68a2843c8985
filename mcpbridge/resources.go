package mcpbridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/client"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

// resourceLinks remembers which server's tool gave each resource_link last.
type resourceLinks struct {
	mu   sync.Mutex
	from map[string]*upstream
}

// note records the links in a result of u's.
func (l *resourceLinks) note(u *upstream, result json.RawMessage) {
	const maxLinks = 100_000
	if !bytes.Contains(result, []byte("resource_link")) || rawjson.CheckItems(result) != nil {
		return
	}
	var linked struct{ Content []struct{ Type, URI string } }
	_ = json.Unmarshal(result, &linked) // What has another shape is no link.
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.from == nil || len(l.from) > maxLinks {
		l.from = make(map[string]*upstream)
	}
	for _, content := range linked.Content {
		if content.Type == "resource_link" {
			l.from[content.URI] = u
		}
	}
}

func (l *resourceLinks) source(uri string) *upstream {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.from[uri]
}

// resourceServers returns the servers whose resources can be used now.
func (s *session) resourceServers() ([]*upstream, error) {
	rules, err := s.rules()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.tools.unrestricted(rules), func(u *upstream) bool { return !u.client.Info().HasResources }), nil
}

// listResources joins the servers' lists of this kind.
func (s *session) listResources(ctx context.Context, kind client.Listing) mcp.Result {
	servers, _ := s.resourceServers() // There are none while the rules cannot be read.
	var entries []json.RawMessage
	seen := make(map[string]bool)
	for _, entry := range slices.Concat(s.fetchLists(ctx, servers, kind)...) {
		key := entry.Text(kind.Key)
		if !seen[key] {
			seen[key] = true
			entries = append(entries, entry.JSON())
		}
	}
	return listResult(kind, entries)
}

// fetchLists returns a list for each of the servers, which is empty if it fails.
func (s *session) fetchLists(parent context.Context, servers []*upstream, kind client.Listing) [][]rawjson.Object {
	ctx, cancel := wire.WithLimit(parent, 30*time.Second)
	defer cancel()
	lists := make([][]rawjson.Object, len(servers))
	var fetching sync.WaitGroup
	for i, u := range servers {
		fetching.Go(func() {
			var err error
			lists[i], err = u.client.List(ctx, kind)
			answer := client.ErrorAnswer(err)
			hasNone := answer != nil && answer.Code == jsonrpc.CodeMethodNotFound
			if err != nil && !hasNone && parent.Err() == nil {
				s.warnf("MCP server %q does not list its %s: %v", u.Name, kind.Member, u.withoutSecrets(err))
			}
		})
	}
	fetching.Wait()
	return lists
}

// read answers resources/read.
func (s *session) read(ctx context.Context, params rawjson.Object) (mcp.Result, error) {
	u, err := s.owner(ctx, params.Text("uri"))
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	result, err := s.forward(ctx, u, wire.MethodRead, params)
	switch {
	case client.ErrorAnswer(err) != nil:
		return nil, err
	case err != nil:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: fmt.Sprintf("MCP server %q: %v", u.Name, err)}
	}
	return &rawResult{RawMessage: result}, nil
}

// owner returns the server to ask for uri. No other gets to see it.
func (s *session) owner(ctx context.Context, uri string) (*upstream, error) {
	const withheld = "a server's resources are withheld while a tool list or a permission rule restricts its tools"
	servers, err := s.resourceServers()
	if err != nil {
		return nil, err
	}
	linker := s.links.source(uri)
	switch {
	case slices.Contains(servers, linker):
		return linker, nil
	case linker != nil && linker.client.Info().HasResources:
		return nil, fmt.Errorf("%.200q belongs to the MCP server %q, and %s", uri, linker.Name, withheld)
	case len(servers) == 1 && len(s.Servers) == 1:
		return servers[0], nil
	}
	for _, kind := range []client.Listing{client.Resources, client.Templates} {
		u := bestFit(servers, s.fetchLists(ctx, servers, kind), kind, uri)
		if u != nil {
			return u, nil
		}
	}
	return nil, fmt.Errorf("no MCP server of this run offers the resource %.200q; %s", uri, withheld)
}

// bestFit returns the server whose list has uri itself, or else the template that
// shares the longest beginning with it. It returns nil if there is neither.
func bestFit(servers []*upstream, lists [][]rawjson.Object, kind client.Listing, uri string) (best *upstream) {
	longest := 0
	for i, list := range lists {
		for _, entry := range list {
			key := entry.Text(kind.Key)
			fixed, _, _ := strings.Cut(key, "{")
			if key == uri {
				return servers[i]
			}
			if kind == client.Templates && len(fixed) > longest && strings.HasPrefix(uri, fixed) {
				best, longest = servers[i], len(fixed)
			}
		}
	}
	return best
}
