package e2e

import (
	"slices"
	"testing"
)

func TestLiveCheckFailsJustTheCaseThatABreakConcerns(t *testing.T) {
	for name, failing := range map[string]string{"whole-answer": "a turn", "resume": "a resume", "layout": "stripping", "deny-rules": "read-only"} {
		t.Run(name, func(t *testing.T) {
			h := policyUser(t, "AGYSIM_BREAK="+name)
			if failed := failedProofs(t, h, 1); !slices.Equal(failed, []string{failing}) {
				t.Errorf("failed: %q, want %q", failed, failing)
			}
			// Hooks are still obeyed, so what rests on them runs.
			h.Must(t, 0, "", "--only-tools", "", "-p", "hi")
		})
	}
}
