package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestACompactionIsConfinedLikeItsTurn(t *testing.T) {
	h := confineUser(t)
	ran := filepath.Join(h.Data(), "ran")
	nearlyFull(t, h, `tool run_command {"CommandLine":"touch made; touch `+ran+`"}`)
	policyHas(t, h.Must(t, 0, "", "--confine", "read-only", mcpSkip, "-p", "hi").Stdout, "You said: hi")
	policyAbsent(t, filepath.Join(h.Work, "made"))
	if _, err := os.Stat(ran); err != nil {
		t.Errorf("the compaction ran no command: %v", err)
	}
}
