package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/live"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/policy"
)

// runHook answers "__hook NAME ARGS...", which agy starts. A restricted run has "gate POLICY"
// before each tool, and "relay SERVER TOOLS..." as a private agent's MCP server. "live" is
// the approval command of the live check.
func runHook(out console, in plan.Invocation, argv []string) int {
	switch {
	case len(argv) > 0 && argv[0] == "context-guard":
		guardHook(out, in)
		return 0
	case slices.Equal(argv, []string{"live"}):
		if live.Approves(os.Stdin) {
			return 0
		}
		return 1
	}
	ctx, stop := untilSignal()
	defer stop()
	if len(argv) > 2 && argv[0] == "relay" {
		return out.finish(capRelay(ctx, out, in.Env, argv[1], argv[2:]), exit.Failed)
	}
	// To some releases of agy, a hook that prints nothing has said yes.
	return out.finish(json.NewEncoder(out.stdout).Encode(decide(ctx, argv)), exit.Failed)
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
