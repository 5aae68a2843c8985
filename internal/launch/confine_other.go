//go:build !linux

package launch

import (
	"errors"
	"runtime"

	"agy-wrap/internal/exit"
)

// CheckConfinement returns why this system cannot enforce [Command.Writable].
func CheckConfinement() error {
	return errors.New("it needs Linux's Landlock, which " + runtime.GOOS + " lacks; use a Linux container or virtual machine")
}

func startConfined(Command, Streams) (*Child, error) { return nil, cannotConfine(CheckConfinement()) }

// BecomeConfined has no use on this system.
func BecomeConfined([]string) int { return int(exit.Failed) }
