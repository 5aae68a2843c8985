// Package settings declares each of the wrapper's settings once, and reads
// them from flags, variables and the config file.
package settings

import (
	"strings"
	"time"

	"agy-wrap/internal/agy"
)

// Settings holds the effective value of every setting.
type Settings struct {
	Agy     string
	Profile string
	DryRun  string // "off", "text" or "json"
	Debug   bool
	Off     bool
	SignIn  string

	Strip          string
	Thinking       string
	EffortTie      string
	DefaultTimeout time.Duration
	MaxResumeBytes int64
	StrictResume   bool
	Session        string
	MCPConfig      []string
	MCPMode        string

	DefaultModel string
	Fork         string
	Ephemeral    bool

	PromptFile     string
	Stdin          bool
	MaxPromptBytes int64
	Oversize       string
	SystemFile     string
	Instructions   string
	Images         []string
	Messages       string

	Check        bool
	Dialect      string
	StartTimeout time.Duration
	IdleTimeout  time.Duration
	Heartbeat    time.Duration
	Retries      int64
	StreamTurns  bool

	FallbackModels      []string
	WaitQuota           time.Duration
	MaxSteps, MaxTokens int64
	MaxCost             float64

	Permissions string
	Allow, Deny []string
	// OnlyTools is nil for no cap, and empty for no tools.
	OnlyTools []string
	Approve   string
	Env       string
	EnvKeep   []string
	Proxy     string
	Confine   string
	Writable  []string

	// WorkspaceCode is "" where the run's restrictions decide.
	WorkspaceCode string

	ContextWarn, ContextUrgent, CompactAt int64 // percent
	ContextLimit                          int64 // tokens

	Aliases map[string]string
	Prices  map[string]Price

	// File is the config file that was read, or "".
	File string
	// Warnings are about variables and aliases that look like misspelt or misplaced settings.
	Warnings []string
	// Repeats are warnings about flags that take one value and were given several.
	Repeats []string
	// BadFlag is the first error in the flags, as opposed to the file or a variable.
	BadFlag error

	table []Setting
}

// A Price is what a million tokens of a model cost. What the user left out
// is nil: unknown, not free.
type Price struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cache-read"`
	CacheWrite *float64 `json:"cache-write"`
}

// A Scope says where a setting may be given.
type Scope int

// Most settings may be given anywhere.
const (
	Anywhere Scope = iota
	FlagOnly
	// NotTopLevel is for a value that makes no sense for every run.
	NotTopLevel
)

// A Setting is the flag --Name, the variable [Setting.Variable] and the config
// key Name.
type Setting struct {
	Name string
	// Arg stands for the value in help. It is "" for a switch.
	Arg     string
	Choices []string
	// Default is the default as help gives it.
	Default string
	Help    string
	Group   string
	Scope   Scope
	// Needs is the step without which the setting has no effect.
	Needs Step
	// Origin says where the effective value came from.
	Origin Origin

	value value
}

// Variable returns the name of the setting's environment variable.
func (s Setting) Variable() string {
	return prefix + strings.ToUpper(strings.ReplaceAll(s.Name, "-", "_"))
}

// Value returns the effective value: a bool, number, string or list of strings.
func (s Setting) Value() any { return s.value.get() }

// Repeatable reports whether the setting is a list.
func (s Setting) Repeatable() bool {
	_, ok := s.value.(*list)
	return ok
}

// New returns the defaults.
func New() *Settings {
	s := &Settings{
		DryRun: "off", SignIn: "off", Strip: "seen", EffortTie: "down", MCPMode: "relay", MaxPromptBytes: 190000,
		Oversize: "refuse", Dialect: "agy", Env: "inherit", Confine: "off", ContextWarn: 68, ContextUrgent: 84,
	}
	s.table = s.declare()
	return s
}

// All lists the settings in the order of help.
func (s *Settings) All() []Setting { return s.table }

func (s *Settings) find(name string) *Setting {
	for i := range s.table {
		if s.table[i].Name == name {
			return &s.table[i]
		}
	}
	return nil
}

// Arity tells [agy.Parse] which flags are the wrapper's.
func (s *Settings) Arity(name string) agy.Arity {
	setting := s.find(name)
	switch {
	case setting == nil:
		return agy.Unknown
	case setting.Arg == "":
		return agy.Switch
	}
	return agy.Valued
}

// Origin returns where the named setting's value came from.
func (s *Settings) Origin(name string) Origin { return s.find(name).Origin }

// Given reports whether anything set the named setting.
func (s *Settings) Given(name string) bool { return s.Origin(name).Source != Default }

// ChoosesSignIn reports whether sign-in names a way.
func (s *Settings) ChoosesSignIn() bool { return s.SignIn != "off" }

// Named returns a setting's name for a message, with where it was given.
func (s *Settings) Named(name string) string {
	origin := s.Origin(name)
	if origin.Source == Flag {
		return "--" + name
	}
	return name + " (" + origin.Where() + ")"
}

// The defaults of an OpenClaw turn. Elsewhere long coding runs outgrow both.
const (
	openClawTimeout     = 30 * time.Minute
	openClawResumeBytes = 2_000_000
)

// UseOpenClawDefaults switches to the defaults of an OpenClaw turn.
func (s *Settings) UseOpenClawDefaults() {
	if !s.Given("default-timeout") {
		s.DefaultTimeout = openClawTimeout
	}
	if !s.Given("max-resume-bytes") {
		s.MaxResumeBytes = openClawResumeBytes
	}
}

// Restrictions lists the settings in force that narrow what agy may do.
func (s *Settings) Restrictions() []Setting {
	var active []Setting
	add := func(name string, on bool) {
		if on {
			active = append(active, *s.find(name))
		}
	}
	add("permissions", s.Permissions != "" && s.Permissions != "skip")
	add("deny", len(s.Deny) > 0)
	add("only-tools", s.OnlyTools != nil)
	add("approve", s.Approve != "")
	add("workspace-code", s.WorkspaceCode != "" && s.WorkspaceCode != "run")
	add("env", s.Env != "inherit")
	add("confine", s.Confine != "off")
	return active
}
