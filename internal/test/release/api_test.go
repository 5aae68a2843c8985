package release

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
)

const moduleName = "agy-wrap"

var libraries = []string{"agy-wrap/strip", "agy-wrap/effort", "agy-wrap/session", "agy-wrap/mcpbridge", "agy-wrap/catalog"}

func TestModuleName(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the answer is the same on every system, and under Wine there is no go command")
	}
	t.Parallel()
	name := goList(t, moduleRoot(t), "-m")
	wantEqual(t, "the module's name", strings.TrimSpace(name), moduleName)
}

func TestLibrariesAreCompatible(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the answer is the same on every system, and under Wine there is no go command")
	}
	t.Parallel()
	snapshot := t.TempDir()
	for _, file := range readArchive(t, "api") {
		writeFile(t, filepath.Join(snapshot, file.Name), string(file.Data))
	}
	released := &apidiff.Module{Path: moduleName, Packages: typeCheck(t, snapshot, libraries)}
	current := &apidiff.Module{Path: moduleName, Packages: typeCheck(t, moduleRoot(t), libraries)}
	for _, change := range apidiff.ModuleChanges(released, current).Changes {
		if !change.Compatible {
			t.Error(change.Message)
		}
	}
}
