package thread

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAServerReachesItsOwnFolder(t *testing.T) {
	top := t.TempDir()
	home, project := filepath.Join(top, "me"), filepath.Join(top, "me", "project")
	if err := os.MkdirAll(project, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		dir, held string
		want      bool
	}{
		{project, project, true}, {project, filepath.Join(project, "gone"), true}, {home, home, true},
		{project, "", false}, {project, home, false}, {project, project + "2", false}, {home, project, false}, {top, project, false},
	} {
		if reaches(c.dir, home, c.held) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
