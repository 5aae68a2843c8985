package mcp

import (
	"slices"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/mcpbridge"
)

// NewRelay returns the relay for a run, in a process whose environment is env.
func NewRelay(run relayenv.Run, env environ.Env) (mcpbridge.Relay, error) {
	// The variables can hold tokens, which are not for the stdio servers.
	env = env.Without(relayenv.Variable, relayenv.CapVariable)
	if run.Lent != "" {
		env = env.With(relayenv.Variable, run.Loan().Query())
	}
	config, err := mcpbridge.Load(slices.Concat(run.Variables, env), run.Configs...)
	if err != nil {
		return mcpbridge.Relay{}, err
	}
	relay := mcpbridge.Relay{Servers: config.Servers, Env: env, Dir: run.Dir, Rules: run.Rules, Warn: run.Warn, Missing: run.Missing}
	if run.Required {
		relay.Patience = StartLimit
	}
	return relay, nil
}
