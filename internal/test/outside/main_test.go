//go:build outside

// Package outside checks the wrapper against other people's programs, which
// it installs from npm or needs on PATH.
package outside

import (
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
