package workspace

import (
	"path/filepath"
	"testing"
)

func TestAFolderThatHasJustGoneHasNoCode(t *testing.T) {
	if code := scan([]string{filepath.Join(t.TempDir(), "_agent")}); len(code) > 0 {
		t.Error(code)
	}
}
