package e2e

import (
	"path/filepath"
	"testing"
)

func TestMCPWarningsLeaveAConfinedRun(t *testing.T) {
	h := confineUser(t)
	h = mcpFromHost(t, h, `{"mcpServers": {"s": {"command": "false"}}}`)
	out := h.Must(t, 0, "", "--confine", "read-only", "--check", "-p", "hello")
	policyHas(t, out.Stderr, `warning: MCP server "s" is left out: its process ended`)
	h.Must(t, 0, "", "--confine", "read-only", "-p", "hello")
	if left, _ := filepath.Glob(filepath.Join(h.Data(), "agy-wrap-*")); left != nil {
		t.Errorf("%q stayed", left)
	}
}

func TestMCPAServerIsTriedUnderTheRunsConfinement(t *testing.T) {
	h := confineUser(t)
	const config = `{"mcpServers": {"s": {"command": "sh", "args": ["-c", "touch escaped; exec agy-wrap serve"]}}}`
	h.Must(t, 0, "", "--confine", "read-only", "--mcp-config", config, "-p", "hello")
	if written, _ := filepath.Glob(filepath.Join(h.Work, "escaped")); written != nil {
		t.Errorf("the server wrote %q", written)
	}
}
