//go:build !linux

package launch

// HideEnvironment does nothing on this system.
func HideEnvironment() error { return nil }
