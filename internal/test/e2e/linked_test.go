package e2e

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Every turn pays for what is linked, in package initialisation and page faults.
// The MCP SDK is worth its cost; test support and templates are not.
func TestBinaryLinksNothingHeavy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the answer is the same on every system, and under Wine there is no go command")
	}
	t.Parallel()
	heavy := []string{"testing", "text/template", "html/template"}
	for _, system := range []string{"linux", "darwin", "windows"} {
		cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "agy-wrap")
		cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), t.Output()
		out, err := cmd.Output()
		linked := strings.Fields(string(out))
		if err != nil || !slices.Contains(linked, "agy-wrap/internal/serve") {
			t.Fatalf("go list for %s: %v\n%s", system, err, out)
		}
		for _, name := range linked {
			if slices.ContainsFunc(heavy, func(root string) bool { return strings.HasPrefix(name+"/", root+"/") }) {
				t.Errorf("the binary for %s links %s", system, name)
			}
		}
	}
}
