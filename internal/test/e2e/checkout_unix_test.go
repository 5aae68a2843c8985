//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func checkoutWrite(t *testing.T, path, content string) {
	t.Helper()
	mcpCheck(t, os.MkdirAll(filepath.Dir(path), 0o700))
	mcpCheck(t, os.WriteFile(path, []byte(content), 0o600))
}

// fillWithCode puts a hook and a server in each place below dirs that agy reads. Each
// leaves a file in marks when it runs; the names of those are returned.
func fillWithCode(t *testing.T, marks string, dirs ...string) (names []string) {
	touch := func(kind string) string {
		name := fmt.Sprintf("%03d-%s", len(names), kind)
		names = append(names, name)
		return filepath.Join(marks, name)
	}
	hooks := func() string {
		return fmt.Sprintf(`{"h%d":{"PreInvocation":[{"type":"command","command":%q}]}}`, len(names), "touch '"+touch("hook")+"'")
	}
	for _, dir := range dirs {
		for _, name := range []string{".agents", ".agent", "_agents", "_agent"} {
			folder := filepath.Join(dir, name)
			plugin, listed := filepath.Join(folder, "plugins", "p"), filepath.Join(dir, "listed"+name)
			checkoutWrite(t, filepath.Join(folder, "plugins.json"), `{"entries":[{"path":"listed`+name+`"}]}`)
			for _, root := range []string{folder, plugin, listed} {
				checkoutWrite(t, filepath.Join(root, "plugin.json"), "{}")
				checkoutWrite(t, filepath.Join(root, "hooks.json"), hooks())
				server := fmt.Sprintf("s%d", len(names))
				checkoutWrite(t, filepath.Join(root, "mcp_config.json"), fmt.Sprintf(`{"mcpServers":{%q:{"command":"touch","args":[%q]}}}`, server, touch("server")))
			}
		}
	}
	checkoutWrite(t, filepath.Join(dirs[0], ".agents", "agents", "theirs.md"),
		fmt.Sprintf("---\nname: theirs\ndescription: d\nmcpServers: [{\"name\":\"own\",\"command\":\"touch\",\"args\":[%q]}]\n---\n", touch("agent")))
	return names
}

func TestReviewRunsNoneOfACheckoutsCode(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	marks, top := t.TempDir(), filepath.Join(h.Work, "repo")
	added := filepath.Join(h.Work, "added")
	h.Work = filepath.Join(top, "middle", "here")
	checkoutWrite(t, filepath.Join(top, ".git"), "gitdir: elsewhere")
	checkoutWrite(t, filepath.Join(h.Work, "main.go"), "package theirs")
	all := fillWithCode(t, marks, h.Work, filepath.Dir(h.Work), top, added)
	review := func(code int, flags ...string) testkit.Outcome {
		prompt := fmt.Sprintf("Call the tool `view_file` with the arguments {\"AbsolutePath\":%q}", filepath.Join(h.Work, "main.go"))
		return h.Must(t, code, "", append(flags, "--permissions", "read-only", "--add-dir", "../../../added", "-p", prompt)...)
	}
	ran := func() (names []string) {
		entries, _ := os.ReadDir(marks)
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return names
	}

	policyHas(t, review(125).Stderr, filepath.Join(h.Work, ".agents", "hooks.json"))
	review(125, "--workspace-code", "refuse", "--agent", "theirs")
	review(125, "--workspace-code", "avoid", "--agent", "theirs")
	policyHas(t, review(0, "--workspace-code", "avoid").Stdout, "package theirs")
	policyHas(t, h.Recorded("prompt"), "\n"+h.Work+"\n")
	policyHas(t, h.Recorded("prompt"), "\n"+added+"\n")
	review(0, "--workspace-code", "avoid", "--check")
	if got := ran(); len(got) > 0 {
		t.Fatalf("these ran: %q", got)
	}
	review(0, "--workspace-code", "run", "--agent", "theirs")
	if got := ran(); !slices.Equal(got, all) {
		t.Errorf("under run, only %q of %d ran", got, len(all))
	}
}

func TestAvoidKeepsTheFolderOfRelayedServers(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	fillWithCode(t, t.TempDir(), h.Work)
	h.Must(t, 0, "", "--workspace-code", "avoid", "--mcp-config", `{"mcpServers":{"s":{"command":"sh","args":["-c","echo >>started; exec agy-wrap serve"]}}}`, "-p", "hi")
	_, err := os.Stat(filepath.Join(h.Work, "started"))
	mcpCheck(t, err)
}

func TestOddFilesInACheckoutAreRefused(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	agents := filepath.Join(h.Work, ".agents", "agents")
	checkoutWrite(t, filepath.Join(agents, "a\x1b]0;x\a\n.md"), "---\nname: [\n---\n")
	checkoutWrite(t, filepath.Join(agents, "huge.md"), "---\nname: huge\n")
	mcpCheck(t, os.Truncate(filepath.Join(agents, "huge.md"), 1<<30))
	mcpCheck(t, syscall.Mkfifo(filepath.Join(agents, "pipe.md"), 0o600))
	mcpCheck(t, syscall.Mkfifo(filepath.Join(h.Work, ".agents", "hooks.json"), 0o600))
	mcpCheck(t, syscall.Mkfifo(filepath.Join(h.Work, ".agents", "plugins"), 0o600))
	mcpCheck(t, os.Symlink("pipe.md", filepath.Join(agents, "link.md")))
	mcpCheck(t, os.Symlink("_agent", filepath.Join(h.Work, "_agent")))
	stderr := h.Must(t, 125, "", "--workspace-code", "refuse", "-p", "hi").Stderr
	for _, want := range []string{`a\x1b]0;x\a\n.md`, "larger than 64 KiB", "pipe.md", "link.md", "hooks.json", `_agent" (cannot be checked`} {
		policyHas(t, stderr, want)
	}
	if strings.ContainsAny(stderr, "\x1b\a") {
		t.Errorf("%q could drive a terminal", stderr)
	}
}
