//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// TestTroubleshootingPage causes symptoms that the page quotes, and tries the flags that cure them.
func TestTroubleshootingPage(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	page := read(t, filepath.Join(root, "docs", "troubleshooting.md"))
	const listing = `AGYSIM_SCRIPT=tool run_command {"CommandLine":"ls"}`
	for _, c := range []struct {
		symptom string
		// service is the fake agy's, and hooks those of the workspace.
		variable, service, hooks, stdin string
		args, cure                      string
	}{
		{symptom: `"agy" is not on PATH`, variable: "PATH=/nowhere", args: "-p hi"},
		{symptom: "auth: authentication required", variable: "AGYSIM_START=signed-out", args: "ask hi"},
		{symptom: "quota: Individual quota reached", service: "gemini: fail quota", args: "ask hi", cure: "--fallback-model sonnet"},
		{symptom: "No capacity available", service: "next: fail overload\nnext: fail overload", args: "ask hi", cure: "--retries 2"},
		{symptom: "agy reported success without an answer", service: "next: empty\nnext: empty", args: "ask hi", cure: "--retries 2"},
		{symptom: "is not recognized as a known model", args: "ask -m nosuch hi"},
		{symptom: "was refused, since ask only reads", variable: listing, args: "ask hi", cure: "--allow command(ls)"},
		{symptom: "no --allow rule covers it", variable: listing, args: "--check --permissions settings -p hi", cure: "--allow command(ls)"},
		{symptom: "agy would run the workspace's own code", hooks: `{"x":{"PreInvocation":[{"type":"command","command":"true"}]}}`,
			args: "--permissions read-only -p hi", cure: "--workspace-code avoid"},
		{symptom: "the data on stdin would not be sent", stdin: "data", args: "-p hi", cure: "--stdin"},
		{symptom: "the prompt is too long", stdin: strings.Repeat("word ", 40_000), args: "ask hi", cure: "--oversize file"},
	} {
		t.Run(c.symptom, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(page, "| `"+c.symptom+"`") {
				t.Error("the page has no such row")
			}
			h := testkit.User(t)
			if name, value, ok := strings.Cut(c.variable, "="); ok {
				h.Env = h.Env.With(name, value)
			}
			if c.service != "" {
				h.Env = h.Env.With("AGYSIM_SERVICE", mcpWrite(t, filepath.Join(h.Temp, "service"), c.service+"\n"))
			}
			if c.hooks != "" {
				testkit.Write(t, filepath.Join(h.Work, ".agents", "hooks.json"), c.hooks)
			}
			if out, err := h.Run(c.stdin, strings.Fields(c.args)...); err != nil || !strings.Contains(out.Stderr, c.symptom) {
				t.Fatalf("it says %q (%v)", out.Stderr, err)
			}
			if c.cure == "" {
				return
			}
			if out := h.Must(t, 0, c.stdin, strings.Fields(c.args+" "+c.cure)...); strings.Contains(out.Stderr, "refused") {
				t.Errorf("with %s it says %q", c.cure, out.Stderr)
			}
		})
	}
}
