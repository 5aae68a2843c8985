// Command demo is a short tour of the wrapper, on the fake agy in a throwaway home.
// It fails if a step does not do what its title says.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "agywrap-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("Building agy-wrap and a fake agy with a scripted model. Both run offline, in a throwaway home.")
	binaries, err := testkit.BuildAll(dir)
	if err != nil {
		return err
	}
	steps := []struct {
		title string
		show  func(*testkit.Home) error
	}{
		{"Ask a question.", question},
		{"The model gives no answer. agy exits 0; with --check, the turn fails.", emptyTurn},
		{"Gemini's quota is spent, so the turn moves to another model.", recovery},
		{"A chat host repeats the history in every prompt. agy gets only what it has not seen.", strippedHistory},
	}
	for i, step := range steps {
		home, err := newHome(binaries, dir)
		if err != nil {
			return err
		}
		fmt.Printf("\n%d. %s\n\n", i+1, step.title)
		if err := step.show(home); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return nil
}

// newHome gives a step a home of its own, so that no spent quota carries over.
func newHome(binaries testkit.Binaries, parent string) (*testkit.Home, error) {
	dir, err := os.MkdirTemp(parent, "user")
	if err != nil {
		return nil, err
	}
	return testkit.NewHome(binaries, dir)
}

func question(h *testkit.Home) error {
	const answer = "Air scatters blue light more than red."
	h.Env = h.Env.With("AGYSIM_REPLY", answer)
	return command(h, turn.OK, answer, "ask", "-m", "flash", "Why is the sky blue?")
}

func emptyTurn(h *testkit.Home) error {
	const prompt = "Write the release notes."
	h.Env = h.Env.With("AGYSIM_SCRIPT", "empty")
	bare := *h
	bare.Wrapper = h.Agy
	if err := command(&bare, turn.OK, "", "-p", prompt); err != nil {
		return err
	}
	fmt.Println()
	return command(h, turn.Empty, "", "--check", "-p", prompt)
}

func recovery(h *testkit.Home) error {
	const answer = "Sow beans after the last frost."
	service := filepath.Join(h.Temp, "service")
	if err := os.WriteFile(service, []byte("gemini: fail quota\n"), 0o600); err != nil {
		return err
	}
	h.Env = h.Env.With("AGYSIM_SERVICE", service).With("AGYSIM_REPLY", answer)
	if err := command(h, turn.OK, answer, "ask", "-m", "flash", "--fallback-model", "sonnet", "When do I sow beans?"); err != nil {
		return err
	}
	if h.Turns() != 2 || !strings.Contains(h.Recorded("args"), "sonnet") {
		return fmt.Errorf("the turn did not move from Gemini to Sonnet; agy got:\n%s", h.Recorded("turns.jsonl"))
	}
	return nil
}

func strippedHistory(h *testkit.Home) error {
	const first, answer, second = "What should I sow in March?", "Peas and spinach.", "How deep?"
	h.Env = h.Env.With("OPENCLAW_CLI", "1").With("AGYSIM_REPLY", answer)
	chat := clawchat.Chat{Window: 10}
	out, err := h.Run("", "-p", chat.Prompt(first))
	if err = cmp.Or(err, expect(out, turn.OK, answer)); err != nil {
		return err
	}
	chat.Add(first, answer)
	sent := chat.Prompt(second)
	out, err = h.Run("", "-r", h.Recorded("conversation"), "-p", sent)
	if err = cmp.Or(err, expect(out, turn.OK, answer)); err != nil {
		return err
	}
	received := h.Recorded("prompt")
	indent(fmt.Sprintf("In the second turn, the host sent %d bytes:", len(sent)), "   ")
	indent(sent, "   | ")
	fmt.Println()
	indent(fmt.Sprintf("agy received %d bytes:", len(received)), "   ")
	indent(received, "   | ")
	if !strings.Contains(sent, first) || strings.Contains(received, first) || !strings.Contains(received, second) {
		return errors.New("agy did not get the new message without the history")
	}
	return nil
}

// command runs a command line, shows it as a terminal would, and checks how it ended.
func command(h *testkit.Home, verdict turn.Verdict, answer string, args ...string) error {
	out, err := h.Run("", args...)
	if err != nil {
		return err
	}
	line := "$ " + strings.TrimSuffix(filepath.Base(h.Wrapper), ".exe")
	for _, arg := range args {
		line += " " + text.ShellQuote(arg)
	}
	indent(line+"\n"+out.Stderr+out.Stdout, "   ")
	indent(fmt.Sprintf("[exit %d]", out.Code), "   ")
	return expect(out, verdict, answer)
}

func expect(out testkit.Outcome, verdict turn.Verdict, answer string) error {
	if out.Code != int(verdict) || strings.TrimSpace(out.Stdout) != answer {
		return fmt.Errorf("got exit %d and %q, want exit %d and %q; stderr: %q", out.Code, out.Stdout, int(verdict), answer, out.Stderr)
	}
	return nil
}

func indent(lines, margin string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		fmt.Println(strings.TrimRight(margin+line, " \n"))
	}
}
