package mcp

import (
	"context"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/mcp/warnport"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/mcpbridge"
)

// WarningsArg follows [mcpbridge.RelayArg] for the process that writes the relay's
// warnings once the wrapper has become agy.
const WarningsArg = "warnings"

// HearRelay returns the effects that bring a relay's warnings to the run's stderr.
// There is one for each of the variables that gives a relay servers in agy's env.
func HearRelay(env environ.Env, self string, notes *note.List, variables ...string) (effects []effect.Effect) {
	for _, variable := range variables {
		relay, _ := relayenv.Decode(env.Get(variable))
		if relay.Configs != nil {
			notes.Change("listen on a loopback port for the relay's warnings", "agy does not show those of its MCP servers")
			effects = append(effects, hearRelay{variable, self})
		}
	}
	return effects
}

type hearRelay struct{ variable, self string }

// Describe has nothing to tell, since the port changes no file and waits for nothing.
func (e hearRelay) Describe() note.Change { return note.Change{} }

func (e hearRelay) Apply(_ context.Context, run *effect.Run) error {
	const unheard = "an MCP server that fails will be named only in agy's log: %v"
	port, err := warnport.Open()
	if err != nil {
		run.Warnf(unheard, err)
		return nil
	}
	run.Env = run.Env.With(e.variable, relayenv.WithWarnPort(run.Env.Get(e.variable), port.Address()))
	go port.Serve(run.Warn)
	run.OnEnd(port.Close)
	run.OnExec(func() {
		if err := port.Bequeath([]string{e.self, mcpbridge.RelayArg, WarningsArg}); err != nil {
			run.Warnf(unheard, err)
		}
	})
	return nil
}
