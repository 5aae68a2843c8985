package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// The program's imports also hold the module to its name.
func TestProgramOfTheManualRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the answer is the same on every system, and under Wine there is no go command")
	}
	t.Parallel()
	u := userWith(t, "stored/prompts")
	args := []string{"run"}
	for _, file := range readArchive(t, "libraries") {
		path := filepath.Join(u.work, file.Name)
		writeFile(t, path, string(file.Data))
		args = append(args, path)
	}
	root, err := testkit.Root()
	check(t, err)
	cmd := exec.CommandContext(t.Context(), "go", append(args, u.data)...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	cmd.Stderr = t.Output()
	stdout, err := cmd.Output()
	check(t, err)
	wantEqual(t, "the output", string(stdout), "--model gemini-3.1-pro --effort low\n"+promptsID+" Hello.\n")
}
