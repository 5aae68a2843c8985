package main

import (
	"context"
	"errors"
	"net/http"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/test/testkit/mcptest"
)

// relay times a tool call to an HTTP server on loopback, direct and relayed.
func (b *bench) relay() error {
	server, err := mcptest.Start("host", "token")
	if err != nil {
		return err
	}
	defer server.Close()
	run, err := relayenv.Run{Configs: []string{server.Settings()}}.Encode()
	if err != nil {
		return err
	}
	relay := exec.Command(b.home.Wrapper, "__relay")
	relay.Env = b.home.Env.With(relayenv.Variable, run)

	ctx := context.Background()
	var calls []func() error
	for _, transport := range []mcp.Transport{
		&mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: &http.Client{Transport: bearer(server.Token)}},
		&mcp.CommandTransport{Command: relay},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, transport, nil)
		if err != nil {
			return err
		}
		defer session.Close() //nolint:gocritic // Both are used until the end.
		calls = append(calls, func() error {
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "whoami"})
			if err == nil && result.IsError {
				err = errors.New("the tool failed")
			}
			return err
		})
	}
	direct, relayed, err := medians(b.rounds(3000), calls[0], calls[1])
	if err == nil {
		b.Note("relayed tool call", Milliseconds(relayed), "direct "+Milliseconds(direct), Milliseconds(relayed-direct)+" added")
	}
	return err
}

type bearer string

func (token bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(req)
}
