// Package e2e holds the tests of the built binary that a script cannot
// express: signals, terminals, servers and overlapping runs.
package e2e

import (
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
