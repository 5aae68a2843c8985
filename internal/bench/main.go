// Command bench measures the wrapper against its targets, on Linux or macOS.
//
//	go run ./internal/bench [turn] [stream] [relay] [recovery] [catalog]
//
// Without a name it runs all but catalog, which takes minutes and needs npm,
// ripgrep and 3 GB of disk. turn needs Node.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agy-wrap/internal/test/testkit"
)

type bench struct {
	*Report
	home *testkit.Home
	// bare is the path of the program in internal/bench/bare.
	bare string
	// ccusage and ripgrep are the paths of those programs.
	ccusage, ripgrep string
}

func main() {
	names := os.Args[1:]
	if len(names) == 0 {
		names = []string{"turn", "stream", "relay", "recovery"}
	}
	if err := run(names); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	dir, err := os.MkdirTemp("", "agywrap-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binaries := testkit.Binaries{Dir: dir, Wrapper: filepath.Join(dir, "agy-wrap")}
	b := &bench{bare: filepath.Join(dir, "bare"), Report: NewReport(os.Stdout, filepath.Join(dir, "peak"))}
	b.home, err = testkit.NewHome(binaries, dir)
	err = errors.Join(err, testkit.Build(".", binaries.Wrapper),
		testkit.Build("./internal/bench/bare", b.bare), testkit.Build("./internal/bench/peak", b.Peak))
	parts := map[string]func() error{"turn": b.turns, "stream": b.stream, "relay": b.relay, "recovery": b.recovery, "catalog": b.catalog}
	for _, name := range names {
		if err != nil {
			break
		}
		if parts[name] == nil {
			return fmt.Errorf("unknown part %q; use turn, stream, relay, recovery or catalog", name)
		}
		err = parts[name]()
	}
	return errors.Join(err, b.Close())
}
