//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// TestLibrariesPage follows the page in a new module beside the clone.
func TestLibrariesPage(t *testing.T) {
	t.Parallel()
	root, _ := testkit.Root()
	examples := map[string]string{}
	for _, m := range fence.FindAllStringSubmatch(read(t, filepath.Join(root, "docs", "libraries.md")), -1) {
		examples[m[2]] = m[3]
	}
	h := testkit.User(t)
	h.Must(t, 0, "", "-p", "Name a fruit.")
	mcpCheck(t, os.Symlink(root, filepath.Join(h.Work, "..", "agy-wrap")))
	testkit.Write(t, filepath.Join(h.Work, "main.go"), examples["go"])

	// The go tool keeps the real home, for its caches.
	script := "go mod init example\n" + strings.ReplaceAll(examples["bash"], "~", `"$AGY_HOME"`)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = h.Work
	// Offline, tidy needs -e to pass over the modules that only our dependencies' tests import.
	cmd.Env = append(os.Environ(), "AGY_HOME="+h.Home, "CGO_ENABLED=0", "GOWORK=off", "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=-e")
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	mcpCheck(t, err)
	want := strings.Replace(examples["text"], "0e01c32f-0819-46c9-afa4-f9d57d5d918a", h.Recorded("conversation"), 1)
	if string(out) != want {
		t.Errorf("it printed %q, want %q", out, want)
	}
}
