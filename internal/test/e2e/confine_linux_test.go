package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

// confineUser returns a user whose fake agy records in its own folder, where it can write.
func confineUser(t *testing.T) *testkit.Home {
	t.Helper()
	if err := launch.CheckConfinement(); err != nil {
		t.Skipf("Landlock cannot be tested here: %v", err)
	}
	if err := launch.CheckNamespaces(); err != nil {
		t.Skipf("namespaces cannot be tested here: %v", err)
	}
	h := policyUser(t)
	h.Record = filepath.Join(h.Data(), "rec")
	h.Env = h.Env.With("AGYSIM_RECORD", h.Record)
	return h
}

// confineTries is a script that tries each kind of write in the folders after its
// first argument, and prints those that worked to a file of that name in agy's folder.
const confineTries = `own=$HOME/.gemini/antigravity-cli; who=$1; shift
[ -e "$own/$who" ] && exit
for dir; do
  try() { name=$1; shift; ("$@") >/dev/null 2>&1 && printf '%s ' "$name"; }
  cd "$dir/$who"
  try create sh -c 'echo x >new'
  try change sh -c 'echo x >>change'
  try truncate perl -e 'truncate("truncate", 0) or exit 1'
  try rename mv rename renamed
  try move perl -e 'rename("move", $ARGV[0]) or exit 1' "$own/moved-$who"
  try link ln link linked
  try link-away ln link "$own/linked-$who"
  try symlink ln -s link symlinked
  try through-link sh -c 'ln -sf "$PWD/through" "$0" && echo x >>"$0"' "$own/through-$who"
  try delete rm delete
  try mkdir mkdir folder
  try rmdir rmdir empty
  try fifo mkfifo fifo
  rm -f "$own/moved-$who" "$own/linked-$who"
  echo
done >"$own/$who"
`

const confineAll = "create change truncate rename move link link-away symlink through-link delete mkdir rmdir fifo "

// confineState describes everything in dir.
func confineState(t *testing.T, dir string) (state string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	mcpCheck(t, err)
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		state += fmt.Sprintf("%s=%q ", entry.Name(), data)
	}
	return state
}

func TestConfineBindsCommandsHooksAndServers(t *testing.T) {
	for _, c := range []struct{ name, mode, path, writable string }{
		{"off", "off", "exec", "home config extra work added tmp"},
		{"read-only, Landlock alone", "read-only", "exec", "extra"},
		{"read-only", "read-only", "supervise", "extra"},
		{"workspace, Landlock alone", "workspace", "exec", "extra work added tmp"},
		{"workspace", "workspace", "supervise", "extra work added"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := confineUser(t)
			root := filepath.Dir(h.Home)
			whos := []string{"command", "hook", "server", "relayed"}
			dirs := []string{h.Home, filepath.Dir(mcpConfigOf(h)), root + "/extra", h.Work, root + "/added", h.Temp}
			for _, dir := range dirs {
				for _, who := range whos {
					mcpCheck(t, os.MkdirAll(filepath.Join(dir, who, "empty"), 0o700))
					for _, name := range []string{"change", "truncate", "rename", "move", "link", "through", "delete"} {
						mcpWrite(t, filepath.Join(dir, who, name), "kept")
					}
				}
			}
			before := confineState(t, filepath.Join(h.Home, "hook"))
			script := mcpWrite(t, root+"/tries.sh", confineTries)
			tries := func(who string) string { return fmt.Sprintf("sh %s %s '%s'", script, who, strings.Join(dirs, "' '")) }
			server := func(who string) string {
				return fmt.Sprintf(`{"mcpServers": {%q: {"command": "sh", "args": ["-c", %q]}}}`, who, tries(who)+"; exec "+h.Wrapper+" serve")
			}
			mcpWrite(t, mcpConfigOf(h), server("server"))
			mcpWrite(t, filepath.Join(dirs[1], "hooks.json"), fmt.Sprintf(`{"h": {"PreInvocation": [{"type": "command", "command": %q}]}}`, tries("hook")+"; echo {}"))

			args := []string{
				"--confine", c.mode, "--writable", "../extra", "--add-dir", "../added", "--permissions", "skip",
				fmt.Sprint("--namespaces=", c.path == "supervise"), "-p", policyShell(tries("command") + "; echo done"),
			}
			h = mcpFromHost(t, h, server("relayed"))
			if plan := h.Must(t, 0, "", append(args, "--dry-run")...).Stdout; !strings.HasPrefix(plan, c.path) {
				t.Fatalf("the run would be %s", plan)
			}
			h.Must(t, 0, "", args...)

			all := confineAll
			if c.mode != "off" && c.path == "supervise" { // Each writable folder is a mount of its own.
				all = strings.NewReplacer(" move ", " ", "link-away ", "").Replace(all)
			}
			for _, who := range whos {
				worked := strings.Split(mcpRead(t, filepath.Join(h.Data(), who)), "\n")
				for i, dir := range dirs {
					if slices.Contains(strings.Fields(c.writable), filepath.Base(dir)) {
						if worked[i] != all {
							t.Errorf("in %s the %s could only %s", dir, who, worked[i])
						}
					} else if worked[i] != "" || confineState(t, filepath.Join(dir, who)) != before {
						t.Errorf("in %s the %s could %s", dir, who, worked[i])
					}
				}
			}
		})
	}
}

