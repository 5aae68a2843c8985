//go:build outside && linux

package outside

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"agy-wrap/internal/settings"
	"agy-wrap/internal/test/testkit"
)

// A tabbingShell is a real interactive shell on a terminal. In it agy-wrap is
// a function that prints its arguments, while completion calls the binary.
type tabbingShell struct {
	t   *testing.T
	tty *os.File
}

func startTabbingShell(t *testing.T, h *testkit.Home, name string) tabbingShell {
	const posix = `agy-wrap() { printf '<%s>' "$@"; echo END$((1+1)); }; PS1='READY> '` + "\n"
	shell := map[string]struct {
		args     []string
		rc, text string
	}{
		"bash": {[]string{"--noprofile", "--rcfile", filepath.Join(h.Home, ".bashrc")}, ".bashrc", `eval "$(agy-wrap completion bash)"; ` + posix},
		"zsh":  {[]string{"--no-globalrcs"}, ".zshrc", "autoload compinit; compinit -u -D; source <(agy-wrap completion zsh); " + posix},
		// As a package installs it.
		"zsh from fpath": {[]string{"--no-globalrcs"}, ".zshrc", "agy-wrap completion zsh >~/_agy-wrap; fpath=(~ $fpath); autoload compinit; compinit -u -D; " + posix},
		"fish": {nil, ".config/fish/config.fish", "agy-wrap completion fish | source\nset fish_autosuggestion_enabled 0\n" +
			"function agy-wrap; printf '<%s>' $argv; echo END(math 1+1); end\nfunction fish_prompt; echo 'READY> '; end\n"},
	}[name]
	// With this folder there, fish starts no background job to fill it.
	for _, dir := range []string{".config/fish", ".cache/fish/generated_completions", ".local/share/fish/generated_completions"} {
		if err := os.MkdirAll(filepath.Join(h.Home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(h.Home, shell.rc), []byte(shell.text), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, strings.Fields(name)[0], append(shell.args, "-i")...)
	cmd.Dir, cmd.Env = h.Work, h.Env.With("TERM", "dumb").With("LC_ALL", "C.UTF-8")
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 500})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = cmd.Wait(); _ = tty.Close() })
	s := tabbingShell{t, tty}
	s.readUntil("READY>")
	return s
}

// readUntil reads until each of the marks has come, in order.
func (s tabbingShell) readUntil(marks ...string) string {
	var seen []byte
	for at := 0; len(marks) > 0; {
		if i := bytes.Index(seen[at:], []byte(marks[0])); i >= 0 {
			at, marks = at+i, marks[1:]
			continue
		}
		buf := make([]byte, 4096)
		n, err := s.tty.Read(buf)
		if err != nil {
			s.t.Fatalf("no %q (%v) in %q", marks[0], err, seen)
		}
		seen = append(seen, buf[:n]...)
	}
	return string(seen)
}

func TestShellCompletions(t *testing.T) {
	const awkward = "odd name: $(touch made) `touch made` 'a' \"b\" \\ * é!"
	for _, name := range []string{"bash", "zsh", "zsh from fpath", "fish"} {
		t.Run(name, func(t *testing.T) {
			h := testkit.User(t)
			var turn struct {
				ID string `json:"conversation_id"`
			}
			out := h.Must(t, 0, "", "--session", awkward, "--output-format", "json", "-p", "a title: $(touch made)")
			if err := json.Unmarshal([]byte(out.Stdout), &turn); err != nil {
				t.Fatal(err)
			}
			h.Must(t, 0, "", "--session", "tg:group:42", "--conversation", turn.ID, "-p", "hello")
			mustRunIn(t, h.Work, "mkdir", "notes.d")
			mustRunIn(t, h.Work, "touch", "notes.txt")
			calls := h.Recorded("calls.jsonl")

			shell := startTabbingShell(t, h, name)
			for typed, want := range map[string]string{
				"famil":                         "<families>",
				"mic-":                          "<mic-serve>",
				"quota --gr":                    "<quota><--group>",
				"setup openc":                   "<setup><openclaw>",
				"completion fi":                 "<completion><fish>",
				"--dangerously":                 "<--dangerously-skip-permissions>",
				"-p 'two words' --thinking ul":  "<-p><two words><--thinking><ultra>",
				"--model gemini-4-neon-x":       "<--model><gemini-4-neon-xhigh>",
				"--model=flash-h":               "<--model=flash-high>",
				"--prompt-file notes.t":         "<--prompt-file><notes.txt>",
				"--prompt-file=notes.t":         "<--prompt-file=notes.txt>",
				"--add-dir no":                  "<--add-dir><notes.d",
				"--conversation " + turn.ID[:8]: "<--conversation><" + turn.ID + ">",
				"sessions show " + turn.ID[:8]:  "<sessions><show><" + turn.ID + ">",
				"--session tg:gr":               "<--session><tg:group:42>",
				"--session od":                  "<--session><" + awkward + ">",
				`--session odd\ na`:             "<--session><" + awkward + ">",
				"--session 'odd n":              "<--session><" + awkward + ">",
				`--session "odd n`:              "<--session><" + awkward + ">",
			} {
				if _, err := shell.tty.WriteString("agy-wrap " + typed + "\t\r"); err != nil {
					t.Fatal(err)
				}
				if got := shell.readUntil("END2", "READY>"); !strings.Contains(got, want) {
					t.Errorf("%s<Tab> did not give %s:\n%q", typed, want, got)
				}
			}
			if _, err := os.Stat(filepath.Join(h.Work, "made")); err == nil {
				t.Error("the shell ran part of a name or title")
			}
			if h.Recorded("calls.jsonl") != calls {
				t.Error("completing ran agy")
			}
		})
	}
}

func TestManPage(t *testing.T) {
	h := testkit.User(t)
	man := exec.Command("man", "--warnings=w", "-l", "-")
	var warnings strings.Builder
	man.Env, man.Stderr = h.Env.With("MANWIDTH", "100"), &warnings
	man.Stdin = strings.NewReader(h.Must(t, 0, "", "completion", "man").Stdout)
	page, err := man.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("man: %v\n%s", err, &warnings)
	}
	for _, s := range settings.New().All() {
		if !strings.Contains(string(page), "  --"+s.Name) {
			t.Errorf("the page lacks --%s", s.Name)
		}
	}
}
