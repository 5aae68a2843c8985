package confine

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestGitConfigIsReadAsGitReadsIt(t *testing.T) {
	for _, config := range []string{
		"[core]\n\thooksPath = plain\n",
		"\ufeff[CORE] HOOKSPATH=same line # comment\r\n",
		"[core]\nbare\n; hooksPath = no\nhooksPath = \" a#b \"\\\n c\\\\d\\t\\\"e ;f",
		"[remote \"a]b\"]\nurl = \"[core]\"\n[core]\n# x = y\nhooksPath = é  ü",
	} {
		path := filepath.Join(t.TempDir(), "config")
		write(t, path, config)
		want, err := exec.Command("git", "config", "--file", path, "core.hooksPath").Output()
		if err != nil {
			t.Fatalf("git cannot read %q: %v", config, err)
		}
		if got := parseGitConfig(config); !slices.Contains(got, gitEntry{"core", "hookspath", strings.TrimSuffix(string(want), "\n")}) {
			t.Errorf("%q: got %q, want %q", config, got, want)
		}
	}
}

func TestACheckoutCannotNameAnotherRepository(t *testing.T) {
	root := tree(t)
	write(t, root+"/other/.git/HEAD", "")
	write(t, root+"/other/.git/worktrees/w/HEAD", "")
	write(t, root+"/other/.git/worktrees/w/commondir", "../..\n")
	write(t, root+"/other/.git/worktrees/w/gitdir", root+"/linked/.git\n")
	write(t, root+"/work/own/HEAD", "")
	write(t, root+"/work/own/commondir", root+"/other/.git")
	write(t, root+"/work/own/gitdir", root+"/work/.git")
	for _, named := range []string{"../other/.git", "../other/.git/worktrees/w", "own"} {
		write(t, root+"/work/.git", "gitdir: "+named+"\n")
		if got := findRepository(root + "/work/sub").written(); got != nil {
			t.Errorf("%s makes %s writable", named, got)
		}
	}
	write(t, root+"/linked/.git", "gitdir: ../other/.git/worktrees/w\n")
	if got := findRepository(root + "/linked").written(); !slices.Equal(got, Paths{root + "/other/.git"}) {
		t.Errorf("a real worktree gets %q", got)
	}
}

func TestProtect(t *testing.T) {
	root := tree(t)
	work := root + "/work"
	write(t, work+"/file", "")
	if err := (standIn{path: work + "/held", folder: true, content: ignoreAll}).create(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ guard, readOnly string }{
		{"work/sub", "work/sub"},
		{"work/sub/new", "work/sub/new"},
		{"work/not/yet/there", "work/not"},
		{"work/held/new", "work/held"},
		{"work/file/below", "work/file"},
		{"work/made/new", "work/made/new"},
		{"work/in/new", "work/in work/sub/new"},
		{"work/out", "work/out"},
		{"work/thrown/new", ""},
		{"other/deep", ""},
	} {
		got := protect(files("", root+"/"+c.guard), Paths{work}, Paths{work + "/made", work + "/thrown"}, Paths{work + "/thrown"})
		if !slices.Equal(got.readOnly, under(root, c.readOnly)) || got.exposed != nil {
			t.Errorf("%s: got %+v, want %s", c.guard, got, c.readOnly)
		}
	}
	if got := protect(folders(work+"/sub"), Paths{work, work + "/sub"}, nil, nil); got.readOnly != nil || len(got.exposed) != 1 {
		t.Errorf("a folder that the user made writable: %+v", got)
	}
}

func TestTheLastRunRemovesAStandIn(t *testing.T) {
	root := tree(t)
	standIns := []standIn{
		{path: root + "/file", content: "{}"}, {path: root + "/folder", folder: true}, {path: root + "/ignored", folder: true, content: ignoreAll},
		{path: root + "/edited"}, {path: root + "/filled", folder: true, content: ignoreAll}, {path: root + "/work/sub", folder: true},
	}
	var first, second effect.Run
	for _, run := range []*effect.Run{&first, &second} {
		// The two need not share a state folder.
		hold, place := holdStandIns(standIns, t.TempDir())
		if err := errors.Join(hold.Apply(t.Context(), run), place()); err != nil {
			t.Fatal(err)
		}
	}
	left := func() (names []string) {
		for _, s := range standIns {
			if exists(s.path) {
				names = append(names, filepath.Base(s.path))
			}
		}
		return names
	}
	first.End()
	if got := left(); len(got) != len(standIns) {
		t.Errorf("the second run has only %s", got)
	}
	write(t, root+"/edited", "the user's")
	write(t, root+"/filled/new", "the user's")
	second.End()
	if got := left(); !slices.Equal(got, []string{"edited", "filled", "sub"}) || exists(root+"/filled/.gitignore") {
		t.Errorf("%s are left", got)
	}
}

func TestSessionBus(t *testing.T) {
	root := tree(t)
	write(t, root+"/a b/bus", "")
	for variable, want := range map[string]string{
		"DBUS_SESSION_BUS_ADDRESS=unix:abstract=x;unix:guid=1,path=" + root + "/a%20b/bus": root + "/a b/bus",
		"XDG_RUNTIME_DIR=" + root + "/a b":                                                 root + "/a b/bus",
		"DBUS_SESSION_BUS_ADDRESS=unix:abstract=x":                                         "",
		"DBUS_SESSION_BUS_ADDRESS=disabled:":                                               "none",
		"XDG_RUNTIME_DIR=" + root:                                                          "none",
	} {
		got, found := sessionBus(environ.Env{variable})
		if !found {
			got = "none"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", variable, got, want)
		}
	}
}
