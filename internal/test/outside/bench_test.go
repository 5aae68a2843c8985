//go:build outside && unix

package outside

import (
	"os/exec"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The benchmark fails for a wrong answer or too much memory, and only prints its times.
// The test is not parallel, since other work would bend those.
func TestBenchmarkGetsRightAnswers(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "go", "run", "./internal/bench")
	cmd.Dir, _ = testkit.Root()
	out, err := cmd.CombinedOutput()
	t.Logf("\n%s", out)
	if err != nil {
		t.Error(err)
	}
}
