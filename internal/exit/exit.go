// Package exit ties errors to the wrapper's own exit codes.
package exit

import (
	"errors"
	"fmt"
)

// A Code is an exit status. 125 to 127 mean what they mean to env(1).
type Code int

// The codes of a run that did not get as far as agy.
const (
	Usage     Code = 2   // bad option, config or input
	Failed    Code = 125 // the wrapper failed, or could not enforce a restriction
	CannotRun Code = 126
	NotFound  Code = 127
)

// Codes lists the codes.
func Codes() []Code { return []Code{Usage, Failed, CannotRun, NotFound} }

// Meaning says, for help, what one of [Codes] stands for.
func (c Code) Meaning() string {
	return map[Code]string{
		Usage:     "A bad flag, config or input",
		Failed:    "The wrapper failed, or could not enforce a restriction",
		CannotRun: "agy cannot be run",
		NotFound:  "agy was not found",
	}[c]
}

type coded struct {
	error
	code Code
}

func (c coded) Unwrap() error { return c.error }

// Errorf is [fmt.Errorf] for an error that ends the program with code c.
func (c Code) Errorf(format string, args ...any) error {
	return coded{fmt.Errorf(format, args...), c}
}

// Wrap gives err the code c, unless it is nil or has one.
func (c Code) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return coded{err, CodeOf(err, c)}
}

// CodeOf returns the code that err carries, or fallback.
func CodeOf(err error, fallback Code) Code {
	if c, ok := errors.AsType[coded](err); ok {
		return c.code
	}
	return fallback
}
