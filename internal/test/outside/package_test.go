//go:build outside && linux

package outside

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// mustRunIn runs a tool in dir.
func mustRunIn(t *testing.T, dir string, argv ...string) {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, out)
	}
}

// cloneOfHead returns a clone of the last commit, made through a git URL.
func cloneOfHead(t *testing.T) string {
	root, err := testkit.Root()
	if err != nil {
		t.Fatal(err)
	}
	clone := t.TempDir()
	mustRunIn(t, clone, "git", "clone", "--quiet", "file://"+root, ".")
	return clone
}

// doesItsJob runs two turns through binary, far from any source.
func doesItsJob(t *testing.T, binary string) *testkit.Home {
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Errorf("%s is not static", binary)
	}
	h := testkit.User(t)
	h.Wrapper = binary
	first := h.Must(t, 0, "", "--model", "pro", "--thinking", "medium", "-p", "hello")
	if got, want := h.Recorded("args"), "--model\ngemini-3.1-pro\n-p\nhello\n--effort\nlow\n"; got != want || first.Stdout == "" {
		t.Errorf("agy got %q, want %q, and said %q", got, want, first.Stdout)
	}
	h.Must(t, 0, "", "-c", "-p", "again")
	if stored, _ := filepath.Glob(filepath.Join(h.Data(), "conversations", "*.db")); len(stored) != 1 || !strings.Contains(h.Recorded("args"), "--conversation\n") {
		t.Errorf("the second turn ran as %q and left %v", h.Recorded("args"), stored)
	}
	return h
}

func TestInstallFromClone(t *testing.T) {
	clone, bin := cloneOfHead(t), t.TempDir()
	mustRunIn(t, clone, "env", "CGO_ENABLED=0", "GOBIN="+bin, "go", "install", "-trimpath", ".")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	doesItsJob(t, filepath.Join(bin, "agy-wrap"))
}

func TestPackages(t *testing.T) {
	clone, dist := cloneOfHead(t), filepath.Join(t.TempDir(), "dist")
	// Only this machine's target: the others cannot be run, and take minutes.
	config, err := os.ReadFile(filepath.Join(clone, ".goreleaser.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	narrowed := strings.NewReplacer("[linux, darwin, windows]", "[linux]", "[amd64, arm64]", "["+runtime.GOARCH+"]").Replace(string(config))
	narrowed += fmt.Sprintf("\ndist: %q\nsnapshot: {version_template: 99.1.2}\n", dist)
	narrowedPath := filepath.Join(t.TempDir(), "goreleaser.yaml")
	if err := os.WriteFile(narrowedPath, []byte(narrowed), 0o600); err != nil {
		t.Fatal(err)
	}
	mustRunIn(t, clone, "goreleaser", "check")
	mustRunIn(t, clone, "goreleaser", "release", "--snapshot", "--clean", "--config", narrowedPath)
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}

	sums, _ := os.ReadFile(filepath.Join(dist, "checksums.txt"))
	name := "agy-wrap_99.1.2_linux_" + runtime.GOARCH
	for _, p := range []struct {
		file   string
		unpack []string
		files  []string // The binary comes first.
	}{
		{name + ".tar.gz", []string{"tar", "-xzf", filepath.Join(dist, name+".tar.gz")}, []string{
			"agy-wrap", "LICENSE", "docs/install.md", "extras/agy-wrap.1.gz", "extras/agy-wrap.bash", "extras/_agy-wrap",
			"extras/agy-wrap.fish", "extras/THIRD-PARTY-LICENSES",
		}},
		{name + ".deb", []string{"dpkg-deb", "-x", filepath.Join(dist, name+".deb"), "."}, []string{
			"usr/bin/agy-wrap", "usr/share/man/man1/agy-wrap.1.gz", "usr/share/bash-completion/completions/agy-wrap",
			"usr/share/zsh/vendor-completions/_agy-wrap", "usr/share/fish/vendor_completions.d/agy-wrap.fish",
			"usr/share/doc/agy-wrap/copyright", "usr/share/doc/agy-wrap/THIRD-PARTY-LICENSES",
		}},
	} {
		t.Run(p.file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join(dist, p.file))
			if err != nil || !strings.Contains(string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(data), p.file)) {
				t.Fatalf("no matching checksum (%v) in:\n%s", err, sums)
			}
			dir := t.TempDir()
			mustRunIn(t, dir, p.unpack...)
			for _, file := range p.files {
				if info, err := os.Stat(filepath.Join(dir, file)); err != nil || info.Size() == 0 || info.Mode()&0o004 == 0 {
					t.Errorf("%s is missing, empty or private: %v", file, err)
				}
			}
			h := doesItsJob(t, filepath.Join(dir, p.files[0]))
			if out := h.Must(t, 0, "", "version"); !strings.HasPrefix(out.Stdout, "agy-wrap 99.1.2 ") {
				t.Errorf("version printed %q", out.Stdout)
			}
		})
	}
}
