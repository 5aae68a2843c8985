package testkit

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// ReviewWorkflow returns the GitHub workflow in docs/scripting.md.
func ReviewWorkflow(t testing.TB) string {
	t.Helper()
	root, _ := Root()
	page, err := os.ReadFile(filepath.Join(root, "docs", "scripting.md"))
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatalf("no workflow (%v)", err)
	}
	return string(example[1])
}
