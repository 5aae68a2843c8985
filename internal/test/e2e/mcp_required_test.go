package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestMCPARunFailsWithoutAServerThatItNames(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	_, host := mcpHost(t, h, "host")
	refused := fmt.Sprintf(`{"mcpServers": {"s": {"url": %q, "headers": {"Authorization": "Bearer %sold"}}}}`, host.URL, mcpSecret)
	fails := func(h *testkit.Home, code int, why string, args ...string) {
		t.Helper()
		out := h.Must(t, code, "", args...)
		if !strings.Contains(out.Stderr, why) || strings.Contains(out.Stderr, mcpSecret) || out.Stdout != "" {
			t.Errorf("%q: got %+v, want only an error with %q", args, out, why)
		}
	}
	stream := []string{"--input-format", "stream-json", "--output-format", "stream-json"}
	for _, route := range [][]string{
		{"-p", "hi"}, {"--check", "-p", "hi"}, {"ask", "hi"}, stream, append(slices.Clone(stream), "--stream-turns"), {"--mcp-mode=direct", "-p", "hi"},
	} {
		fails(h, 125, `MCP server "s" cannot start: HTTP 401`, append([]string{"--mcp-config", refused}, route...)...)
	}
	byVariable := *h
	byVariable.Env = h.Env.With("AGY_WRAP_MCP_CONFIG", mcpWrite(t, filepath.Join(h.Work, "refused.json"), refused))
	fails(&byVariable, 125, "HTTP 401", "-p", "hi")

	for _, mode := range []string{"--mcp-mode=relay", "--mcp-mode=direct"} {
		fails(h, 125, "is not on PATH", mode, "--mcp-config", `{"mcpServers": {"s": {"command": "no-such-program"}}}`, "-p", "hi")
		fails(h, 125, "its process ended", mode, "--mcp-config", `{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve", "--no-such-flag"]}}}`, "-p", "hi")
		fails(h, 2, `"s" is left out`, mode, "--mcp-config", `{"mcpServers": {"s": {}}}`, "-p", "hi")
	}
	pattern := `{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve"], "includeTools": ["list_*"]}}}`
	fails(h, 125, "only the relay can match", "--mcp-mode=direct", "--mcp-config", pattern, "-p", "hi")
	mcpWrite(t, mcpConfigOf(h), `{"mcpServers": {"agy-wrap": {"command": "agy-wrap", "args": ["__relay"], "disabled": true}}}`)
	fails(h, 125, `has "disabled": true`, "--mcp-config", host.Settings(), "-p", "hi")

	if stored, _ := filepath.Glob(filepath.Join(h.Data(), "conversations", "*")); stored != nil {
		t.Errorf("a turn began: %q", stored)
	}
}

func TestMCPADelegationFailsWithoutAServerThatItNames(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	broken := mcpWrite(t, filepath.Join(h.Work, "broken.json"), `{"mcpServers": {"s": {"command": "no-such-program"}}}`)
	outer := fmt.Sprintf(`{"mcpServers": {"outer": {"command": "agy-wrap", "args": ["--mcp-config", %q, "serve", "--enable", "ask"]}}}`, broken)
	out := h.Must(t, 0, "", "--mcp-config", outer, mcpSkip, "-p", "Call the MCP tool `ask` with the arguments {\"prompt\": \"hi\"}")
	if !strings.Contains(out.Stdout, "cannot start") {
		t.Errorf("got %+v", out)
	}
}
