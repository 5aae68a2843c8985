package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/mcp/warnport"
	"agy-wrap/mcpbridge"
)

// relay answers "__relay", which agy starts as a stdio MCP server. It serves
// even when it has no tools to offer, since agy waits for the handshake.
func (a *app) relay() int {
	if slices.Contains(a.args.Rest, mcp.WarningsArg) {
		return a.relayWarnings()
	}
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
		message := "the relay offers no tools: " + err.Error()
		a.warn(message)
		run.Warn(message)
	} else {
		relay.Servers, relay.Dir, relay.Rules, relay.Warn = config.Servers, run.Dir, run.Rules, run.Warn
	}
	if err := relay.Serve(ctx, os.Stdin, a.stdout); err != nil {
		return a.fail(err, exit.Failed)
	}
	return 0
}

// relayWarnings writes the relay's warnings for a wrapper that has become agy.
func (a *app) relayWarnings() int {
	if err := warnport.Inherit(a.env, a.warn); err != nil {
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
