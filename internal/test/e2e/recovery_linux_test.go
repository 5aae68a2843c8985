package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func commandAction(line string) string {
	args, _ := json.Marshal(map[string]string{"CommandLine": line})
	return "tool run_command " + string(args)
}

func TestAStopOfAgyEndsItsCommands(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags, then string
		code        int
	}{
		"at a budget":   {"--max-steps 2", "tool-start wait {}; hang", 20},
		"at a watchdog": {"--check --idle-timeout 2s --start-timeout 1m", "ignore-term; hang", 12},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := testkit.User(t)
			// The command has a session of its own. Each of these loses its parent at once.
			command := commandAction(`cd ` + h.Work + `; exec >/dev/null 2>&1
				true & echo $! >brief
				sleep 600 & echo $! >orphan
				(setsid sh -c 'sleep 600 & echo $! >below; wait' & echo $! >daemon)
				until [ -s below ]; do sleep 0.01; done`)
			prompt := "sim: " + command + "; grandchild; ready; wait-file go; " + c.then
			r := startLive(t, h.Command(t.Context(), append(strings.Fields(c.flags), "--dangerously-skip-permissions", "-p", prompt)...))
			awaitText(t, r.stderr, "agysim: ready")
			awaitGone(t, filepath.Join(h.Work, "brief"), true)
			mcpWrite(t, filepath.Join(h.Work, "go"), "")
			r.endWell(c.code)
			for _, name := range []string{"orphan", "daemon", "below"} {
				awaitGone(t, filepath.Join(h.Work, name), false)
			}
			awaitGone(t, filepath.Join(h.Record, "grandchild"), false)
		})
	}
}

func TestATurnThatEndsByItselfKeepsItsCommands(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	command := commandAction(`cd ` + h.Work + `; sleep 600 >/dev/null 2>&1 & echo $! >server`)
	h.Must(t, 0, "", "--max-steps", "5", "--dangerously-skip-permissions", "-p", "sim: "+command+"; say Started.")
	pid := readPid(t, filepath.Join(h.Work, "server"))
	if stat := read(t, "/proc/"+strconv.Itoa(pid)+"/stat"); strings.Contains(stat, ") Z ") {
		t.Fatalf("the command has ended: %s", stat)
	}
	_ = syscall.Kill(pid, syscall.SIGKILL)
}

func TestAStopOfAgySparesTheCallersOwnChildren(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash for process substitution")
	}
	h := testkit.User(t)
	// The result is printed after the stop, and goes through a tee that is the wrapper's child.
	const script = `exec agy-wrap --max-steps 1 --output-format json -p 'sim: grandchild; tool-start wait {}; hang' > >(tee log)`
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Env, cmd.Dir = h.Env, h.Work
	out, _ := cmd.Output()
	policyHas(t, string(out), `"verdict":"budget"`)
	policyHas(t, read(t, filepath.Join(h.Work, "log")), `"verdict":"budget"`)
}

func TestConfinementHoldsForEveryAgyOfAStream(t *testing.T) {
	h := withService(t, confineUser(t), "next:", "next: fail quota")
	r := startStream(t, h, "--confine", "read-only", "--dangerously-skip-permissions", "--fallback-model", "sonnet")
	file := filepath.Join(h.Work, "written")
	r.ask(policyShell("touch "+file), "Read-only file system", `"attempts":1`)
	r.ask(policyShell("touch "+file), "Read-only file system", `"attempts":2`)
	r.endWell(0)
	policyAbsent(t, file)
}