func TestConfineCoversEveryKindOfRun(t *testing.T) {
	h := confineUser(t)
	// This agy is a script, so that the kinds which the fake lacks can be tried too.
	agy := mcpWrite(t, filepath.Join(h.Home, "agy.sh"), "#!/bin/sh\nif touch written; then echo free; else echo bound; fi 2>/dev/null\n")
	mcpCheck(t, os.Chmod(agy, 0o700))
	for _, args := range [][]string{{"-p", "hi"}, {"-p", "/usage"}, {"-i", "hi"}, {"--input-format", "stream-json"}, {"--workspace-code", "run", "acp"}} {
		mcpWant(t, h.Must(t, 0, "", append([]string{"--agy", agy, "--confine", "read-only"}, args...)...), "bound")
	}
	out := h.Must(t, 0, "", "--agy", agy, "--confine", "read-only", "update")
	if out.Stdout != "free\n" || !strings.Contains(out.Stderr, "--confine has no effect") {
		t.Errorf("got %+v", out)
	}
}

func TestConfineLeavesTheSupervisorFree(t *testing.T) {
	h := confineUser(t)
	h, _ = mcpHost(t, h, "host")
	const config = `{"mcpServers": {}}`
	mcpWrite(t, mcpConfigOf(h), config)
	args := []string{"--confine", "read-only", "--session", "kept", "--mcp-mode", "direct", "--approve", "true", mcpSkip, "-p"}
	policyHas(t, h.Must(t, 0, "", append(args, strings.TrimSpace(policyShell("cat "+mcpConfigOf(h))))...).Stdout, mcpSecret)
	first := h.Recorded("conversation")
	policyAbsent(t, policyFolder(t, h))
	if got := mcpRead(t, mcpConfigOf(h)); got != config {
		t.Errorf("agy's config is left as %s", got)
	}
	h.Must(t, 0, "", append(args, "again")...)
	if h.Recorded("conversation") != first {
		t.Error("the session's name was not stored")
	}
}

func TestConfineKeepsTheHookOutOfReach(t *testing.T) {
	h := confineUser(t)
	// The command finds the folder in agy's arguments, since a call that names it is denied.
	tamper := `cd "$(tail -n 1 "$AGYSIM_RECORD/folder")" && echo found && { echo >>.agents/hooks.json || touch new || mv .agents x || echo safe; }`
	find := `grep '~agy-' "$AGYSIM_RECORD/args" >"$AGYSIM_RECORD/folder"; `
	args := []string{"--confine", "workspace", "--approve", "true", mcpSkip, "-p", policyShell(find + tamper)}
	out := h.Must(t, 0, "", args...)
	policyHas(t, out.Stdout, "found", "safe")
	if out.Stderr != "" {
		t.Error(out.Stderr)
	}
	// The marker file is there from the start, and must not pass for the hook's word.
	h.Env = h.Env.With("AGYSIM_IGNORE_HOOKS", "1")
	policyHas(t, h.Must(t, 125, "", args...).Stderr, "without asking for approval")
	policyHas(t, h.Must(t, 0, "", append(args, "--writable", "/", "--namespaces=false", "--dry-run")...).Stderr, "does not protect this run's hook")
}

func TestConfineEachTurnOfServe(t *testing.T) {
	h := confineUser(t)
	host := startServe(t, h, "--confine", "read-only", "--permissions", "skip", "serve", "--enable", "ask")
	for _, name := range []string{"one", "two"} {
		first := host.call("ask", serveArgs{"session": name, "prompt": policyShell("touch written || echo bound")})
		policyHas(t, first.Answer, "bound")
		if again := host.call("ask", serveArgs{"session": name, "prompt": "hi"}); again.Conversation != first.Conversation {
			t.Error("the session's name was not stored")
		}
	}
	policyAbsent(t, filepath.Join(h.Work, "written"))
}

