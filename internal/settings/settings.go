// Package settings declares each of the wrapper's settings once, and reads
// them from flags, variables and the config file.
package settings

import (
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
)

// Settings holds the effective value of every setting.
type Settings struct {
	Aliases map[string]string
	Prices  map[string]Price

	// File is the config file that was read, or "".
	File string
	// Warnings are about variables and aliases that look like misspelt or misplaced settings.
	Warnings []string
	// Repeats are warnings about flags that take one value and were given several.
	Repeats []string
	// NamelessSession says that --session is empty, with no name from a weaker source to undo.
	NamelessSession bool
	// BadFlag is the first error in the flags, as opposed to the file or a variable.
	BadFlag error

	table []Setting
	job   Job
}

// A Price is what a million tokens of a model cost. What the user left out
// is nil: unknown, not free.
type Price struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cache-read"`
	CacheWrite *float64 `json:"cache-write"`
}

// A Setting is a declaration with its effective value.
type Setting struct {
	*Declaration
	// Origin says where the value came from.
	Origin Origin

	value any
	// last is the source that last gave items of a list.
	last *source
	// notFlags says that an item came from a file or a variable.
	notFlags bool
}

// Value returns the effective value: a bool, number, string or list of strings.
func (s Setting) Value() any {
	if d, ok := s.value.(time.Duration); ok {
		return d.String()
	}
	return s.value
}

// Shown is [Setting.Value] without what could be a token.
func (s Setting) Shown() any {
	if s.hide == nil {
		return s.Value()
	}
	items, isList := s.value.([]string)
	if !isList {
		return s.hide(s.text())
	}
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = s.hide(item)
	}
	return items
}

// New returns the defaults.
func New() *Settings { return &Settings{table: slices.Clone(defaults)} }

// Clone returns a copy whose values can be set apart from those of s.
func (s *Settings) Clone() *Settings {
	clone := *s
	clone.table = slices.Clone(s.table)
	return &clone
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

// ChoosesSignIn reports whether sign-in names a way.
func (s *Settings) ChoosesSignIn() bool { return SignIn.In(s) != "off" }

// IsOpenClawTurn reports whether env is that of a turn of OpenClaw's, and not of a command
// that it runs for someone.
func (s *Settings) IsOpenClawTurn(env environ.Env) bool {
	return env.Get("OPENCLAW_CLI") != "" && (env.Get("OPENCLAW_SHELL") == "" || Dialect.In(s) == "openclaw")
}

// UseOpenClawDefaults switches to the defaults of an OpenClaw turn.
func (s *Settings) UseOpenClawDefaults() {
	for i, setting := range s.table {
		if setting.onOpenClaw != "" && !setting.Given(s) {
			_ = s.table[i].take(setting.onOpenClaw, nil) // Each is a valid constant.
		}
	}
}

// DefaultPermissions sets the value that permissions has where nothing gives one. where
// names its origin in messages.
func (s *Settings) DefaultPermissions(mode, where string) {
	Permissions.Set(s, mode)
	Permissions.Of(s).Origin.Name = where
}

// RulesAreFlags reports whether all allow and deny rules stand on the command line.
func (s *Settings) RulesAreFlags() bool {
	return !Allow.Of(s).notFlags && !Deny.Of(s).notFlags
}
