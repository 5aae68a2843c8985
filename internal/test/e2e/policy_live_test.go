package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agy-wrap/internal/live"
	"agy-wrap/internal/test/testkit"
)

// failedProofs runs the live check, and returns the names of the proofs that failed.
func failedProofs(t *testing.T, h *testkit.Home, code int) (failed []string) {
	t.Helper()
	out := h.Must(t, code, "", "doctor", "--live", "--json")
	policyHas(t, out.Stderr, "live check 1 of")
	var report struct{ Proofs []live.Proof }
	mcpCheck(t, json.Unmarshal([]byte(out.Stdout), &report))
	for _, p := range report.Proofs {
		if !p.OK {
			failed = append(failed, p.Name)
		}
		if p.OK == (p.Means != "") {
			t.Errorf("a failure, and nothing else, says what it means: %+v", p)
		}
	}
	if left, _ := os.ReadDir(h.Temp); len(left) > 0 {
		t.Errorf("the check left %v", left)
	}
	return failed
}

// labTurns counts the turns that the fake agy has had in a home other than h's.
func labTurns(h *testkit.Home) int {
	return strings.Count(h.Recorded("turns.jsonl"), "Make the calls.")
}

func TestLiveCheckLeavesOnlyItsProof(t *testing.T) {
	for _, version := range []string{"1.2.1", "1.4.0", "1.5.19"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			h.Env = append(h.Env, "AGYSIM_VERSION="+version, "GEMINI_API_KEY=the-users-key", "GITHUB_TOKEN=the-users-token",
				"AGY_LLM_GATEWAY_URL=http://gateway.invalid", "AGY_WRAP_DENY=command(mkdir)")
			if version == "1.2.1" {
				h.Env = h.Env.Without("AGY_WRAP_DENY") // It takes no rules, which doctor would fail.
			}
			if failed := failedProofs(t, h, 0); failed != nil {
				t.Errorf("failed: %q", failed)
			}
			env := h.Recorded("env")
			if strings.Contains(env, "the-users-") || strings.Contains(env, "gateway.invalid") || strings.Contains(env, "HOME="+h.Home+"\n") {
				t.Errorf("the check's agy had something of the user's:\n%s", env)
			}
			policyHas(t, env, "HTTPS_PROXY=http://127.0.0.1:")
			mcpCheck(t, filepath.WalkDir(h.Home, func(path string, d fs.DirEntry, err error) error {
				if err == nil && !d.IsDir() && filepath.Base(filepath.Dir(path)) != "proofs" && filepath.Ext(path) != ".lock" {
					t.Errorf("the check left %s", path)
				}
				return err
			}))
		})
	}
}

func TestLiveCheckFailsForEachBrokenPart(t *testing.T) {
	for knob, failing := range map[string][]string{
		"IGNORE_HOOKS=1":    {"approvals", "a tool cap"},
		"IGNORE_ENDPOINT=1": {"a turn"},
		"MCP_NO_ENV=1":      {"the relay", "a tool cap"},
	} {
		t.Run(knob, func(t *testing.T) {
			h := policyUser(t, "AGYSIM_"+knob)
			if failed := failedProofs(t, h, 1); !slices.Equal(failed, failing) {
				t.Errorf("failed: %q, want %q", failed, failing)
			}
			h.Must(t, 125, "", "--only-tools", "", "-p", "hi")
			h.Must(t, 125, "", "--approve", "true", "-p", "hi")
			h.Must(t, 0, "", "ask", "hi")
		})
	}
}

func TestRunsGetTheProofOnceForEachBinary(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	own := filepath.Join(h.Home, testkit.Exe("agy"))
	mcpCheck(t, testkit.CopyProgram(h.Agy, own))
	h.Env = h.Env.With("AGY_WRAP_AGY", own)
	h.Must(t, 0, "", "ask", "hi")
	policyHas(t, h.Must(t, 0, "", "--only-tools", "", "--dry-run", "-p", "hi").Stdout, "check offline")
	if labTurns(h) != 0 {
		t.Fatal("a question or a dry run ran the check")
	}
	for round := 1; round <= 2; round++ {
		var runs sync.WaitGroup
		for range 6 {
			runs.Go(func() {
				if out, err := h.Run("", "--only-tools", "", "-p", "hi"); err != nil || out.Code != 0 || out.Stderr != "" {
					t.Errorf("%+v, %v", out, err)
				}
			})
		}
		runs.Wait()
		if got := labTurns(h); got != 2*round {
			t.Errorf("%d turns of the check for %d binaries", got, round)
		}
		mcpCheck(t, os.Chtimes(own, time.Time{}, time.Now().Add(time.Duration(round)*time.Hour)))
	}
}

func TestAFailedProofIsNotTriedAgainUnasked(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	obeying := h.Env
	h.Env = h.Env.With("AGYSIM_IGNORE_HOOKS", "1")
	for range 2 {
		policyHas(t, h.Must(t, 125, "", "--approve", "true", "-p", "the user's prompt").Stderr, "doctor --live")
	}
	if labTurns(h) != 2 || strings.Contains(h.Recorded("turns.jsonl"), "the user's prompt") {
		t.Errorf("the turns:\n%s", h.Recorded("turns.jsonl"))
	}
	h.Env = obeying
	failedProofs(t, h, 0)
	h.Must(t, 0, "", "--approve", "true", "-p", "hi")
}
