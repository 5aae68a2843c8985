package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"agy-wrap/internal/policy"
	"agy-wrap/internal/test/testkit"
)

// policyLive runs the live check and returns the names of the failed proofs.
func policyLive(t *testing.T, h *testkit.Home, code, proofs int) (failed []string) {
	t.Helper()
	out := h.Must(t, code, "", "doctor", "--live", "--json")
	policyHas(t, out.Stderr, "2 real turns")
	var report struct{ Proofs []policy.Proof }
	mcpCheck(t, json.Unmarshal([]byte(out.Stdout), &report))
	if len(report.Proofs) != proofs {
		t.Fatalf("want %d proofs in %s", proofs, out.Stdout)
	}
	for _, p := range report.Proofs {
		if !p.OK {
			failed = append(failed, p.Name)
		}
	}
	if left, _ := os.ReadDir(h.Temp); len(left) > 0 {
		t.Errorf("the check left %v", left)
	}
	return failed
}

func TestLivePassHoldsUntilAgyChanges(t *testing.T) {
	for _, version := range []string{"1.2.16", "1.5.19"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			own := filepath.Join(h.Home, testkit.Exe("agy"))
			mcpCheck(t, testkit.CopyProgram(h.Agy, own))
			h.Env = append(h.Env, "AGY_WRAP_AGY="+own, "AGYSIM_VERSION="+version)
			h.Must(t, 125, "", "--only-tools", "", "-p", "hi")
			policyLive(t, h, 0, 6)
			h.Must(t, 0, "", "--only-tools", "", "-p", "hi")
			mcpCheck(t, os.Chtimes(own, time.Time{}, time.Now().Add(time.Hour)))
			h.Must(t, 125, "", "--only-tools", "", "-p", "hi")
		})
	}
}

func TestLiveFailureRevokesThePass(t *testing.T) {
	blocks := []string{"cap blocks another MCP tool", "cap blocks a native tool", "a refused tool is blocked"}
	for name, c := range map[string]struct{ knobs, failing []string }{
		"hooks ignored":          {[]string{"AGYSIM_IGNORE_HOOKS=1"}, blocks},
		"hooks ignored on 1.2.1": {[]string{"AGYSIM_IGNORE_HOOKS=1", "AGYSIM_VERSION=1.2.1"}, blocks},
		"the model declines":     {[]string{"AGYSIM_SCRIPT=say I will not."}, blocks},
		"no environment":         {[]string{"AGYSIM_MCP_NO_ENV=1"}, []string{"the relay gets its environment"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := policyUser(t, c.knobs...)
			failed := policyLive(t, h, 1, 6)
			for _, proof := range c.failing {
				if !slices.Contains(failed, proof) {
					t.Errorf("%q passed; failed: %q", proof, failed)
				}
			}
			h.Must(t, 125, "", "--only-tools", "", "-p", "hi")
			h.Must(t, 125, "", "--approve", "true", "-p", "hi")
		})
	}
}

func TestLiveWithoutQuotaKeepsThePass(t *testing.T) {
	h := policyUser(t, "AGYSIM_SCRIPT=fail quota")
	policyLive(t, h, 1, 0)
	h.Must(t, 0, "", "--only-tools", "", "-p", "sim: say hi")
}
