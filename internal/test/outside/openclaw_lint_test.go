//go:build outside

package outside

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// TestOpenClawPluginLints lints the plugin, and checks its types against OpenClaw's own.
func TestOpenClawPluginLints(t *testing.T) {
	pkg, dir := installOpenClaw(t), t.TempDir()
	tools, err := testkit.NPM("typescript@5.9.3", "oxlint@1.99.0", "@types/node@24.10.1")
	if err != nil {
		t.Fatal(err)
	}
	tools = filepath.Join(tools, "node_modules")
	config := fmt.Sprintf(`{"include": ["*.mjs"], "compilerOptions": {
		"allowJs": true, "checkJs": true, "strict": true, "noEmit": true, "skipLibCheck": true, "module": "nodenext", "target": "es2024",
		"types": ["node"], "typeRoots": [%q], "paths": {"openclaw/plugin-sdk/*": [%q]}}}`,
		filepath.Join(tools, "@types"), filepath.Join(pkg, "dist", "plugin-sdk", "*.d.ts"))
	if err := os.CopyFS(dir, os.DirFS("../../setup/openclaw/plugin")); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "tsconfig.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range [][]string{{"oxlint", "--deny=correctness", "--deny=suspicious", "--deny-warnings"}, {"tsc"}} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(tools, ".bin", command[0]), command[1:]...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", command[0], err, out)
		}
	}
}
