//go:build !linux

package confine

import (
	"errors"
	"os"
)

// Only Linux confines a run, so there are no stand-ins here.
func lockPath(string, bool) (*os.File, error) { return nil, errors.ErrUnsupported }

func canBeMadeIn(string) bool { return true }

func hasNoLink(string) bool { return false }
