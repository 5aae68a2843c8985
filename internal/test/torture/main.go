//go:build unix

// Command torture runs the built wrapper under kills, broken machines and
// oversized input, in throwaway homes, and exits 1 if it finds a fault.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agy-wrap/internal/test/testkit"
)

// A rig is what the parts share, and collects what they find.
type rig struct {
	testkit.Binaries
	dir        string
	seed       uint64
	runs, jobs int
	// short leaves out the cases that take longest.
	short bool
	out   io.Writer

	mu     sync.Mutex
	counts map[string]int
	faults int
	// running holds each *process that may still have a member in its group.
	running sync.Map
}

func main() {
	r := &rig{out: os.Stdout}
	flag.Uint64Var(&r.seed, "seed", rand.Uint64N(1e6), "fixes the runs, the kills and the damage, though not the scheduling")
	flag.IntVar(&r.runs, "runs", 1000, "runs in the storm, twice those in threads, and five times those in recovery")
	flag.IntVar(&r.jobs, "jobs", 32, "runs at a time in the storm, recovery and threads")
	parts := flag.String("parts", "limits,machine,databases,storm,recovery,threads", "what to run")
	fuzzTime := flag.Duration("fuzz", 0, "run every Fuzz target for this long, in place of the parts")
	flag.Parse()
	var err error
	switch {
	case flag.NArg() > 0 || r.runs < 1 || r.jobs < 1 || *fuzzTime < 0:
		flag.Usage()
		os.Exit(2)
	case *fuzzTime > 0:
		err = r.fuzz(*fuzzTime)
	default:
		err = r.buildAndRun(strings.Split(*parts, ","))
	}
	if err == nil && r.faults > 0 {
		err = fmt.Errorf("faults found: %d", r.faults)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "torture:", err)
		os.Exit(1)
	}
	fmt.Println("no faults")
}

func (r *rig) buildAndRun(parts []string) (err error) {
	r.dir, err = os.MkdirTemp("", "agywrap-torture")
	if err != nil {
		return err
	}
	defer os.RemoveAll(r.dir)
	go r.stopAtSignal()
	r.Binaries, err = testkit.BuildAll(r.dir)
	if err != nil {
		return err
	}
	fmt.Fprintln(r.out, "seed", r.seed)
	for _, name := range parts {
		err = errors.Join(err, r.part(name))
	}
	return err
}

// stopAtSignal ends the runs, which a Ctrl-C does not reach in their own groups.
func (r *rig) stopAtSignal() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	<-stop
	r.mu.Lock() // No run starts from here on.
	for p := range r.running.Range {
		p.(*process).signalGroup(syscall.SIGKILL)
	}
	fmt.Fprintln(os.Stderr, "torture: interrupted; its files are in", r.dir)
	os.Exit(1)
}

func (r *rig) part(name string) error {
	run := map[string]func(){"limits": r.limits, "machine": r.machine, "databases": r.databases, "storm": r.storm, "recovery": r.recovery, "threads": r.threads}[name]
	if run == nil {
		return fmt.Errorf("there is no part %q; use limits, machine, databases, storm, recovery or threads", name)
	}
	fmt.Fprintln(r.out, name)
	r.counts = map[string]int{}
	began := time.Now()
	run()
	for _, what := range slices.Sorted(maps.Keys(r.counts)) {
		fmt.Fprintf(r.out, "  %6d %s\n", r.counts[what], what)
	}
	fmt.Fprintf(r.out, "  took %s\n", time.Since(began).Round(100*time.Millisecond))
	return nil
}

func (r *rig) count(what string, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts[what] += n
}

func (r *rig) faultf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults++
	fmt.Fprintf(r.out, "  FAULT "+format+"\n", args...)
}

// random returns the seed's nth stream of choices.
func (r *rig) random(n int) *rand.Rand { return rand.New(rand.NewPCG(r.seed, uint64(n))) }

// inParallel calls do for 0 to n-1, jobs at a time.
func inParallel(n, jobs int, do func(i int)) {
	slots := make(chan struct{}, jobs)
	var all sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		all.Go(func() {
			defer func() { <-slots }()
			do(i)
		})
	}
	all.Wait()
}

// check and must are for the rig's own files and pipes, without which there is
// nothing to judge.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
