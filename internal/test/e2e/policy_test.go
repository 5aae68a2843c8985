package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/test/testkit"
)

// policyUser returns a user whose agy has passed the live check.
func policyUser(t *testing.T, knobs ...string) *testkit.Home {
	t.Helper()
	t.Parallel()
	h := testkit.User(t)
	h.Env = append(h.Env, knobs...)
	key, err := agy.Identity(h.Agy)
	mcpCheck(t, errors.Join(err, policy.Record(h.Env.StateDir(), h.Agy, key, true)))
	return h
}

func policyCall(tool string, args any) string {
	data, _ := json.Marshal(args)
	return "Call the tool `" + tool + "` with the arguments " + string(data) + "\n"
}

func policyShell(command string) string {
	return policyCall("run_command", map[string]string{"CommandLine": command})
}

func policyHas(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %.2000q", want, got)
		}
	}
}

func policyAbsent(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s exists (%v)", path, err)
	}
}

// policyFolder returns the private folder of agy's last run.
func policyFolder(t *testing.T, h *testkit.Home) string {
	t.Helper()
	args, _ := agy.Parse(strings.Split(h.Recorded("args"), "\n"), nil)
	if args.Get("add-dir") == "" {
		t.Fatalf("no private folder in %q", args.Argv())
	}
	return args.Get("add-dir")
}

func TestCapAllowsExactlyItsTools(t *testing.T) {
	for _, version := range []string{"1.2.1", "1.5.19"} {
		t.Run(version, func(t *testing.T) {
			h := policyUser(t, "AGYSIM_VERSION="+version, "AGYSIM_IGNORE_AGENT_TOOLS=1")
			h, server := mcpHost(t, h, "host")
			// The global relay starts too, and must have nothing to offer.
			h.Must(t, 0, "", "setup", "mcp")
			h.Env = h.Env.With("OPENCLAW_ANTIGRAVITY_EXACT_TOOL_CAP", `{"native":[],"openClaw":["whoami","echo","pid"]}`)
			large := strings.Repeat(`'$(x) `, 20000)
			prompt := mcpCall("whoami") + "\nCall the MCP tool `pid` on the server `openclaw` with the arguments {}\n" +
				policyShell("mkdir "+filepath.Join(h.Work, "made")) + "Call the MCP tool `echo` with the arguments {\"a\":\"" + large + `"}`
			args := []string{"--only-tools", "whoami,echo,cwd", mcpSkip, "-p", "-"}
			if version == "1.2.1" {
				policyHas(t, h.Must(t, 0, "hi", args...).Stderr, `add "mcp(openclaw/*)" to permissions.allow`)
				mcpWrite(t, filepath.Join(h.Data(), "settings.json"), `{"permissions":{"allow":["mcp(openclaw/*)"]}}`)
			}
			out := h.Must(t, 0, prompt, args...)
			policyHas(t, out.Stdout, "host\n", `"openclaw/pid" is not among`, `"run_command" is not among`, large)
			if calls := server.Calls(); !slices.Equal(calls, []string{"whoami", "echo"}) || out.Stderr != "" {
				t.Errorf("the server got %q; stderr: %s", calls, out.Stderr)
			}
			if strings.Contains(h.Recorded("env"), "AGY_WRAP_RELAY=") {
				t.Error("the global relay was given servers")
			}
			policyAbsent(t, filepath.Join(h.Work, "made"))
			policyAbsent(t, policyFolder(t, h))
		})
	}
}

func TestCapHeedsDenyRules(t *testing.T) {
	h, server := mcpHost(t, policyUser(t), "host")
	out := h.Must(t, 0, "", "--only-tools", "whoami,pid", "--deny", "mcp(openclaw/pid)", "-p", mcpCall("pid")+mcpCall("whoami"))
	policyHas(t, out.Stderr, "pid is left out")
	h.Must(t, 0, "", "--only-tools", "whoami", "--permissions", "read-only", "-p", mcpCall("whoami"))
	if calls := server.Calls(); !slices.Equal(calls, []string{"whoami"}) {
		t.Errorf("the server got %q", calls)
	}
}

func TestKilledCapLeavesNoTokenAndIsSwept(t *testing.T) {
	h, _ := mcpHost(t, policyUser(t), "host")
	cmd := h.Command(t.Context(), "--only-tools", "whoami", "-p", "sim: ready; hang")
	stderr, err := cmd.StderrPipe()
	mcpCheck(t, errors.Join(err, cmd.Start()))
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	mcpCheck(t, cmd.Process.Kill())
	_ = cmd.Wait()
	policyHas(t, line, "ready")
	folder := policyFolder(t, h)
	mcpRead(t, filepath.Join(folder, "guard", "hooks.json"))
	mcpNoToken(t, h)
	h.Must(t, 0, "", "-p", "hi")
	policyAbsent(t, folder)
}

func TestSupervisorEndsARunWhoseHookIsIgnored(t *testing.T) {
	h := policyUser(t, "AGYSIM_IGNORE_HOOKS=1", "AGYSIM_IGNORE_AGENT_TOOLS=1")
	const search = `sim: tool search_web {"query":"q"}; hang`
	for want, args := range map[string][]string{
		"forbidden tool": {"--only-tools", "", "-p", search},
		"switched off":   {"--mcp-config", `{"tools":{"exclude":["google_web_search"]}}`, "-p", search},
		"without asking": {"--approve", "exit 1", mcpSkip, "-p", `sim: tool run_command {"CommandLine":"true"}; hang`},
	} {
		policyHas(t, h.Must(t, 125, "", args...).Stderr, want)
	}
}

