package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A Job is a command to time.
type Job struct {
	Argv  []string
	Env   []string
	Stdin string
	// Check looks at the output, so that a fast wrong answer does not count.
	Check func(stdout []byte) error

	// Timing has the medians.
	Timing
}

// A Timing is what a command took.
type Timing struct {
	// Wall lasts until its output is closed, which a process that it left can put off past Exit.
	Wall, Exit time.Duration
	CPU        time.Duration
}

func (j *Job) once() (t Timing, err error) {
	fromStderr, toStderr, err := os.Pipe()
	if err != nil {
		return t, err
	}
	defer fromStderr.Close()
	stderr := make(chan []byte, 1)
	go func() {
		data, _ := io.ReadAll(fromStderr) // It is only shown.
		stderr <- data
	}()
	var stdout bytes.Buffer
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = j.Env, &stdout, toStderr
	if j.Stdin != "" {
		cmd.Stdin = strings.NewReader(j.Stdin)
	}
	start := time.Now()
	err = cmd.Run()
	t.Exit = time.Since(start)
	toStderr.Close()
	said := <-stderr
	t.Wall = time.Since(start)
	if err == nil {
		t.CPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		err = j.Check(stdout.Bytes())
	}
	if err != nil {
		return t, fmt.Errorf("%.200s: %w\n%.500s", strings.Join(j.Argv, " "), err, said)
	}
	return t, nil
}

// Holds is a check that the output has text so many times.
func Holds(text string, want int) func([]byte) error {
	return func(stdout []byte) error {
		if got := bytes.Count(stdout, []byte(text)); got != want {
			return fmt.Errorf("the output has %q %d times, not %d", text, got, want)
		}
		return nil
	}
}

// Measure runs the jobs in turn, so that a busy machine slows them alike. The
// first round only warms the caches.
func Measure(rounds int, jobs ...*Job) error {
	taken := make([]struct{ walls, exits, cpus []time.Duration }, len(jobs))
	for range rounds + 1 {
		for i, j := range jobs {
			t, err := j.once()
			if err != nil {
				return err
			}
			all := &taken[i]
			all.walls, all.exits, all.cpus = append(all.walls, t.Wall), append(all.exits, t.Exit), append(all.cpus, t.CPU)
		}
	}
	for i, all := range taken {
		jobs[i].Timing = Timing{Median(all.walls[1:]), Median(all.exits[1:]), Median(all.cpus[1:])}
	}
	return nil
}

// Median sorts times and returns the middle one.
func Median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// Ratio returns how many times as long a takes as b.
func Ratio(a, b *Job) float64 { return float64(a.Wall) / float64(b.Wall) }

// times words [Ratio], with the same ratio of CPU time, which a busy machine changes less.
func times(a, b *Job, unit string) string {
	return fmt.Sprintf("%.2fx %s (CPU %.2fx)", Ratio(a, b), unit, float64(a.CPU)/float64(b.CPU))
}

func megabytes(size float64) string { return fmt.Sprintf("%.1f MB", size) }

// Milliseconds formats a short time.
func Milliseconds(d time.Duration) string {
	return fmt.Sprintf("%.2f ms", float64(d)/float64(time.Millisecond))
}

func (j *Job) String() string { return Milliseconds(j.Wall) }

// A Report is a table of results.
type Report struct {
	// Peak is the path of the program in internal/bench/peak.
	Peak   string
	table  *tabwriter.Writer
	missed int
}

// NewReport starts a table.
func NewReport(w io.Writer, peak string) *Report {
	r := &Report{Peak: peak, table: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	fmt.Fprintln(r.table, "WHAT\tAGY-WRAP\tAGAINST\tRESULT\tTARGET\tVERDICT")
	return r
}

// Row adds a result that must meet its target. So that the machine's speed does not
// decide, the target is a ratio of times taken side by side, or a size in memory.
func (r *Report) Row(name, ours, theirs, result, target string, met bool) {
	verdict := "ok"
	if !met {
		verdict = "FAILED"
		r.missed++
	}
	fmt.Fprintf(r.table, "%s\t%s\t%s\t%s\t%s\t%s\n", name, ours, theirs, result, target, verdict)
}

// Goal adds a result whose target is not enforced, because it is out of reach, is
// within the noise of the result, or depends on the speed of the machine.
func (r *Report) Goal(name, ours, theirs, result, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "missed"
	}
	fmt.Fprintf(r.table, "%s\t%s\t%s\t%s\t%s\t%s, not enforced\n", name, ours, theirs, result, target, verdict)
}

// A verdict is [Report.Row] or [Report.Goal].
type verdict func(name, ours, theirs, result, target string, met bool)

// Note adds a result that has no target.
func (r *Report) Note(name, ours, theirs, result string) {
	fmt.Fprintf(r.table, "%s\t%s\t%s\t%s\t\t\n", name, ours, theirs, result)
}

// Close prints the table. A [Report.Row] that failed is an error.
func (r *Report) Close() error {
	if err := r.table.Flush(); err != nil || r.missed == 0 {
		return err
	}
	return fmt.Errorf("%d of the enforced targets failed", r.missed)
}

// Memory returns the peak resident size of a job in megabytes. stdin, if not
// nil, replaces the job's.
func (r *Report) Memory(j *Job, stdin io.Reader, stdout io.Writer) (float64, error) {
	cmd := exec.Command(r.Peak, j.Argv...)
	var stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = j.Env, stdin, stdout, &stderr
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("%.200s: %w\n%.500s", strings.Join(j.Argv, " "), err, stderr.String())
	}
	size, err := strconv.ParseFloat(stderr.String()[strings.LastIndexByte(stderr.String(), '\n')+1:], 64)
	return size / 1e6, err
}
