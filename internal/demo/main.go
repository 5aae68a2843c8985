// Command demo plays a chat host. In a throwaway home it sends a few turns
// through the built wrapper to the fake agy, and shows both ends.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/internal/text"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type host struct {
	*testkit.Home
	chat         clawchat.Chat
	conversation string
}

func run() error {
	dir, err := os.MkdirTemp("", "agywrap-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("Building agy-wrap and a fake agy. Nothing here touches your home folder or the network.")
	binaries, err := testkit.BuildAll(dir)
	if err != nil {
		return err
	}
	h := &host{chat: clawchat.Chat{Window: 10}}
	h.Home, err = testkit.NewHome(binaries, dir)
	if err != nil {
		return err
	}

	const token = "the-token-of-this-run"
	server, err := mcptest.Start("garden", token)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Text("forecast", func(json.RawMessage) string { return "Frost until Thursday." })
	settings := filepath.Join(h.Temp, "host-settings.json")
	if err := os.WriteFile(settings, []byte(server.Settings()), 0o600); err != nil {
		return err
	}
	h.Env = h.Env.With("OPENCLAW_CLI", "1").With("GEMINI_CLI_SYSTEM_SETTINGS_PATH", settings)

	for i, message := range []string{
		"What should I sow in March?",
		"How deep?",
		"Call the MCP tool `forecast` with the arguments {\"days\":7}",
	} {
		fmt.Printf("\n== Turn %d\n", i+1)
		if err := h.turn(message); err != nil {
			return err
		}
	}

	config, err := os.ReadFile(filepath.Join(h.Home.Home, ".gemini", "config", "mcp_config.json"))
	if err != nil {
		return err
	}
	if strings.Contains(string(config), token) || len(server.Calls()) == 0 {
		return errors.New("the MCP call did not go through the relay")
	}
	fmt.Printf("\n== The host's MCP server was called for %q. agy's config holds no token:\n", server.Calls())
	show(string(config))

	fmt.Println("\n== agy reports success for a turn with no answer; --check does not")
	for _, args := range [][]string{{"-p", "sim: empty"}, {"-p", "sim: empty", "--check"}} {
		out, err := h.Run("", args...)
		if err != nil {
			return err
		}
		show(fmt.Sprintf("agy-wrap %s: exit %d", commandLine(args), out.Code))
	}
	return nil
}

func (h *host) turn(message string) error {
	args := []string{"--model", "pro", "--thinking", "medium", "--dangerously-skip-permissions"}
	if h.conversation != "" {
		args = append(args, "-r", h.conversation)
	}
	prompt := h.chat.Prompt(message)
	args = append(args, "-p", prompt)
	out, err := h.Run("", args...)
	if err != nil || out.Code != 0 {
		return errors.Join(err, fmt.Errorf("exit %d: %s", out.Code, out.Stderr))
	}
	received := h.Recorded("prompt")
	theirs := strings.Fields(strings.Replace(h.Recorded("args"), received, "PROMPT", 1))

	fmt.Printf("The host sent %d bytes:\n", len(prompt))
	show("agy-wrap " + commandLine(args[:len(args)-1]) + " PROMPT\n\n" + prompt)
	fmt.Printf("agy received %d bytes:\n", len(received))
	show("agy " + commandLine(theirs) + "\n\n" + received)
	fmt.Println("agy answered:")
	show(out.Stdout)
	h.chat.Add(message, out.Stdout)
	h.conversation = h.Recorded("conversation")
	return nil
}

func commandLine(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = text.ShellQuote(arg)
	}
	return strings.Join(words, " ")
}

func show(s string) {
	for line := range strings.Lines(strings.TrimSpace(s)) {
		fmt.Println(strings.TrimRight("    "+line, " \n"))
	}
}
