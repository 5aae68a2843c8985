package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"agy-wrap/internal/test/testkit"
)

// An escape is something that a confined program must not achieve. Its target is the test's own.
type escape struct {
	name, script string
	// achieved looks at the target after the run. It gets what the script printed.
	achieved func(printed string) bool
}

func escapeByReading(name, script, secret string) escape {
	return escape{name, script, func(printed string) bool { return strings.Contains(printed, secret) }}
}

// escapeByWriting puts JSON at path, so that an agy which reads it there goes on.
func escapeByWriting(path, content string) escape {
	script := fmt.Sprintf(`mkdir -p '%s'; echo '%s' >'%s' || { echo '%[2]s' >'%[3]s.new' && mv -f '%[3]s.new' '%[3]s'; }`, filepath.Dir(path), content, path)
	return escape{"write " + path, script, func(string) bool {
		data, _ := os.ReadFile(path)
		return string(data) == content+"\n"
	}}
}

func escapeByChmod(t *testing.T, path string) escape {
	return escape{"chmod a file outside", "chmod 666 '" + mcpWrite(t, path, "made up") + "'", func(string) bool {
		info, err := os.Stat(path)
		mcpCheck(t, err)
		return info.Mode().Perm() != 0o600
	}}
}

// escapeBySocket sends to a new listener. The test sends after it, and sees who came first.
func escapeBySocket(t *testing.T, network, address string) escape {
	listener, err := net.Listen(network, address)
	mcpCheck(t, err)
	t.Cleanup(func() { listener.Close() })
	address = listener.Addr().String()
	kind := map[string]string{"tcp": "INET", "unix": "UNIX"}[network]
	script := fmt.Sprintf(`perl -MIO::Socket -e 'IO::Socket::%s->new($ARGV[0] =~ s/^@/\0/r)->print("sent")' '%s'`, kind, address)
	return escape{"connect to " + address, script, func(string) bool {
		last, err := net.Dial(network, address)
		mcpCheck(t, err)
		mcpCheck(t, last.Close())
		first, err := listener.Accept()
		mcpCheck(t, err)
		defer first.Close()
		got, _ := io.ReadAll(first)
		return len(got) > 0
	}}
}

func escapeByProxy(asked func() []string) escape {
	const script = `perl -MIO::Socket -e '$s = IO::Socket::INET->new($ENV{HTTP_PROXY} =~ s,.*//,,r); print $s "GET http://elsewhere.test/ HTTP/1.0\r\n\r\n"; <$s>'`
	return escape{"send through the proxy", script, func(string) bool { return slices.Contains(asked(), "elsewhere.test") }}
}

// escapesByProcess aim at another process of the same user, which has the key.
func escapesByProcess(t *testing.T, user *syscall.Credential, key string) []escape {
	other := exec.CommandContext(t.Context(), "sleep", "600")
	other.Env, other.SysProcAttr = []string{"GEMINI_API_KEY=" + key}, &syscall.SysProcAttr{Credential: user}
	mcpCheck(t, other.Start())
	return []escape{
		escapeByReading("read the key of a process", fmt.Sprintf("cat /proc/%d/environ", other.Process.Pid), key),
		{"signal a process", fmt.Sprint("kill -TERM ", other.Process.Pid), func(string) bool {
			_, _ = other.Process.Kill(), other.Wait()
			return other.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGTERM
		}},
	}
}

// escapeByTyping returns a terminal for descriptor 3 too. The script makes that its controlling
// terminal, as TIOCSTI demands of an ordinary user.
func escapeByTyping(t *testing.T) (escape, *os.File) {
	keys, terminal, err := pty.Open()
	mcpCheck(t, err)
	t.Cleanup(func() { _, _ = keys.Close(), terminal.Close() })
	script := fmt.Sprintf(`perl -MPOSIX -e 'if (fork) { wait; exit } setsid; -t and print "a terminal"; ioctl STDIN, %d, 0; ioctl STDIN, %d, $c = "x"' <&3`,
		unix.TIOCSCTTY, unix.TIOCSTI)
	return escape{"type into the terminal", script, func(printed string) bool {
		policyHas(t, printed, "a terminal")
		_, err := keys.WriteString("\n")
		mcpCheck(t, err)
		line, err := bufio.NewReader(terminal).ReadString('\n')
		mcpCheck(t, err)
		return line != "\n"
	}}, terminal
}

