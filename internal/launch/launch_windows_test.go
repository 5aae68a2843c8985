package launch

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// TestMain lets the test binary play the programs that the tests start.
func TestMain(m *testing.M) {
	switch role := os.Getenv("ROLE"); role {
	case "":
		m.Run()
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[1:])
	case "sleep":
		time.Sleep(time.Minute)
	default: // It starts a sleeper that holds stdout, and ends with its stdin.
		flags, _ := strconv.Atoi(role)
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stdout = append(os.Environ(), "ROLE=sleep"), os.Stdout
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: uint32(flags)}
		if err := cmd.Start(); err != nil {
			panic(err)
		}
		fmt.Println(cmd.Process.Pid)
		_, _ = io.Copy(io.Discard, os.Stdin)
		fmt.Println("last words")
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	check(t, err)
	return path
}

func TestWhatAChildLeavesRunning(t *testing.T) {
	for name, c := range map[string]struct {
		flags                       int
		stopped, detached, survives bool
	}{
		"after its own end":    {survives: true},
		"after a stop":         {stopped: true},
		"after a detached run": {detached: true},
		"outside the job":      {flags: windows.CREATE_BREAKAWAY_FROM_JOB, stopped: true, survives: true},
	} {
		t.Run(name, func(t *testing.T) {
			output, childOut, err := NewOutput()
			check(t, err)
			defer output.Close()
			childIn, stdin, err := os.Pipe()
			check(t, err)
			defer stdin.Close()
			command := Command{Path: self(t), Env: append(os.Environ(), "ROLE="+strconv.Itoa(c.flags)), Detached: c.detached}
			child, err := Start(command, Streams{In: childIn, Out: childOut})
			check(t, errors.Join(err, childIn.Close(), childOut.Close()))
			lines := bufio.NewReader(output)
			var pid uint32
			_, err = fmt.Fscanln(lines, &pid)
			check(t, err)
			sleeper, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, pid)
			check(t, err)
			defer windows.CloseHandle(sleeper)
			defer windows.TerminateProcess(sleeper, 1)

			want := ""
			if c.stopped {
				child.Stop(time.Minute)
			} else {
				want = "last words\n"
				check(t, stdin.Close())
			}
			child.Wait()
			output.ChildEnded()
			time.Sleep(200 * time.Millisecond) // A slow reader comes after the deadline.
			if rest, err := io.ReadAll(lines); err != nil || string(rest) != want {
				t.Errorf("the output ends in %q (%v), want %q", rest, err, want)
			}
			wait := uint32(30_000)
			if c.survives {
				wait = 0
			}
			if state, _ := windows.WaitForSingleObject(sleeper, wait); (state != windows.WAIT_OBJECT_0) != c.survives {
				t.Errorf("the grandchild's state is %d; should it run: %t", state, c.survives)
			}
		})
	}
}

// echoed returns the arguments that the role echo got through c.
func echoed(t *testing.T, c Command) (args []string, err error) {
	t.Helper()
	var out strings.Builder
	c.Env = append(os.Environ(), "ROLE=echo")
	if err := Run(t.Context(), c, Streams{Out: &out, Err: &out}); err != nil {
		return nil, fmt.Errorf("%w: %s", err, &out)
	}
	err = json.Unmarshal([]byte(out.String()), &args)
	return args, err
}

func TestABatchFileGetsText(t *testing.T) {
	script := filepath.Join(t.TempDir(), "my agy.CMD")
	check(t, os.WriteFile(script, []byte(`@"`+self(t)+"\" %*\r\n"), 0o700))
	for _, args := range [][]string{
		{"-p", "two words", "", `C:\a b\`, "--x=1,2;3"},
		{"a & echo b", "a|b", "(c) > d", "x^y"},
		{`{"a": "b c"}`},
	} {
		got, err := echoed(t, Command{Path: script, Args: args})
		if err != nil || !slices.Equal(got, args) {
			t.Errorf("gave %q, got %q (%v)", args, got, err)
		}
	}
	for want, args := range map[string][]string{
		"line break":    {"one\ntwo"},
		"percent signs": {"100%", "%OS%"},
		"double quote":  {`"`, "a & echo b"},
		"cmd.exe takes": {strings.Repeat("x", MaxShellLine)},
	} {
		if _, err := echoed(t, Command{Path: script, Args: args}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", args, err, want)
		}
	}
}

func TestShellLineKeepsAPathWhole(t *testing.T) {
	program, err := os.ReadFile(self(t))
	check(t, err)
	for name, quoted := range map[string]bool{`plain\x.exe`: false, `two words\x & (y).exe`: true} {
		path := filepath.Join(t.TempDir(), name)
		check(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, program, 0o700)))
		line, err := ShellLine(path, "--a=1", "b")
		check(t, err)
		c, err := Shell(line)
		check(t, err)
		got, err := echoed(t, c)
		if err != nil || !slices.Equal(got, []string{"--a=1", "b"}) || (quoted && !NeedsDoubleQuotes(path)) {
			t.Errorf("%s: got %q (%v)", line, got, err)
		}
	}
	if line, err := ShellLine(`C:\%OS%\x.exe`); err == nil {
		t.Errorf("got %s", line)
	}
	if line, err := ShellLine(`C:\x.exe`, "a&b"); err == nil {
		t.Errorf("got %s", line)
	}
}
