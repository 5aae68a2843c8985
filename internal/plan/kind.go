package plan

import "agy-wrap/internal/agy"

// steps says what the wrapper does to a kind of run, beside restricting it.
type steps struct {
	// mcp gives agy the run's MCP servers.
	mcp bool
	// flags mends --model, --effort, the resume flags and --print-timeout.
	flags bool
	// prompt delivers the prompt, and rewrite lets the wrapper change it, replace
	// its conversation and limit its time.
	prompt, rewrite bool
	// supervise lets settings have the wrapper read agy's events.
	supervise bool
}

// stepsFor is the one table of which steps apply to which kind of run.
func stepsFor(kind agy.Kind) steps {
	return [...]steps{
		agy.PassThrough: {},
		agy.OneShot:     {mcp: true, flags: true, prompt: true, rewrite: true, supervise: true},
		agy.Slash:       {flags: true, prompt: true, supervise: true},
		agy.StreamInput: {mcp: true, flags: true, supervise: true},
		agy.ACP:         {mcp: true},
		agy.Interactive: {mcp: true, flags: true},
	}[kind]
}