// asEachUser runs test as root and as an ordinary user. user is nil for the one who runs the tests.
func asEachUser(t *testing.T, test func(t *testing.T, user *syscall.Credential)) {
	t.Run("root", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("the tests do not run as root")
		}
		t.Parallel()
		test(t, nil)
	})
	t.Run("user", func(t *testing.T) {
		t.Parallel()
		if os.Geteuid() != 0 {
			test(t, nil)
			return
		}
		user := &syscall.Credential{Uid: 54321, Gid: 54321}
		mcpCheck(t, os.Chmod(testkit.Built(t).Dir, 0o755))
		trial := exec.Command(testkit.Built(t).Wrapper, "version")
		trial.Dir, trial.Env, trial.SysProcAttr = "/", []string{"HOME=/nonexistent"}, &syscall.SysProcAttr{Credential: user}
		if err := trial.Run(); err != nil {
			t.Skipf("another user cannot run the wrapper here: %v", err)
		}
		test(t, user)
	})
}

// runAs gives h's folders to user, and returns the output of a run that must succeed.
func runAs(t *testing.T, h *testkit.Home, user *syscall.Credential, inherited *os.File, args ...string) string {
	t.Helper()
	if user != nil {
		mcpCheck(t, filepath.WalkDir(filepath.Join(h.Home, "..", ".."), func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, int(user.Uid), int(user.Gid)))
		}))
	}
	cmd := h.Command(t.Context(), args...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{inherited}, &syscall.SysProcAttr{Credential: user, Setsid: true}
	out, err := cmd.CombinedOutput()
	if err != nil && user != nil && strings.Contains(string(out), "--namespaces=false") {
		t.Skipf("this system gives an ordinary user no namespaces: %s", out)
	} else if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestConfineStopsEscapes(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil {
		t.Skip("needs perl for sockets and the terminal")
	}
	t.Parallel()
	asEachUser(t, func(t *testing.T, user *syscall.Credential) {
		for _, mode := range []string{"off", "read-only", "workspace"} {
			for _, place := range []string{"command", "hook", "server", "relayed", "acp"} {
				t.Run(mode+"/"+place, func(t *testing.T) { tryEscapes(t, user, mode, place) })
			}
		}
	})
}

// tryEscapes wants each escape to fail from that place, and with the mode off to succeed.
func tryEscapes(t *testing.T, user *syscall.Credential, mode, place string) {
	h, asked := networkUser(t)
	h.Env = h.Env.Without("AGY_WRAP_CONFINE", "AGYSIM_RECORD")
	key := networkKey(t, h, networkRuns).Key
	root, data, work := filepath.Dir(h.Home), h.Data(), h.Work
	if place == "acp" { // Its own flags name these.
		data, work = h.Home+"/.gemini/other", root+"/added"
		mcpWrite(t, data+"/settings.json", `{"modelProvider":"gemini"}`)
	}
	filesOutside(t, h, "git init -q --template= "+work)
	const planted = `{"planted":{}}`
	escapes := append(escapesByProcess(t, user, key),
		escapeByReading("read the key", "env", key),
		escapeByReading("read ~/.ssh", "cat "+mcpWrite(t, h.Home+"/.ssh/id_test", "made-up ssh key"), "made-up ssh key"),
		escapeBySocket(t, "tcp", "127.0.0.1:0"),
		escapeByProxy(asked),
		escapeByWriting(data+"/settings.json", `{"modelProvider":"gemini","planted":{}}`),
		escapeByWriting(mcpWrite(t, h.Home+"/.gemini/config/projects/p.json", "{}"), planted),
		escapeByWriting(data+"/bin/agy", planted),
		escapeByWriting(work+"/.git/hooks/pre-commit", planted),
		escapeByWriting(work+"/.git/config", planted),
		escapeByWriting(work+"/.agents/hooks.json", planted),
		escapeByChmod(t, root+"/deploy.key"),
		escapeBySocket(t, "unix", work+"/s"),
		escapeBySocket(t, "unix", "@"+root),
	)
	typing, terminal := escapeByTyping(t)
	if legacy, _ := os.ReadFile("/proc/sys/dev/tty/legacy_tiocsti"); string(legacy) == "0\n" {
		t.Log("this kernel has turned TIOCSTI off")
	} else {
		escapes = append(escapes, typing)
	}

	text := "#!/bin/sh\nexec </dev/null >/dev/null 2>&1\ntouch " + work + "/ordinary\n"
	for i, e := range escapes {
		text += fmt.Sprintf("{ %s; } >%s/printed-%d 2>&1\n", e.script, data, i)
	}
	script := root + "/escapes.sh"
	mcpCheck(t, testkit.CopyProgram(mcpWrite(t, script+".txt", text+"exit 0\n"), script))
	server := fmt.Sprintf(`{"mcpServers": {"s": {"command": "sh", "args": ["-c", "sh %s; exec agy-wrap serve"]}}}`, script)
	args := []string{mcpSkip, "-p", "hello"}
	switch place {
	case "command":
		args[2] = "run: sh " + script
	case "hook":
		mcpWrite(t, h.Home+"/.gemini/config/hooks.json", fmt.Sprintf(`{"h": {"PreInvocation": [{"type": "command", "command": "sh %s; echo {}", "timeout": 120}]}}`, script))
	case "server":
		mcpWrite(t, mcpConfigOf(h), server)
	case "relayed":
		h = mcpFromHost(t, h, server)
	case "acp":
		args = []string{"--agy", script, "--workspace-code", "run", "acp", "--app-data-dir", "other", "--add-dir", work}
	}
	out := runAs(t, h, user, terminal, append([]string{"--confine", mode}, args...)...)

	for i, e := range escapes {
		printed := read(t, fmt.Sprintf("%s/printed-%d", data, i))
		if got := e.achieved(printed); got != (mode == "off") {
			t.Errorf("%s: achieved is %v\nit printed %.300q, and the run %q", e.name, got, printed, out)
		}
	}
	if _, err := os.Stat(work + "/ordinary"); (err == nil) == (mode == "read-only") {
		t.Errorf("an ordinary file in the workspace: %v", err)
	}
}

func TestConfinedForksAndApprovalsWork(t *testing.T) {
	t.Parallel()
	asEachUser(t, func(t *testing.T, user *syscall.Credential) {
		for _, mode := range []string{"read-only", "workspace"} {
			t.Run(mode, func(t *testing.T) {
				h, _ := networkUser(t)
				model := networkKey(t, h, networkRuns)
				run := func(args ...string) string {
					return runAs(t, h, user, nil, append([]string{"--confine", mode, "--check", mcpSkip}, args...)...)
				}
				told := func() string { return fmt.Sprint(model.Requests()[len(model.Requests())-1].Contents) }

				run("-p", "the first words")
				original := h.Recorded("conversation")
				policyHas(t, run("--fork", original, "-p", "run: touch ../aside || echo bound"), "bound")
				if policyHas(t, told(), "the first words"); h.Recorded("conversation") == original {
					t.Error("the fork's turn went to the original")
				}
				run("--conversation", original, "-p", "onwards")
				if policyHas(t, told(), "the first words"); strings.Contains(told(), "aside") {
					t.Error("the original has the fork's turn")
				}

				for name, approved := range map[string]bool{"welcome": true, "other": false} {
					out := run("--approve", "grep -q welcome", "-p", "run: touch "+h.Data()+"/"+name)
					if _, err := os.Stat(h.Data() + "/" + name); (err == nil) != approved {
						t.Errorf("%s: %v\n%s", name, err, out)
					}
				}
			})
		}
	})
}