func TestApproval(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its commands and paths are for sh; TestApprovalThroughCmdExe is its like")
	}
	h := policyUser(t, "MY_TOKEN=hunter2")
	// Every path on the way to the hook is full of what a shell acts on.
	odd := filepath.Join(h.Work, `it's "$(mkdir made)" ; & <x>`)
	wrapper := filepath.Join(odd, "agy-wrap")
	mcpCheck(t, os.Mkdir(odd, 0o700))
	mcpCheck(t, testkit.CopyProgram(h.Wrapper, wrapper))
	h.Wrapper, h.Work, h.Env = wrapper, odd, h.Env.With("TMPDIR", odd)
	mcpWrite(t, filepath.Join(h.Home, "agysim.conf"), "RECORD="+h.Record+"\n")
	mcpWrite(t, filepath.Join(odd, "note"), "a note")

	const nasty = "echo 'no $(mkdir made) `mkdir made`'; mkdir refused"
	const approve = `tee -a asked | grep -q 'mkdir yes' || { echo "it's a no$MY_TOKEN"; exit 3; }`
	prompt := policyShell("mkdir yes") + policyShell(nasty) +
		policyCall("view_file", map[string]string{"AbsolutePath": "note"}) + policyCall("generate_image", struct{}{})
	out := h.Must(t, 0, "", "--approve", approve, "--permissions", "skip", "--env", "secrets", "-p", prompt)
	policyHas(t, out.Stdout, "it's a no\n", "a note")
	mcpCheck(t, os.Remove(filepath.Join(odd, "yes")))
	policyAbsent(t, filepath.Join(odd, "refused"))
	policyAbsent(t, filepath.Join(odd, "made"))

	var asked []string
	for line := range strings.Lines(mcpRead(t, filepath.Join(odd, "asked"))) {
		var got struct {
			ToolCall struct {
				Name string
				Args struct{ CommandLine string }
			}
		}
		mcpCheck(t, json.Unmarshal([]byte(line), &got))
		asked = append(asked, got.ToolCall.Name+":"+got.ToolCall.Args.CommandLine)
	}
	if want := []string{"run_command:mkdir yes", "run_command:" + nasty, "generate_image:"}; !slices.Equal(asked, want) {
		t.Errorf("asked about %q, want %q", asked, want)
	}
}

func TestApprovalGrantsNothing(t *testing.T) {
	h := policyUser(t)
	policyHas(t, h.Must(t, 15, "", "--approve", "exit 0", "-p", policyShell("mkdir made")).Stderr, "an approval grants nothing")
	policyAbsent(t, filepath.Join(h.Work, "made"))
	h.Must(t, 0, string(agy.UserEvent(policyShell("mkdir made"))),
		"--approve", "exit 0", "--allow", "command(mkdir)", "--input-format", "stream-json", "--output-format", "stream-json")
	mcpCheck(t, os.Remove(filepath.Join(h.Work, "made")))
}

func TestApprovalUnderACap(t *testing.T) {
	h, server := mcpHost(t, policyUser(t), "host")
	approve := "grep -q whoami"
	if runtime.GOOS == "windows" {
		approve = "if exist asked (exit 0) else (mkdir asked & exit 1)"
	}
	h.Must(t, 0, "", "--only-tools", "whoami,pid", "--approve", approve, "-p", mcpCall("pid")+mcpCall("whoami"))
	if calls := server.Calls(); !slices.Equal(calls, []string{"whoami"}) {
		t.Errorf("the server got %q", calls)
	}
}

func TestChangingTheHookEndsTheRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the hook is changed with sh and sed")
	}
	for script, want := range map[string]string{
		`rm "$TMPDIR"/*/.agents/hooks.json`: "changed or removed",
		`mkdir .agents; sed 's/{"PreToolUse.*/{"enabled":false}}/' "$TMPDIR"/*/.agents/hooks.json > .agents/hooks.json`: "names the hook",
	} {
		t.Run(want, func(t *testing.T) {
			h := policyUser(t)
			// TMPDIR sorts after this workspace, so the private folder is there.
			h.Work = filepath.Dir(mcpWrite(t, filepath.Join(h.Home, "script"), script))
			out := h.Must(t, 125, "", "--approve", "exit 0", mcpSkip, "-p", `sim: tool run_command {"CommandLine":"sh script"}; hang`)
			policyHas(t, out.Stderr, want)
		})
	}
}

const policyWrite = `{"toolCall":{"name":"write_file","args":{}}}`

func policyGate(t *testing.T, h *testkit.Home, command string, wait time.Duration) []string {
	t.Helper()
	gate, err := json.Marshal(policy.Gate{Name: "agy-wrap-1", Folder: h.Temp, Dir: h.Work, Command: command, Wait: wait})
	mcpCheck(t, err)
	return []string{"__hook", "gate", string(gate)}
}

func TestHookAlwaysPrintsADecision(t *testing.T) {
	h := policyUser(t, "AGY_WRAP_CONFIG=missing.toml")
	for _, args := range [][]string{
		{"__hook"}, {"__hook", "other"}, {"__hook", "gate", "{"}, {"__hook", "gate", "{}"},
		policyGate(t, h, "no-such-program", time.Minute), policyGate(t, h, "kill -9 $$", time.Minute),
	} {
		policyHas(t, h.Must(t, 0, policyWrite, args...).Stdout, `{"decision":"deny","reason":"agy-wrap: `)
	}
	yes := policyGate(t, h, "exit 0", time.Minute)
	policyHas(t, h.Must(t, 0, "", yes...).Stdout, `"deny"`)
	policyHas(t, h.Must(t, 0, policyWrite, yes...).Stdout, `"allow"`)
}
