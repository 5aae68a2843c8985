//go:build unix

package confine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// tree returns a folder with work/sub, other/deep, and links among them.
func tree(t *testing.T) string {
	t.Helper()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{"work/sub", "other/deep"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, to := range map[string]string{
		"work/out": "../other/deep", "work/in": "sub", "mine": root + "/other", "chain": "work/out", "loop": "loop",
	} {
		if err := os.Symlink(to, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestResolveFollowsLinksAsTheKernelDoes(t *testing.T) {
	root := tree(t)
	for path, want := range map[string]string{
		"": "/work", "sub/": "/work/sub", "out": "/other/deep", "out/..": "/other", "../chain": "/other/deep",
		root + "/mine/not/yet": "/other/not/yet", "../loop": "/loop",
	} {
		if got := resolve(root+"/work", path); got != root+want {
			t.Errorf("%q leads to %s, want %s", path, got, root+want)
		}
	}
}

func TestLinksThatCouldBePlantedWidenNothing(t *testing.T) {
	root := tree(t)
	work := root + "/work"
	for _, c := range []struct {
		named []string
		ok    bool
	}{
		{[]string{"in"}, true},
		{[]string{"../mine"}, true},
		{[]string{"out", "../other"}, true},
		{[]string{"out"}, false},
		{[]string{"out/.."}, false},
		{[]string{"../chain"}, false},
	} {
		if _, err := (Paths{work}).withNamed(work, c.named); (err == nil) != c.ok {
			t.Errorf("%q: %v", c.named, err)
		}
	}
	if _, err := (Paths{"/dev"}).withNamed(work, []string{"out"}); err == nil {
		t.Error("a link in a read-only checkout was followed")
	}
}

func TestOutermost(t *testing.T) {
	got := Paths{"/a/b", "/a-b", "/a", "/ab", "/a"}.outermost()
	if want := (Paths{"/a", "/a-b", "/ab"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := (Paths{"/dev", "/"}).outermost(); !slices.Equal(got, Paths{"/"}) {
		t.Errorf("got %q, want the root", got)
	}
}

func TestExpose(t *testing.T) {
	root := tree(t)
	for path, want := range map[string]bool{"work/new": true, ".": true, "chain/config": true, "other": false, "mine/config": false} {
		if got := (Paths{root + "/work"}).expose(root, path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
