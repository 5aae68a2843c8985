//go:build unix

package e2e

import "testing"

func TestMCPARunFailsIfAServerStartsOnlyForTheTrial(t *testing.T) {
	const once = `{"mcpServers": {"s": {"command": "sh", "args": ["-c", "mkdir started && exec agy-wrap serve"]}}}`
	for _, route := range [][]string{{"-p", "hi"}, {"--check", "-p", "hi"}, {"ask", "hi"}, {"--only-tools", "quota", "-p", "hi"}} {
		t.Run(route[0], func(t *testing.T) {
			out := policyUser(t, "AGYSIM_VERSION=1.5.19").Must(t, 125, "", append([]string{"--mcp-config", once}, route...)...)
			policyHas(t, out.Stderr, `MCP server "s" is left out`, "agy ran without a server of --mcp-config")
		})
	}
}
