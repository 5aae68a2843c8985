// Package testkit builds the wrapper and the fake agy, and gives them
// a throwaway home. Tests, the demo and the benchmark share it.
package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
)

// Root returns the top folder of the source tree.
func Root() (string, error) {
	dir, err := os.Getwd()
	for err == nil {
		if _, statErr := os.Stat(filepath.Join(dir, "go.mod")); statErr == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			err = errors.New("no go.mod above the working directory; run this inside the agy-wrap checkout")
		}
		dir = filepath.Dir(dir)
	}
	return "", err
}

// Exe returns the file name of a program on this system.
func Exe(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Build compiles pkg, a path from the top of the tree, to a static binary.
func Build(pkg, output string) error { return build(pkg, output, false) }

func build(pkg, output string, race bool) error {
	root, err := Root()
	if err != nil {
		return err
	}
	// Leaving out debug information halves the time of the link.
	cmd := exec.Command("go", "build", "-ldflags=-w", "-o", output, pkg)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if race {
		cmd.Args = slices.Insert(cmd.Args, 2, "-race")
		cmd.Env = os.Environ() // The detector needs cgo.
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build %s: %w\n%s", pkg, err, out)
	}
	return nil
}

// CopyProgram copies a program, so that the copy can be started at once.
func CopyProgram(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// A child that another test forked during the write would hold the copy open, and
	// starting it would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, data, 0o700)
}

// Binaries are the built programs, in one folder that is fit for PATH.
type Binaries struct {
	Dir     string
	Wrapper string
	// Agy is the fake agy, under the name agy.
	Agy string
}

// BuildAll builds the wrapper and the fake agy into dir.
func BuildAll(dir string) (Binaries, error) { return buildAll(dir, false) }

func buildAll(dir string, race bool) (Binaries, error) {
	b := Binaries{dir, filepath.Join(dir, Exe("agy-wrap")), filepath.Join(dir, Exe("agy"))}
	done := make(chan error)
	go func() { done <- Build("./internal/test/agysim", b.Agy) }()
	return b, errors.Join(build(".", b.Wrapper, race), <-done)
}
