package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/mcpbridge"
)

// relay answers "__relay", which agy starts as a stdio MCP server. It serves
// even when it has no tools to offer, since agy waits for the handshake.
func (a *app) relay() int {
	ctx, stop := signal.NotifyContext(context.Background(), relayStopSignals()...)
	defer stop()
	// A write to an agy that is gone must not kill the relay before its servers.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// The variable can hold tokens, which are not for the stdio servers.
	relay := mcpbridge.Relay{Env: a.env.Without(relayenv.Variable), Log: a.stderr, Version: wrapperVersion()}
	run, err := relayenv.Decode(a.env.Get(relayenv.Variable))
	if run.Lent != "" {
		inside, _ := run.Loan().Encode() // It is a part of what was just decoded.
		relay.Env = append(relay.Env, relayenv.Variable+"="+inside)
	}
	var config *mcpbridge.Config
	if err == nil {
		config, err = mcpbridge.Load(slices.Concat(run.Variables, relay.Env), run.Configs...)
	}
	if err != nil {
		a.warnf("the relay offers no tools: %v", err)
	} else {
		relay.Servers, relay.Dir, relay.Rules = config.Servers, run.Dir, run.Rules
	}
	if err := relay.Serve(ctx, os.Stdin, a.stdout); err != nil {
		return a.fail(err, exit.Failed)
	}
	return 0
}

// relayStopSignals lists the signals on which the relay stops its servers and
// ends. One that agy was told to ignore, as under nohup, must not end it.
func relayStopSignals() []os.Signal {
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signals
}
