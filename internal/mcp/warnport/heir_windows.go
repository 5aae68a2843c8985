package warnport

import (
	"errors"

	"agy-wrap/internal/environ"
)

// Bequeath is never needed, since the wrapper stays as agy's parent.
func (p *Port) Bequeath([]string) error { return errors.ErrUnsupported }

// Inherit is never needed either.
func Inherit(environ.Env, func(string)) error { return errors.ErrUnsupported }
