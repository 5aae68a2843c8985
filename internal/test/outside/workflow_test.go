//go:build outside

package outside

import (
	"os/exec"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestActionlintPassesTheReviewWorkflow(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "actionlint", "-")
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(testkit.ReviewWorkflow(t))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
