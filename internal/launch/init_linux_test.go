package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// await reads until want has come, and returns all that it read.
func await(t *testing.T, from *bufio.Reader, want string) string {
	t.Helper()
	var got []byte
	for !strings.HasSuffix(string(got), want) {
		b, err := from.ReadByte()
		if err != nil {
			t.Fatalf("waiting for %q, got %q and %v", want, got, err)
		}
		got = append(got, b)
	}
	return string(got)
}

func TestStatusComesOutUnchanged(t *testing.T) {
	needNamespaces(t)
	for script, want := range map[string]Status{
		"exit 0": {}, "exit 143": {Code: 143}, "kill $$": {Signal: syscall.SIGTERM}, "kill -KILL $$": {Signal: syscall.SIGKILL},
		"(exit 3 &); (true &) | cat; exit 4": {Code: 4},
	} {
		child, err := Start(shell("/", Sandbox{Namespaces: true}, script), Streams{})
		must(t, err)
		if got := child.Wait(); got != want {
			t.Errorf("%s: got %v, want %v", script, got, want)
		}
	}
}

func TestNothingInsideSurvives(t *testing.T) {
	needNamespaces(t)
	// The output ends only when the last process that holds it has.
	const script = "setsid sleep 1000 & echo ready; read"
	for name, c := range map[string]struct {
		end  func(*Child, *os.File)
		want Status
	}{
		"its end":  {func(_ *Child, stdin *os.File) { _, _ = stdin.WriteString("\n") }, Status{}},
		"Stop":     {func(child *Child, _ *os.File) { child.Stop(time.Hour) }, Status{Signal: syscall.SIGTERM}},
		"Stop now": {func(child *Child, _ *os.File) { child.Stop(0) }, Status{Signal: syscall.SIGKILL}},
		"KillTree": {func(child *Child, _ *os.File) { child.KillTree() }, Status{Signal: syscall.SIGKILL}},
	} {
		childIn, stdin, err := os.Pipe()
		must(t, err)
		stdout, childOut, err := os.Pipe()
		must(t, err)
		child, err := Start(shell("/", Sandbox{Namespaces: true}, script), Streams{In: childIn, Out: childOut})
		must(t, err)
		closeAll([]*os.File{childIn, childOut})
		await(t, bufio.NewReader(stdout), "ready\n")
		c.end(child, stdin)
		if got := child.Wait(); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		_, _ = io.ReadAll(stdout)
		closeAll([]*os.File{stdin, stdout})
	}

	cmd := wrapper(t, stopsTruncation, "setsid sleep 1000 & echo ready; wait")
	stdout := startReading(t, cmd)
	await(t, stdout, "ready\n")
	must(t, cmd.Process.Kill())
	_, _ = io.ReadAll(stdout)
}

func TestNothingRunsOnceTheProgramHasEnded(t *testing.T) {
	needNamespaces(t)
	stdout, childOut, err := os.Pipe()
	must(t, err)
	defer stdout.Close()
	child, err := Start(shell("/", Sandbox{Namespaces: true}, "for _ in {1..20}; do setsid sleep 1000 & done"), Streams{Out: childOut})
	must(t, errors.Join(err, childOut.Close()))
	child.Wait()
	pipe := []unix.PollFd{{Fd: int32(stdout.Fd())}}
	if _, err := unix.Poll(pipe, 0); err == nil && pipe[0].Revents&unix.POLLHUP == 0 {
		t.Error("a process still holds the output")
	}
}

func startReading(t *testing.T, cmd *exec.Cmd) *bufio.Reader {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return bufio.NewReader(stdout)
}

func TestSignalsArePassedOnOnce(t *testing.T) {
	onEachLandlock(t, func(t *testing.T, version int) {
		cmd := wrapper(t, version, `for s in HUP INT QUIT USR1 TERM; do trap "echo $s" $s; done; trap 'exit 7' USR2
echo ready; while :; do sleep 0.01; done`)
		stdout := startReading(t, cmd)
		got := await(t, stdout, "ready\n")
		for _, sig := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGTERM} {
			must(t, cmd.Process.Signal(sig))
			got += await(t, stdout, "\n")
		}
		must(t, cmd.Process.Signal(syscall.SIGUSR2))
		rest, _ := io.ReadAll(stdout)
		_ = cmd.Wait()
		if got += string(rest); got != "ready\nQUIT\nUSR1\nTERM\n" || cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("got %q and %v", got, cmd.ProcessState)
		}
	})
}

func TestSignalsStayInside(t *testing.T) {
	onEachLandlock(t, func(t *testing.T, version int) {
		// The wrapper is in the same group, and would die of SIGABRT.
		cmd := wrapper(t, version, `
[ $PPID = 1 ] || { echo 'not in a namespace of its own'; exit; }
kill -TERM 1 2>/dev/null; kill -SEGV 1 2>/dev/null; kill -KILL 1 2>/dev/null
yes 'timeout 0.05 bash -c "sleep 1000; :"; [ $? = 124 ]'
sleep 1000 & trap 'echo own' ABRT; ulimit -c 0
kill -ABRT 0; wait $!; wait $! 2>/dev/null; echo $?`)
		if out, err := cmd.Output(); err != nil || string(out) != "own\n134\n" {
			t.Errorf("got %q, %v", out, err)
		}
	})
}

