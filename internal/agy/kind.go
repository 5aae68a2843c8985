package agy

// A Kind is a way of running agy.
type Kind int

// The kinds of run.
const (
	// PassThrough is a probe, a subcommand, or any run while the wrapper is off.
	PassThrough Kind = iota
	OneShot
	// Slash is a one-shot run whose prompt is a command of agy's.
	Slash
	StreamInput
	ACP
	Interactive
)

// Prints reports whether agy runs in print mode, where it can stream events.
func (k Kind) Prints() bool { return k == OneShot || k == Slash || k == StreamInput }
