//go:build !linux

package launch

// adopt is not possible here.
func adopt(func(pid int) bool) (reap func()) { return nil }

func hasChildren() bool { return false }