func TestTerminalWorks(t *testing.T) {
	script := fmt.Sprintf(`echo "on $(tty)" > /dev/stderr; exec %q converse < /dev/tty`, testBinary(t))
	onEachLandlock(t, func(t *testing.T, version int) {
		for namespaces, terminal := range map[bool]string{true: "/dev/console", false: "/dev/pts/"} {
			// A shell with job control, which says when its job stops.
			cmd := exec.Command("/bin/bash", "-mc", `"$@"; echo stopped 1; fg >/dev/null; echo stopped 2; fg >/dev/null; echo "status $?"`,
				"bash", testBinary(t), "wrapper", fmt.Sprint(version), fmt.Sprint(namespaces), script)
			keyboard, err := pty.Start(cmd)
			must(t, err)
			screen := bufio.NewReader(keyboard)
			var shown string
			for _, step := range [][2]string{
				{"", "on " + terminal}, {"a\n", "<a>"}, {"\x03", "got INT"}, {"b\n", "<b>"},
				{"\x1a", "stopped 1"}, {"c\n", "<c>"}, {"stop\n", "stopped 2"}, {"end\n", "status "}, {"", "\n"},
			} {
				_, err := keyboard.WriteString(step[0])
				must(t, err)
				shown += await(t, screen, step[1])
			}
			if strings.Count(shown, "got INT") != 1 || !strings.HasSuffix(shown, "status 9\r\n") {
				t.Errorf("got %q", shown)
			}
			must(t, cmd.Wait())
			must(t, keyboard.Close())
		}
	})
}

func TestOnlyInheritedDescriptorsReachTheProgram(t *testing.T) {
	onEachLandlock(t, func(t *testing.T, version int) {
		file, err := os.Open(tree(t, "given") + "/given")
		must(t, err)
		defer file.Close()
		const list = "ls /proc/$$/fd; :"
		plain, cmd := exec.Command("/bin/bash", "-c", list), wrapper(t, version, "cat <&3; "+list)
		plain.ExtraFiles, cmd.ExtraFiles = []*os.File{file}, []*os.File{file}
		want, err := plain.Output()
		must(t, err)
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "given"+string(want) {
			t.Errorf("got %q and %v, want %q", out, err, want)
		}
	})
}

func TestStartFailsWithItsCause(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "real/file")
	must(t, os.Symlink("real", dir+"/link"))
	for want, c := range map[string]struct {
		code    exit.Code
		command Command
	}{
		"has gone":         {exit.NotFound, Command{Path: dir + "/none", Sandbox: &Sandbox{Namespaces: true}}},
		"holds a NUL":      {exit.Usage, shell(dir, Sandbox{Namespaces: true}, "\x00")},
		"symbolic link":    {exit.Failed, shell(dir, Sandbox{Namespaces: true, Writable: []string{dir + "/link"}}, "")},
		"out of reach":     {exit.Failed, shell(dir+"/real", Sandbox{Namespaces: true, Hidden: []string{dir}}, "")},
		"cannot be hidden": {exit.Failed, shell(dir, Sandbox{Namespaces: true, Hidden: []string{"/"}}, "")},
		"need namespaces":  {exit.Failed, shell(dir, Sandbox{Hidden: []string{dir}}, "")},
		"already in use":   {exit.Failed, shell(dir, Sandbox{Namespaces: true, Ports: []Port{{Address: "127.0.0.1:80"}, {Address: "127.0.0.1:80"}}}, "")},
	} {
		_, err := new(Supervisor).Start(c.command, Streams{})
		if exit.CodeOf(err, 0) != c.code || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %d and %q", err, c.code, want)
		}
	}
}

func TestExecRefusesNamespaces(t *testing.T) {
	if err := Exec(Command{Path: "/bin/false", Sandbox: &Sandbox{Namespaces: true}}); exit.CodeOf(err, 0) != exit.Failed {
		t.Errorf("got %v", err)
	}
}

func BenchmarkStart(b *testing.B) {
	needNamespaces(b)
	dir := b.TempDir()
	for _, name := range []string{"/hooks", "/keys"} {
		must(b, os.Mkdir(dir+name, 0o700))
	}
	writable := []string{"/dev", dir}
	for name, box := range map[string]*Sandbox{
		"plain": nil, "Landlock": {Writable: writable},
		"namespaces": {
			Writable: writable, Namespaces: true, ReadOnly: []string{dir + "/hooks"}, Hidden: []string{dir + "/keys"},
			Ports: []Port{{"127.0.0.1:80", func(net.Listener) {}}, {"127.0.0.1:81", func(net.Listener) {}}},
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(b, Run(b.Context(), Command{Path: "/bin/true", Sandbox: box}, Streams{}))
			}
		})
	}
}
