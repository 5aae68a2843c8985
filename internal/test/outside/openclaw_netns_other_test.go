//go:build outside && !linux

package outside

import (
	"syscall"
	"testing"
)

// isolate relies on OpenClaw's config: only Linux has network namespaces.
func isolate(*testing.T) (inside func(func())) { return func(f func()) { f() } }

func diesWithTest() *syscall.SysProcAttr { return nil }