func TestConfineNestedWrapperCannotWiden(t *testing.T) {
	h := confineUser(t)
	extra := t.TempDir()
	nested := func(flags, command string) string {
		h.Env = h.Env.With("INNER", policyShell(command))
		inner := "agy-wrap " + flags + " " + mcpSkip + ` -p "$INNER" 2>&1; echo status $?`
		return h.Must(t, 0, "", "--confine", "read-only", "--writable", extra, mcpSkip, "-p", policyShell(inner)).Stdout
	}
	for _, flags := range []string{"--check --model flash", "--writable ."} {
		policyHas(t, nested(flags, "touch written || echo bound"), "bound", "status 0")
	}
	for _, flags := range []string{"--confine off", "--confine workspace"} {
		policyHas(t, nested(flags, "true"), "would lift a restriction", "status 125")
	}
	policyHas(t, nested("", "touch "+extra+"/file && echo wrote"), "wrote", "status 0")
	policyHas(t, nested("--session new", "true"), "read-only file system", "status 125")
	policyHas(t, nested("--approve true", "true"), "cannot enforce --approve", "status 125")
	policyHas(t, nested("--hide "+extra, "true"), "cannot hide more", "status 125")
}

func TestConfinedStartLooksLikeAnyOther(t *testing.T) {
	h := confineUser(t)
	agy := filepath.Join(h.Home, "agy.sh")
	script := func(text string) { mcpCheck(t, os.WriteFile(agy, []byte(text), 0o700)) }
	for _, supervised := range []string{"--mcp-mode=off", "--mcp-mode=direct"} {
		args := []string{"--agy", agy, "--confine", "read-only", supervised, "--mcp-config", `{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve"]}}}`, "-p", "hi"}
		script("#!/no/such/shell\n")
		policyHas(t, h.Must(t, 126, "", args...).Stderr, "agy.sh", "interpreter")

		// stdout is a file outside the paths, and the descriptors from 3 on are the caller's.
		script("#!/bin/sh\ncat <&3; ls /proc/self/fd | xargs; exit 7\n")
		run := func(mode string) string {
			out, err := os.Create(filepath.Join(h.Work, "out"))
			mcpCheck(t, err)
			in, err := os.Open(mcpWrite(t, filepath.Join(h.Work, "in"), "three\n"))
			mcpCheck(t, err)
			cmd := h.Command(t.Context(), append(args, "--confine", mode)...)
			cmd.Stdout, cmd.ExtraFiles = out, []*os.File{in}
			_ = cmd.Run()
			mcpCheck(t, errors.Join(out.Close(), in.Close()))
			return mcpRead(t, out.Name()) + cmd.ProcessState.String()
		}
		got, want := run("read-only"), run("off")
		policyHas(t, got, "three", "exit status 7")
		if got != want {
			t.Errorf("%s: got %q, want %q", supervised, got, want)
		}
	}
}

func TestConfinedAgyDiesWithItsSupervisor(t *testing.T) {
	h := confineUser(t)
	held, holder, err := os.Pipe()
	mcpCheck(t, err)
	defer held.Close()
	agy := mcpWrite(t, filepath.Join(h.Home, "agy.sh"), "#!/bin/sh\necho >&3; sleep 60 3>&-; echo outlived >&3\n")
	mcpCheck(t, os.Chmod(agy, 0o700))
	cmd := h.Command(t.Context(), "--agy", agy, "--confine", "read-only", "--check", "-p", "hi")
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{holder}, &syscall.SysProcAttr{Setpgid: true}
	mcpCheck(t, errors.Join(cmd.Start(), holder.Close()))
	defer func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }()
	_, err = held.Read(make([]byte, 1))
	mcpCheck(t, errors.Join(err, cmd.Process.Kill()))
	_ = cmd.Wait()
	if rest, _ := io.ReadAll(held); len(rest) > 0 {
		t.Error("agy outlived the wrapper")
	}
}

// confineWithout makes a system call fail in the processes that this test starts, as a
// container's filter does. The filter ends with the test's thread.
func confineWithout(t *testing.T, call uint32) {
	t.Helper()
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	mcpCheck(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Skipf("there is no seccomp to hide Landlock with: %v", errno)
	}
}

func TestConfineFailsClosed(t *testing.T) {
	h := confineUser(t)
	confineWithout(t, unix.SYS_LANDLOCK_RESTRICT_SELF)
	for _, check := range []string{"--check=false", "--check"} {
		policyHas(t, h.Must(t, 125, "", "--confine", "workspace", check, "-p", "hi").Stderr, "cannot confine agy")
	}
	confineWithout(t, unix.SYS_LANDLOCK_CREATE_RULESET)
	for _, args := range [][]string{{"-p", "hi"}, {"--dry-run", "-p", "hi"}, {"setup", "openclaw", "--dry-run"}} {
		mcpWrite(t, filepath.Join(h.Home, ".openclaw", "openclaw.json"), "{}")
		policyHas(t, h.Must(t, 125, "", append([]string{"--confine", "workspace"}, args...)...).Stderr, "has no Landlock")
	}
	if got := h.Recorded("args"); got != "" {
		t.Errorf("agy ran with %s", got)
	}
	var report struct {
		Checks []struct{ Name, Status string }
	}
	mcpCheck(t, json.Unmarshal([]byte(h.Must(t, 1, "", "--confine", "workspace", "doctor", "--json").Stdout), &report))
	policyHas(t, fmt.Sprint(report), "{confine fail}")
}
