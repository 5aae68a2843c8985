package settings

import "reflect"

// A Step is something that the wrapper does to a run. Each setting names the one
// that it needs, and package plan has the table of which kinds of run take it.
type Step string

// The steps.
const (
	// AnyStep is taken by every run.
	AnyStep Step = "any"
	// WrapStep is doing more than passing the arguments through.
	WrapStep Step = "wrap"
	// ModelStep mends --model, --effort and --print-timeout.
	ModelStep Step = "model"
	// ResumeStep chooses the conversation.
	ResumeStep Step = "resume"
	// ReadStep reads the prompt and delivers it.
	ReadStep Step = "read"
	// RewriteStep changes the prompt, and may replace its conversation.
	RewriteStep Step = "rewrite"
	// MeasureStep refuses a prompt that agy would cut, and SpillStep puts it in a file.
	MeasureStep Step = "measure"
	SpillStep   Step = "spill"
	// ServersStep gives agy the run's MCP servers.
	ServersStep Step = "servers"
	// TimeoutStep adds a --print-timeout.
	TimeoutStep Step = "timeout"
	// SuperviseStep reads agy's events, and RetryStep starts agy again.
	SuperviseStep Step = "supervise"
	RetryStep     Step = "retry"
	// RecoverStep goes on with another model or after a wait, and BudgetStep stops a turn.
	RecoverStep Step = "recover"
	BudgetStep  Step = "budget"
	// StreamStep reads the turns of stream input.
	StreamStep Step = "stream"
	// PermitStep sets agy's permissions, and CapStep replaces its tools.
	PermitStep Step = "permit"
	CapStep    Step = "cap"
	// EnvironmentStep changes agy's variables and the folders that it starts with.
	EnvironmentStep Step = "environment"
	// GuardStep tells the context guard its levels.
	GuardStep Step = "guard"
	// CompactStep has agy compact the conversation before a turn.
	CompactStep Step = "compact"
)

// Asks reports whether the setting was given a value that asks for something. A
// value such as off, 0 or false gets its wish on every kind of run.
func (s Setting) Asks() bool {
	if s.Origin.Source == Default {
		return false
	}
	switch v := s.value.(type) {
	case bool:
		return v != (s.idle == "on")
	case []string:
		return len(v) > 0 || s.emptyRestricts
	case string:
		return v != s.idle
	}
	return !reflect.ValueOf(s.value).IsZero()
}
