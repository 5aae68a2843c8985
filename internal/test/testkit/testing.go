package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agy-wrap/internal/stage"
)

var shared struct {
	once     sync.Once
	dir      string
	binaries Binaries
	err      error
}

// Main is TestMain for a package whose tests call [Built] or [User].
func Main(m *testing.M) {
	catchIgnoredSignals()
	m.Run()
	_ = os.RemoveAll(shared.dir)
}

// catchIgnoredSignals keeps the programs under test from inheriting the signals that
// nohup or a shell's & has set to be ignored. This process still takes no notice of them.
func catchIgnoredSignals() {
	for _, sig := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}

// Built returns the binaries, which are built once per test process.
func Built(t testing.TB) Binaries {
	t.Helper()
	shared.once.Do(func() {
		shared.dir, shared.err = os.MkdirTemp("", "agywrap-bin")
		if shared.err == nil {
			shared.binaries, shared.err = buildAll(shared.dir, RaceDetector)
		}
		touchSources()
	})
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	return shared.binaries
}

// touchSources lets go test see that results depend on the programs' source,
// which only a child process reads. Without it a cached pass would outlive a change.
func touchSources() {
	root, _ := Root()
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && strings.HasPrefix(d.Name(), ".") && path != root {
			return filepath.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
}

// User returns a new throwaway user.
func User(t testing.TB) *Home {
	t.Helper()
	h, err := NewHome(Built(t), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	// A run that the test killed may have staged a folder outside its home.
	t.Cleanup(func() { stage.Sweep(stage.Ledger(h.Env.StateDir())) })
	return h
}

// Must runs the wrapper and fails the test unless it exits with code.
func (h *Home) Must(t testing.TB, code int, stdin string, args ...string) Outcome {
	t.Helper()
	out, err := h.Run(stdin, args...)
	if err != nil || out.Code != code {
		t.Fatalf("agy-wrap %.200q: exit %d (%v), want %d\nstdout: %.2000s\nstderr: %.2000s", args, out.Code, err, code, out.Stdout, out.Stderr)
	}
	return out
}

// Samples returns a path in the folder of recordings of the real agy and
// OpenClaw, which lies beside the checkout. It skips the test without them.
func Samples(t testing.TB, name string) string {
	t.Helper()
	root, _ := Root()
	path := filepath.Join(root, "..", "shared", "data", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the recorded samples are not at %s", path)
	}
	return path
}

// NPM installs packages from npm and returns the folder that holds their
// node_modules. The folder is kept for the next run.
func NPM(packages ...string) (string, error) {
	name := strings.NewReplacer("/", "_", "@", "_").Replace(strings.Join(packages, "+"))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("agywrap-npm-%d", os.Getuid()), name)
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	args := append([]string{"install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)
	if out, err := exec.Command("npm", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install %s: %w\n%s", strings.Join(packages, " "), err, out)
	}
	return dir, os.WriteFile(done, nil, 0o600)
}
