package guard

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/catalog"
)

func TestLevelsAreExact(t *testing.T) {
	for tokens, want := range map[int64]string{0: "", 67_999: "", 68_000: "warning", 83_999: "warning", 84_000: "URGENT", 120_000: "URGENT"} {
		level, _, _ := strings.Cut(Levels{68, 84}.message(catalog.Window{Tokens: tokens, Limit: 100_000}, false), ":")
		level = strings.TrimPrefix(level, "Context guard, ")
		if level != want {
			t.Errorf("%d tokens gave %q, want %q", tokens, level, want)
		}
	}
	if message := (Levels{68, 84}).message(catalog.Window{Tokens: 900_000}, false); message != "" {
		t.Errorf("without a stored limit: %q", message)
	}
}

func TestRemoveKeepsOtherFiles(t *testing.T) {
	dir := Dir(t.TempDir())
	install, err := PlanInstall(dir, "/bin/agy-wrap", nil)
	if err := errors.Join(err, install.Apply()); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "notes.md"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	remove := PlanRemove(dir)
	changed, err := remove.Needed(), remove.Apply()
	if left, _ := os.ReadDir(dir); !changed || err != nil || len(left) != 1 {
		t.Errorf("changed %v, %v, left %v", changed, err, left)
	}
}

func TestTheHookIsReadBackAsItWasWritten(t *testing.T) {
	for _, program := range []string{"/bin/agy-wrap", "/it's $here/agy-wrap", "/a '--context-warn=1'", "C:/Program Files/agy-wrap.exe"} {
		for _, flags := range [][]string{nil, {"--context-warn=40", "--context-urgent=90"}} {
			dir := Dir(t.TempDir())
			install, err := PlanInstall(dir, program, flags)
			if err := errors.Join(err, install.Apply()); err != nil {
				t.Fatal(err)
			}
			hook, err := ReadHook(dir)
			if err != nil || hook.Program != filepath.FromSlash(program) || !slices.Equal(hook.Flags, flags) || hook.Disabled {
				t.Errorf("%q %q came back as %+v, %v", program, flags, hook, err)
			}
		}
	}
}
