package e2e

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// startConfined returns once a confined run has its stand-ins. kill ends it with no clean-up.
func startConfined(t *testing.T, h *testkit.Home) (kill func()) {
	t.Helper()
	cmd := h.Command(t.Context(), filesArgs(t, "echo; sleep 600")...)
	out, err := cmd.StdoutPipe()
	mcpCheck(t, errors.Join(err, cmd.Start()))
	_, err = out.Read(make([]byte, 1))
	mcpCheck(t, err)
	return func() {
		mcpCheck(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
}

func TestDoctorListsLeftoverStandIns(t *testing.T) {
	h := confineUser(t)
	warning := func() string {
		return regexp.MustCompile(`(?m)^warn +leftovers .*stand-in.*`).FindString(h.Must(t, 0, "", "doctor").Stdout)
	}
	kill := startConfined(t, h)
	if got := warning(); got != "" {
		t.Errorf("while the run lives: %s", got)
	}
	kill()
	for range 2 { // doctor must not remove them.
		if got := warning(); !strings.Contains(got, filepath.Dir(h.Work)) {
			t.Errorf("after a kill: %q", got)
		}
	}
	h.Must(t, 0, "", "--version")
	if got := warning(); got != "" {
		t.Errorf("after the next run: %s", got)
	}
}

func TestRemovingEverythingLeavesOnlyTheUsersWork(t *testing.T) {
	h := confineUser(t)
	for _, setup := range []string{"context-guard", "path", "mcp", "pi"} {
		h.Must(t, 0, "", "setup", setup)
	}
	h.Must(t, 0, "", "--debug", "--session", "s", "-p", "hi")
	h.Must(t, 0, "", "--ephemeral", "--only-tools", "", "-p", "hi")
	keyed := *h
	keyed.Env = h.Env.With("GEMINI_API_KEY", "made-up")
	keyed.Must(t, 0, "", "--sign-in", "key", "--lean", "-p", "hi")

	checkout := *h
	checkout.Work = t.TempDir()
	testkit.Write(t, checkout.Work+"/.agents/hooks.json", `{"x":{"PreInvocation":[{"type":"command","command":"true"}]}}`)
	checkout.Must(t, 0, "", "--workspace-code", "avoid", "--permissions", "skip", "-p", `sim: tool run_command {"CommandLine":"touch draft"}`)
	startConfined(t, h)()

	root, _ := testkit.Root()
	_, section, _ := strings.Cut(read(t, filepath.Join(root, "docs", "install.md")), "### Removing everything")
	if out, err := runShell(t, h, h.Work, "set -e\n"+shellExample.FindStringSubmatch(section)[1]); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if drafts, _ := filepath.Glob(h.Env.StateDir() + "/empty-v1/*/draft"); len(drafts) != 1 {
		t.Errorf("the model's file is not kept: %q", drafts)
	}
	mcpCheck(t, filepath.WalkDir(filepath.Dir(h.Home), func(path string, d fs.DirEntry, err error) error {
		switch dir := filepath.Dir(path); {
		case err != nil, path == h.Env.StateDir(), path == h.Env.CacheDir():
		case d.Name() == "empty-v1", d.Name() == "backups":
			return filepath.SkipDir
		case strings.Contains(strings.TrimPrefix(path, h.Home), "agy-wrap"), dir == h.Work, dir == h.Temp:
			t.Errorf("it left %s", path)
		}
		return err
	}))
}
