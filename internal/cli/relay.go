package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/text"
	"agy-wrap/mcpbridge"
)

// relay answers "__relay", which agy starts as a stdio MCP server. It serves
// even when it has no tools to offer, since agy waits for the handshake.
// With onlyCheck it runs [mcp.Check] instead, and gives any error on stdout.
func relay(out console, env environ.Env, onlyCheck bool) error {
	ctx, stop := untilSignal()
	defer stop()
	// A write to an agy that is gone must not kill the relay before its servers.
	launch.SurviveBrokenPipe()
	if onlyCheck {
		if err := mcp.Check(ctx, os.Stdin, env); err != nil {
			fmt.Fprint(out.stdout, text.Line(err.Error()))
			return errReported
		}
		return nil
	}
	var relay mcpbridge.Relay
	run, err := relayenv.Decode(env.Get(relayenv.Variable))
	if err == nil {
		relay, err = mcp.NewRelay(run, env)
	}
	if err != nil {
		message := "the relay offers no tools: " + text.Line(err.Error())
		out.warn(message)
		run.Missing(message)
	}
	relay.Log, relay.Version = out.stderr, wrapperVersion()
	return relay.Serve(ctx, os.Stdin, out.stdout)
}

// capRelay offers just these tools of one of the run's servers.
func capRelay(ctx context.Context, out console, env environ.Env, name string, tools []string) error {
	// A write to an agy that is gone must not kill the relay before its server.
	launch.SurviveBrokenPipe()
	run, err := relayenv.Decode(env.Get(relayenv.CapVariable))
	if err != nil {
		return err
	}
	relay, err := mcp.NewRelay(run, env)
	if err != nil {
		return err
	}
	server, ok := (&mcpbridge.Config{Servers: relay.Servers}).Server(name)
	if !ok {
		return fmt.Errorf("%s leads to no MCP server %q", relayenv.CapVariable, name)
	}
	server.IncludeTools, server.Eager = tools, nil // The gate knows no tool by its eager name.
	// The cap has taken the rules into account.
	relay.Servers, relay.Rules, relay.Log, relay.Version = []mcpbridge.Server{server}, nil, out.stderr, wrapperVersion()
	return relay.Serve(ctx, os.Stdin, out.stdout)
}

// untilSignal returns a context that ends at SIGTERM, SIGINT or SIGHUP, but not at one
// that the parent was told to ignore, as under nohup.
func untilSignal() (context.Context, context.CancelFunc) {
	signals := []os.Signal{syscall.SIGTERM}
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if !signal.Ignored(s) {
			signals = append(signals, s)
		}
	}
	return signal.NotifyContext(context.Background(), signals...)
}
