//go:build !linux

package launch

import (
	"errors"
	"runtime"
)

// CheckConfinement returns why this system cannot enforce a [Sandbox].
func CheckConfinement() error {
	return errors.New("it needs Linux's Landlock, which " + runtime.GOOS + " lacks; use a Linux container or virtual machine")
}

func startConfined(Command, Streams) (*Child, error) { return nil, cannotConfine(CheckConfinement()) }

// CheckNamespaces returns why this system refuses [Sandbox.Namespaces].
func CheckNamespaces() error { return CheckConfinement() }

// InSandbox is false: this system has none.
func InSandbox() bool { return false }

// CanOpenSockets is false: this system has no [Sandbox].
func CanOpenSockets() bool { return false }
