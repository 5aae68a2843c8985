package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/mcp/wire"
	"agy-wrap/mcpbridge"
)

// CheckArg follows [mcpbridge.RelayArg] for the process that must call [Check].
const CheckArg = "check"

// StartLimit is how long a required server has to list its tools. A package runner
// may have to download it first.
const StartLimit = 2 * time.Minute

// A checkOrder is what the checking process reads from its stdin.
type checkOrder struct {
	// Run is a [relayenv.Run.Query].
	Run     string
	Servers []string
	// Direct says that agy connects itself, and may manage what the relay cannot.
	Direct bool
}

// checkServers keeps agy from starting unless each server starts and lists its tools.
// agy would drop such a server in silence, and answer without it. A child does the
// work, since the servers must be confined as agy is.
func checkServers(req Request, host Offer, servers []mcpbridge.Server, direct bool) effect.Effect {
	check := effect.New("connect to "+names(servers)+" before agy starts", "the run fails without its MCP servers", func(ctx context.Context, run *effect.Run) error {
		relay := Inherited(run.Env).Relay
		relay.Configs, relay.Variables, relay.Dir = host.Sources, host.Values(req.CallerEnv), req.Dir
		if direct {
			relay.Dir = req.AgyDir
		} else {
			relay.Settings = req.Home.Settings()
		}
		in, _ := json.Marshal(checkOrder{Run: relay.Query(), Servers: Names(servers), Direct: direct}) // Strings always can be.
		var failures strings.Builder
		child, err := launch.Start(
			launch.Command{Path: req.Self, Args: []string{mcpbridge.RelayArg, CheckArg}, Env: run.Env, Sandbox: req.Sandbox},
			launch.Streams{In: strings.NewReader(string(in)), Out: &failures},
		)
		if err != nil {
			return exit.Failed.Errorf("cannot try the MCP servers: %w", err)
		}
		defer context.AfterFunc(ctx, func() { child.Stop(5 * time.Second) })()
		select {
		case <-child.Done():
		case <-time.After(10 * time.Second):
			run.Warn("waiting for the MCP servers to start")
		}
		status := child.Wait()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case failures.Len() > 0:
			return req.unmet(errors.New(failures.String()))
		case !status.OK():
			return exit.Failed.Errorf("cannot try the MCP servers: %v", status)
		}
		return nil
	})
	return effect.Waiting("to connect to "+names(servers), check)
}

// Check tries the servers that a run orders on in, and returns why any cannot be used.
func Check(ctx context.Context, in io.Reader, env environ.Env) error {
	var order checkOrder
	if err := json.NewDecoder(io.LimitReader(in, wire.MaxMessage)).Decode(&order); err != nil {
		return err
	}
	run, err := relayenv.Decode(order.Run)
	if err != nil {
		return err
	}
	relay, err := NewRelay(run, env)
	if err == nil && !order.Direct {
		_, err = run.Rules()
	}
	if err != nil {
		return err
	}
	ctx, cancel := wire.WithLimit(ctx, StartLimit)
	defer cancel()
	failures := make([]string, len(relay.Servers))
	var checking sync.WaitGroup
	for i, server := range relay.Servers {
		if !slices.Contains(order.Servers, server.Name) {
			continue
		}
		checking.Go(func() {
			if err := checkServer(ctx, relay, server, order.Direct); err != nil {
				failures[i] = fmt.Sprintf("MCP server %q cannot start: %v", server.Name, err)
			}
		})
	}
	checking.Wait()
	failures = slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "; "))
	}
	return nil
}

func checkServer(ctx context.Context, relay mcpbridge.Relay, server mcpbridge.Server, direct bool) error {
	if err := missingCommand(relay.Env, relay.Dir, server); err != nil {
		return err
	}
	_, err := relay.Check(ctx, server)
	if direct && !errors.Is(err, mcpbridge.ErrDown) && ctx.Err() == nil {
		err = nil
	}
	return err
}

// missingCommand is all that can be known of a server's failure without starting it.
func missingCommand(env environ.Env, dir string, server mcpbridge.Server) error {
	if server.URL != "" {
		return nil
	}
	_, err := wire.ServerCommand(launch.Command{Path: server.Command, Env: env, Dir: dir}, server.Env, server.Cwd)
	return err
}
