//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestShortTorture(t *testing.T) {
	for _, part := range []string{"limits", "machine", "databases", "storm", "recovery", "threads"} {
		t.Run(part, func(t *testing.T) {
			if part == "limits" && testkit.RaceDetector {
				t.Skip("it caps memory, of which the race detector takes several times as much")
			}
			t.Parallel()
			var report strings.Builder
			r := &rig{Binaries: testkit.Built(t), dir: t.TempDir(), seed: 1, runs: 40, jobs: 8, short: true, out: &report}
			if err := r.part(part); err != nil || r.faults > 0 || len(r.counts) == 0 {
				t.Errorf("%d faults (%v) in\n%s", r.faults, err, &report)
			}
		})
	}
}

func TestTargetsBelongToThePackageAfterThem(t *testing.T) {
	got := parseTargets("ok  \tm\t0.1s\n?   \tm/a\t[no test files]\nFuzzA\nFuzzB\nok  \tm/b\t0.1s\nFuzzA\nok  \tm/c\t(cached)\n")
	if want := []target{{"m/b", "FuzzA"}, {"m/b", "FuzzB"}, {"m/c", "FuzzA"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
