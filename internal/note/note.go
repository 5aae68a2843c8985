// Package note collects what planning has to tell the user, so that planning
// itself prints nothing.
package note

import (
	"fmt"
	"slices"
)

// A Change is one thing that the wrapper does to a run. Changes are logged, so
// they never quote a prompt or a secret.
type Change struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// A List holds the changes for --dry-run and --debug, and the warnings for
// stderr. Each stands in it once.
type List struct {
	Changes  []Change
	Warnings []string
}

// Change adds a change.
func (l *List) Change(what, why string) {
	change := Change{what, why}
	if !slices.Contains(l.Changes, change) {
		l.Changes = append(l.Changes, change)
	}
}

// Warnf adds a warning.
func (l *List) Warnf(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if !slices.Contains(l.Warnings, warning) {
		l.Warnings = append(l.Warnings, warning)
	}
}

// Clone returns a list to which notes can be added on trial.
func (l *List) Clone() *List { return &List{slices.Clip(l.Changes), slices.Clip(l.Warnings)} }
