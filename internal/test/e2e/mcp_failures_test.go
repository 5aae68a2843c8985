package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// mcpFromHost returns h with config as a host's own file, whose servers a run can do without.
func mcpFromHost(t *testing.T, h *testkit.Home, config string) *testkit.Home {
	t.Helper()
	run := *h
	run.Env = h.Env.With("GEMINI_CLI_SYSTEM_SETTINGS_PATH", mcpWrite(t, filepath.Join(t.TempDir(), "settings.json"), config))
	return &run
}

func TestMCPFailingServersAreNamed(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	_, good := mcpHost(t, h, "host")
	config := fmt.Sprintf(`{"mcpServers": {
		"good": {"url": %[1]q, "headers": {"Authorization": "Bearer %[2]s"}},
		"refused": {"url": "%[1]s?key=%[3]sq", "headers": {"Authorization": "Bearer %[3]sold"}},
		"misspelt": {"command": "no-such-program"},
		"misplaced": {"command": "./no/such/program"},
		"homeless": {"command": "agy-wrap", "cwd": "no-such-folder"}}}`, good.URL, good.Token, mcpSecret)
	reasons := map[string]string{
		"refused":   "HTTP 401 Unauthorized",
		"misspelt":  `its command "no-such-program" is not on PATH`,
		"misplaced": `its command "./no/such/program" does not exist`,
		"homeless":  "its cwd cannot be used",
	}
	names := func(what, said, format string) {
		t.Helper()
		for name, reason := range reasons {
			if strings.Count(said, fmt.Sprintf(format, name, reason)) != 1 || strings.Contains(said, mcpSecret) {
				t.Errorf("%s must name %s once, and no secret: %s", what, name, said)
			}
		}
	}
	names("a run that names them", h.Must(t, 125, "", "--mcp-config", config, "-p", "hello").Stderr, "MCP server %q cannot start: %s")
	h = mcpFromHost(t, h, config)
	for _, flag := range []string{"--dialect=gemini", "--dialect=openai", "--env=strict"} {
		out := h.Must(t, 0, "", "--check", flag, mcpSkip, "-p", mcpCall("good_whoami"))
		names(flag, out.Stderr, "agy-wrap: warning: MCP server %q is left out: %s")
		if !strings.Contains(out.Stdout, "host") || strings.Count(out.Stderr, "\n") != len(reasons) {
			t.Errorf("%s: got %+v", flag, out)
		}
	}
	report := h.Must(t, 0, "", "--mcp-config", config, "doctor").Stdout
	names("doctor", report, "the server %q gives no tools: %s")
	if !strings.Contains(report, `the server "good" answers, with 9 tools`) {
		t.Errorf("doctor said %s", report)
	}
	delete(reasons, "refused") // agy, or its relay, makes that connection.
	names("an exec", h.Must(t, 0, "", "-p", "hello").Stderr, "MCP server %q is left out: %s")
	names("direct mode", h.Must(t, 0, "", "--mcp-mode=direct", "-p", "hello").Stderr, "MCP server %q is likely to fail: %s")
}

func TestMCPKeysThatOnlyAgyKnows(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	h.Env = h.Env.With("CLIENT_SECRET", `a"b`)
	_, server := mcpHost(t, h, "host")
	path := mcpConfigOf(h)
	server.Text("look", func(json.RawMessage) string {
		config, _ := os.ReadFile(path)
		return string(config)
	})
	const keys = `"authProviderType":"google_credentials","oauth":{"clientSecret":"${CLIENT_SECRET}","scopes":["a"],"n":9007199254740993},` +
		`"tools":{"echo":{"eager":true},"wait":{"background":true}}`
	config := fmt.Sprintf(`{"mcpServers": {
		"s": {"url": %[1]q, "headers": {"Authorization": "Bearer %[2]s"}, %[3]s},
		"locked": {"url": %[1]q, "oauth": {/* agy signs in */}},
		"other": {"url": %[1]q, "headers": {"Authorization": "Bearer %[2]s"}, "tools": ["*"], "oauth": false},
		"events": {"url": %[1]q, "type": "sse"}}}`, server.URL, server.Token, keys)
	want := func(said string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(said, part) {
				t.Errorf("%s is not in %s", part, said)
			}
		}
		if strings.Contains(said, `"other"; use`) {
			t.Errorf("another host's keys were taken for agy's: %s", said)
		}
	}
	h = mcpFromHost(t, h, config)
	out := h.Must(t, 0, "", "--mcp-mode=direct", mcpSkip, "-p", mcpCall("look"))
	want(out.Stdout, strings.Replace(keys, "${CLIENT_SECRET}", `a\"b`, 1), `"oauth":{}`)
	want(out.Stderr, `"events" is left out: only the relay speaks the SSE transport`)
	want(h.Must(t, 0, "", "--mcp-config", config, "--mcp-mode=direct", "doctor").Stdout, `"locked" answers, and only agy can sign in`)

	const named = `the relay cannot use authProviderType, oauth, tools.wait.background of the MCP server "s"`
	want(h.Must(t, 0, "", "-p", "hello").Stderr, named)
	want(h.Must(t, 0, "", "--mcp-config", config, "doctor").Stdout, named)
}
