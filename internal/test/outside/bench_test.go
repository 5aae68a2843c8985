//go:build outside && unix

package outside

import (
	"os/exec"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The benchmark must get to its last row. Whether it meets its targets depends
// on the machine, so that is not tested.
func TestBenchmarkRuns(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./internal/bench")
	cmd.Dir, _ = testkit.Root()
	out, err := cmd.CombinedOutput()
	if !strings.Contains(string(out), "relayed tool call") {
		t.Errorf("%v\n%s", err, out)
	}
}
