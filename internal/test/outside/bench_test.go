//go:build outside && unix

package outside

import (
	"os/exec"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The benchmark enforces only ratios and sizes, so it has to pass on any machine. The
// test is not parallel, since other work would bend the ratios.
func TestBenchmarkMeetsItsTargets(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./internal/bench")
	cmd.Dir, _ = testkit.Root()
	out, err := cmd.CombinedOutput()
	t.Logf("\n%s", out)
	if err != nil {
		t.Error(err)
	}
}
