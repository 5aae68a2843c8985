package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

func moveWrapper(t *testing.T, h *testkit.Home, name string) {
	t.Helper()
	h.Wrapper = mcpWrite(t, filepath.Join(h.Home, name), mcpRead(t, h.Wrapper))
}

func TestApprovalThroughCmdExe(t *testing.T) {
	for _, name := range []string{`it's (a & b)\agy-wrap.exe`, `bin\agy wrap (1).exe`} {
		t.Run(filepath.Dir(name)[:2], func(t *testing.T) {
			h := policyUser(t, "ANSWER=no")
			moveWrapper(t, h, name)
			h.Work = filepath.Dir(mcpWrite(t, filepath.Join(h.Work, `100%OS% ^ & é`, "note"), ""))
			out := h.Must(t, 0, "", "--approve", `echo "it's a %ANSWER% & more"& exit 3`, mcpSkip, "-p", policyShell("mkdir made"))
			policyHas(t, out.Stdout, `"it's a no & more"`)
			policyAbsent(t, filepath.Join(h.Work, "made"))
			h.Must(t, 0, "", "--approve", "mkdir asked", mcpSkip, "-p", policyShell("mkdir made"))
			mcpCheck(t, os.Remove(filepath.Join(h.Work, "asked")))
			mcpCheck(t, os.Remove(filepath.Join(h.Work, "made")))
		})
	}
}

func TestApprovalThatCmdExeWouldCutIsRefused(t *testing.T) {
	h := policyUser(t)
	policyHas(t, h.Must(t, 125, "", "--approve", "echo no\nexit 1", "-p", "hi").Stderr, "only the first line")
	policyHas(t, h.Must(t, 125, "", "--approve", "echo "+strings.Repeat("x", 7000), "-p", "hi").Stderr, "more than the limit")
}

func TestAnOldAgyGetsNoHookWithQuotes(t *testing.T) {
	h := policyUser(t, "AGYSIM_VERSION=1.5.7")
	args := []string{"--approve", "exit 1", mcpSkip, "-p", policyShell("mkdir made")}
	moveWrapper(t, h, `two words\agy-wrap.exe`)
	if !launch.NeedsDoubleQuotes(h.Wrapper) { // The volume has short names.
		policyHas(t, h.Must(t, 0, "", args...).Stdout, "did not allow")
	}
	moveWrapper(t, h, "agy wrap.exe")
	policyHas(t, h.Must(t, 125, "", args...).Stderr, "before 1.5.8")
	policyHas(t, h.Must(t, 0, "", "setup", "context-guard").Stderr, "needs agy 1.5.8")
	policyAbsent(t, filepath.Join(h.Work, "made"))
}

func TestAgyAsABatchFile(t *testing.T) {
	h := policyUser(t)
	script := mcpWrite(t, filepath.Join(h.Home, "my bin", "agy.cmd"), `@"`+h.Agy+"\" %*\r\n")
	for _, prompt := range []string{"a & mkdir made", "say \"a & mkdir made\" %OS%\nsecond line"} {
		h.Must(t, 0, "", "--agy", script, "-p", prompt)
		if got := h.Recorded("received"); got != prompt {
			t.Errorf("agy got %q, want %q", got, prompt)
		}
	}
	policyAbsent(t, filepath.Join(h.Work, "made"))
	h.Env = h.Env.With("PATH", filepath.Dir(script))
	h.Must(t, 7, "", "-p", "sim: exit 7")
	policyHas(t, h.Must(t, 126, "", "--deny", "command(rm)", "-p", "hi").Stderr, "a batch file cannot safely")
}

func TestALongCommandLineIsExplained(t *testing.T) {
	h := policyUser(t)
	var rules []string
	for i := range 700 {
		rules = append(rules, fmt.Sprintf("command(a-program-with-a-long-name --number %d)", i))
	}
	list, _ := json.Marshal(rules)
	mcpWrite(t, filepath.Join(h.Data(), "settings.json"), `{"permissions":{"allow":`+string(list)+`}}`)
	policyHas(t, h.Must(t, 125, "", "--deny", "command(rm)", "-p", "hi").Stderr, "remove some rules")
	// Each fits, but not both, once JSON has doubled the backslashes.
	mcpWrite(t, filepath.Join(h.Data(), "settings.json"), "{}")
	policyHas(t, h.Must(t, 126, "", "--deny", "command("+strings.Repeat(`x\`, 7000)+"x)", "--log-file", strings.Repeat("x", 15000), "-p", "hi").Stderr, "Windows takes")
}

func TestAgyMayLeaveAProcessBehind(t *testing.T) {
	h := policyUser(t)
	policyHas(t, h.Must(t, 0, "", "--check", "-p", "sim: grandchild; say done").Stdout, "done")
	var pid int
	_, err := fmt.Sscan(h.Recorded("grandchild"), &pid)
	mcpCheck(t, err)
	process, err := os.FindProcess(pid)
	mcpCheck(t, err)
	mcpCheck(t, process.Kill()) // This fails for a process that has ended.
	_, _ = process.Wait()
}
