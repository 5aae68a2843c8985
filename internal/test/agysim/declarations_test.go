package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/gemini"
)

func TestAnUndeclaredCallIsRefusedBeforeAnyHook(t *testing.T) {
	line := gemini.Named("mkdir ran", "CommandLine")
	for name, c := range map[string]struct {
		version, tool string
		args          []gemini.Arg
		refusal       string
	}{
		"declared":                {"1.5.19", "run_command", []gemini.Arg{line}, ""},
		"an unknown argument":     {"1.5.19", "run_command", []gemini.Arg{line, gemini.Named("blue", "Colour")}, `no argument "Colour"`},
		"a dropped argument":      {"1.5.19", "run_command", []gemini.Arg{line, gemini.Named(".", "Cwd")}, `no argument "Cwd"`},
		"before it was dropped":   {"1.4.2", "run_command", []gemini.Arg{line, gemini.Named(".", "Cwd")}, ""},
		"an argument's lowercase": {"1.5.19", "run_command", []gemini.Arg{gemini.Named("mkdir ran", "commandline")}, `no argument "commandline"`},
		"a tool's earlier name":   {"1.5.19", "write_to_file", []gemini.Arg{gemini.Named("ran", "TargetFile")}, `unknown tool "write_to_file"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endpoint, err := gemini.Serve(gemini.Script(gemini.Do(gemini.Call{Tool: []string{c.tool}, Args: c.args, Verbatim: true})))
			if err != nil {
				t.Fatal(err)
			}
			defer endpoint.Close()
			home := t.TempDir()
			hooks := filepath.Join(home, ".agents", "hooks.json")
			if err := errors.Join(os.Mkdir(filepath.Dir(hooks), 0o700), appendFile(hooks, `{"a":{"PreToolUse":[{"hooks":[{"command":"mkdir hooked"}]}]}}`)); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command("agy", "--settings", `{"modelProvider":"gemini"}`, "--dangerously-skip-permissions", "-p", "Go.")
			cmd.Dir = home
			cmd.Env = endpoint.Env(environ.Env(os.Environ())).With("HOME", home).With("USERPROFILE", home).With("AGYSIM_VERSION", c.version)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			hooked, ran, allowed := exists(filepath.Join(home, ".agents", "hooked")), exists(filepath.Join(home, "ran")), c.refusal == ""
			if hooked != allowed || ran != allowed {
				t.Errorf("the hook ran: %t, the tool ran: %t", hooked, ran)
			}
			requests := endpoint.Requests()
			if told := requests[len(requests)-1].Results(); len(told) != 1 || !strings.Contains(told[0], c.refusal) {
				t.Errorf("the model was told %q", told)
			}
		})
	}
}
