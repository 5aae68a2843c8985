// Command bench measures the wrapper against its targets, on Linux or macOS. It exits
// 1 for a wrong answer or too much memory, and never for a time.
//
//	go run ./internal/bench [flags] [turn] [commands] [stream] [line] [relay] [confine] [recovery] [strip] [long] [growth] [catalog]
//
// Without a name it runs them all. catalog needs npm, ripgrep and 1 GB of disk.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/test/testkit"
)

type bench struct {
	*Report
	home *testkit.Home
	// bare is the path of the program in internal/bench/bare.
	bare string

	conversations       int
	quick, keep, update bool
}

// rounds returns how often to run what is usually run so often.
func (b *bench) rounds(usual int) int {
	if b.quick {
		return max(usual/5, 3)
	}
	return usual
}

func main() {
	b := new(bench)
	flag.IntVar(&b.conversations, "conversations", 500, "the size of the catalog")
	flag.BoolVar(&b.quick, "quick", false, "run a fifth of the rounds")
	flag.BoolVar(&b.keep, "keep", false, "keep the programs and the generated homes, to profile them")
	flag.BoolVar(&b.update, "update", false, "write the results into "+page)
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string) error {
	usual := []string{"turn", "commands", "stream", "line", "relay", "confine", "recovery", "strip", "long", "growth", "catalog"}
	parts := map[string]func() error{
		"turn": b.turns, "commands": b.commands, "stream": b.stream, "line": b.longLines, "relay": b.relay, "confine": b.confine,
		"recovery": b.recovery, "strip": b.strip, "long": b.long, "growth": b.growth, "catalog": b.catalog,
	}
	if len(names) == 0 {
		names = usual
	}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("unknown part %q; use %s", name, strings.Join(usual, ", "))
		}
	}
	if b.conversations < 10 {
		return errors.New("-conversations must be at least 10")
	}
	dir, err := os.MkdirTemp("", "agywrap-bench")
	if err != nil {
		return err
	}
	if b.keep {
		fmt.Fprintln(os.Stderr, "bench: keeping", dir)
	} else {
		defer os.RemoveAll(dir)
	}
	binaries := testkit.Binaries{Dir: dir, Wrapper: filepath.Join(dir, "agy-wrap")}
	b.bare, b.Report = filepath.Join(dir, "bare"), NewReport(os.Stdout, filepath.Join(dir, "peak"))
	b.home, err = testkit.NewHome(binaries, dir)
	err = errors.Join(err, install(".", binaries.Wrapper), install("./internal/bench/bare", b.bare), install("./internal/bench/peak", b.Peak))
	for _, name := range names {
		if err != nil {
			break
		}
		err = parts[name]()
	}
	if err == nil && b.update {
		err = updatePage(b.rows)
	}
	return errors.Join(err, b.Close())
}

// install builds a program and writes its file anew, as a package manager would. While
// the linker's own file is in the page cache, it is slower to map.
func install(pkg, path string) error {
	built := path + ".built"
	if err := testkit.Build(pkg, built); err != nil {
		return err
	}
	return testkit.CopyProgram(built, path)
}
