//go:build unix

package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"agy-wrap/internal/test/testkit"
)

type target struct{ pkg, name string }

// fuzz runs one target at a time, since each takes every core. The go tool
// saves a failing input under testdata/fuzz, where it becomes a test.
func (r *rig) fuzz(each time.Duration) error {
	listed, err := goTest("-list", "^Fuzz", "./...")
	if err != nil {
		return fmt.Errorf("list the Fuzz targets: %w\n%s", err, listed)
	}
	targets := parseTargets(listed)
	if len(targets) == 0 {
		return errors.New("go test lists no Fuzz target")
	}
	fmt.Fprintf(r.out, "fuzz: %d targets, %s each\n", len(targets), each)
	for _, t := range targets {
		// Left to itself, go spends up to a minute on shortening each new input.
		out, err := goTest("-run", "^$", "-fuzz", "^"+t.name+"$", "-fuzztime", each.String(), "-fuzzminimizetime", "20x", t.pkg)
		if err != nil {
			r.faultf("%s %s: %v\n%s", t.pkg, t.name, err, out[max(len(out)-4000, 0):])
			continue
		}
		progress, _, _ := strings.Cut(out[max(strings.LastIndex(out, "fuzz: "), 0):], "\n")
		fmt.Fprintf(r.out, "  %s %s: %s\n", t.pkg, t.name, progress)
	}
	return nil
}

// parseTargets reads go test's list, in which a package follows its names.
func parseTargets(listed string) (targets []target) {
	var names []string
	for line := range strings.Lines(listed) {
		words := strings.Fields(line)
		switch {
		case len(words) == 1 && strings.HasPrefix(line, "Fuzz"):
			names = append(names, words[0])
		case len(words) > 1 && words[0] == "ok":
			for _, name := range names {
				targets = append(targets, target{words[1], name})
			}
			names = nil
		}
	}
	return targets
}

func goTest(args ...string) (string, error) {
	cmd := exec.Command("go", append([]string{"test"}, args...)...)
	cmd.Dir = must(testkit.Root())
	out, err := cmd.CombinedOutput()
	return string(out), err
}
