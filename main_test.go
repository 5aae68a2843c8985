package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// TestScript runs testdata/script. Each script has agy-wrap and the fake agy,
// named agy, on PATH (both are in $BIN), $HOME at $WORK/home, agy's data in
// $DATA, and what the fake agy was given in rec/.
func TestScript(t *testing.T) {
	binaries := testkit.Built(t)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(e *testscript.Env) error {
			h, err := testkit.NewHome(binaries, e.WorkDir)
			if err != nil {
				return err
			}
			for _, entry := range h.Env {
				e.Setenv(environ.Name(entry), h.Env.Get(environ.Name(entry)))
			}
			e.Setenv("BIN", binaries.Dir)
			e.Setenv("DATA", h.Data())
			e.Setenv("JSONWORK", filepath.ToSlash(e.WorkDir)) // $WORK as it can stand in JSON
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name == "namespaces" {
				return launch.CheckNamespaces() == nil, nil
			}
			if name != "landlock" {
				return false, errors.New("unknown condition " + name)
			}
			return launch.CheckConfinement() == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "envfile": envfile, "argv": argv, "chomp": chomp, "fill": fill, "install": install,
		},
	})
}

func need(ts *testscript.TestScript, ok bool, usage string) {
	if !ok {
		ts.Fatalf("usage: %s", usage)
	}
}

// status N PROGRAM ARGS... is exec that wants the exit code N.
func status(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) >= 2, "status N PROGRAM ARGS...")
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exited.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// envfile NAME FILE sets a variable to a file's text, less a final newline.
func envfile(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "envfile NAME FILE")
	ts.Setenv(args[0], strings.TrimSuffix(ts.ReadFile(args[1]), "\n"))
}

// argv ARGS... wants agy's last run to have had exactly these arguments.
func argv(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg, "argv ARGS...")
	got := strings.TrimSuffix(ts.ReadFile(filepath.Join(ts.Getenv("AGYSIM_RECORD"), "args")), "\n")
	if want := strings.Join(args, "\n"); got != want {
		ts.Fatalf("agy got %q, want %q", strings.Split(got, "\n"), args)
	}
}

// chomp FILE... removes the final newline that a script's files always have.
func chomp(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) > 0, "chomp FILE...")
	for _, name := range args {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(strings.TrimSuffix(ts.ReadFile(name), "\n")), 0o600))
	}
}

// install FROM TO copies a program.
func install(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "install FROM TO")
	ts.Check(testkit.CopyProgram(ts.MkAbs(args[0]), ts.MkAbs(args[1])))
}

// fill FILE N writes N bytes of numbered lines.
func fill(ts *testscript.TestScript, neg bool, args []string) {
	need(ts, !neg && len(args) == 2, "fill FILE N")
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	var data []byte
	for i := 0; len(data) < n; i++ {
		data = append(data, "line "+strconv.Itoa(i)+" of a long text\n"...)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data[:n], 0o600))
}
