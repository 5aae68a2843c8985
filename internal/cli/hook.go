package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/policy"
	"agy-wrap/mcpbridge"
)

// policyHook answers what agy starts in a restricted run: "__hook gate POLICY"
// before each tool, and "__hook relay SERVER TOOLS..." as a private agent's
// MCP server. "__hook live" is the approval command of the live check.
func (a *app) policyHook(argv []string) int {
	if slices.Equal(argv, []string{"live"}) {
		if policy.LiveApproves(os.Stdin) {
			return 0
		}
		return 1
	}
	ctx, stop := signal.NotifyContext(context.Background(), relayStopSignals()...)
	defer stop()
	if len(argv) > 2 && argv[0] == "relay" {
		if err := a.capRelay(ctx, argv[1], argv[2:]); err != nil {
			return a.fail(err, exit.Failed)
		}
		return 0
	}
	// To some releases of agy, a hook that prints nothing has said yes.
	if err := json.NewEncoder(a.stdout).Encode(decide(ctx, argv)); err != nil {
		return a.fail(err, exit.Failed)
	}
	return 0
}

func decide(ctx context.Context, argv []string) policy.Decision {
	if len(argv) != 2 || argv[0] != "gate" {
		return policy.Deny(errors.New("there is no such hook"))
	}
	gate, err := policy.ParseGate(argv[1])
	if err != nil {
		return policy.Deny(err)
	}
	return gate.Decide(ctx, os.Stdin)
}

// capRelay offers just these tools of one of the run's servers.
func (a *app) capRelay(ctx context.Context, name string, tools []string) error {
	// A write to an agy that is gone must not kill the relay before its server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	run, err := relayenv.Decode(a.env.Get(policy.CapRelayVariable))
	if err != nil {
		return err
	}
	env := a.env.Without(policy.CapRelayVariable, relayenv.Variable)
	config, err := mcpbridge.Load(slices.Concat(run.Variables, env), run.Configs...)
	if err != nil {
		return err
	}
	server, ok := config.Server(name)
	if !ok {
		return fmt.Errorf("%s leads to no MCP server %q", policy.CapRelayVariable, name)
	}
	server.IncludeTools, server.Eager = tools, nil // The gate knows no tool by its eager name.
	relay := mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Env: env, Dir: run.Dir, Log: a.stderr, Warn: run.Warn, Version: wrapperVersion()}
	return relay.Serve(ctx, os.Stdin, a.stdout)
}
