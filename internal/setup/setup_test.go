package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
)

// TestCopy takes Windows's way on every system.
func TestCopy(t *testing.T) {
	dir := t.TempDir()
	write := func(path, content string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	self := filepath.Join(dir, "agy-wrap")
	shim, err := NewShim(environ.Env{"XDG_DATA_HOME=" + dir + "/data"}, self)
	if err != nil {
		t.Fatal(err)
	}
	shim.copied = true
	want := func(state State, content string) {
		t.Helper()
		got, err := shim.State()
		if data, _ := os.ReadFile(shim.Path); got != state || err != nil || string(data) != content {
			t.Fatalf("state %d (%v) with %q, want %d with %q", got, err, data, state, content)
		}
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	write(self, "release 1")
	must(shim.Install())
	want(Current, "release 1")
	write(self, "release 2")
	want(Outdated, "release 1")
	must(shim.Install())
	want(Current, "release 2")
	write(self, "release 3")
	must(shim.Remove())
	want(Absent, "")

	must(shim.Install())
	write(shim.Path, "the real agy")
	if shim.Install() == nil || shim.Remove() == nil {
		t.Error("someone else's file was not refused")
	}
	want(Foreign, "the real agy")
}

const awkward = `/a b/it's "q" $HOME $(id) \ \\ ` + "`id` # é’ * ~ !"

func TestShellsReadValuesBack(t *testing.T) {
	for shell, format := range map[string]Format{"sh": Sh, "bash": Sh, "zsh": Sh, "fish": Fish} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil || runtime.GOOS == "windows" {
				t.Skip("no such shell here")
			}
			set, _ := format.Set(Variable{"VALUE", awkward})
			path, _ := format.PathLine(awkward)
			cmd := exec.Command(shell, "-c", set+"\n"+path+"\nprintenv VALUE; printenv PATH")
			cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8"}
			out, err := cmd.Output()
			if err != nil || !strings.HasPrefix(string(out), awkward+"\n"+awkward+":/") {
				t.Errorf("%s\n%s\ngave %q, %v", set, path, out, err)
			}
		})
	}
}

func TestOtherFormats(t *testing.T) {
	for _, c := range []struct {
		format      Format
		value, want string // want is "" for a refusal
	}{
		{Dotenv, `C:\it's #1`, `V='C:\\it\'s #1'`},
		{Dotenv, "/a/${HOME}", ""},
		{PowerShell, `C:\it's $x ’`, `$env:V = 'C:\it''s $x ’’'`},
		{Sh, "/a\nb", ""},
		{Fish, "/a\x1b[2J", ""},
	} {
		if got, err := c.format.Set(Variable{"V", c.value}); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%s of %q = %q, %v; want %q", c.format, c.value, got, err, c.want)
		}
	}
}
