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
	Dir   string
	Env   []string
	Stdin string
	// Before, if set, prepares each run, and is not timed.
	Before func() error
	// Via, if set, runs the command and returns its answer, in place of a pipe from its stdout.
	Via func(*exec.Cmd) ([]byte, error)
	// Check looks at the output, so that a fast wrong answer does not count.
	Check func(stdout []byte) error

	// Timing has the medians.
	Timing
}

// A Timing is what a command took.
type Timing struct {
	// Wall lasts until its output is closed.
	Wall time.Duration
	CPU  time.Duration
}

func (j *Job) once() (t Timing, err error) {
	if j.Before != nil {
		if err := j.Before(); err != nil {
			return t, err
		}
	}
	run := j.Via
	if run == nil {
		run = (*exec.Cmd).Output
	}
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
	cmd := exec.Command(j.Argv[0], j.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = j.Dir, j.Env, toStderr
	if j.Stdin != "" {
		cmd.Stdin = strings.NewReader(j.Stdin)
	}
	start := time.Now()
	stdout, err := run(cmd)
	toStderr.Close()
	said := <-stderr
	t.Wall = time.Since(start)
	if err == nil {
		t.CPU = cpuTime(cmd)
		err = j.Check(stdout)
	}
	if err != nil {
		return t, fmt.Errorf("%.200s: %w\n%.500s%.500s", strings.Join(j.Argv, " "), err, stdout, said)
	}
	return t, nil
}

// cpuTime returns what an ended command took, with the children that it waited for.
func cpuTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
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

// Has is a check that the output has text.
func Has(text string) func([]byte) error {
	return func(stdout []byte) error {
		if !bytes.Contains(stdout, []byte(text)) {
			return fmt.Errorf("the output lacks %q", text)
		}
		return nil
	}
}

// Measure runs the jobs in turn, so that a busy machine slows them alike. The
// first round only warms the caches.
func Measure(rounds int, jobs ...*Job) error {
	taken := make([]struct{ walls, cpus []time.Duration }, len(jobs))
	for range rounds + 1 {
		for i, j := range jobs {
			t, err := j.once()
			if err != nil {
				return err
			}
			all := &taken[i]
			all.walls, all.cpus = append(all.walls, t.Wall), append(all.cpus, t.CPU)
		}
	}
	for i, all := range taken {
		jobs[i].Timing = Timing{Median(all.walls[1:]), Median(all.cpus[1:])}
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
	Peak string
	out  io.Writer
	rows []row
}

// A row is one result. It has no verdict if it has no target.
type row struct{ name, ours, theirs, result, target, verdict string }

const met, missed, failed = "met", "missed", "FAILED"

// NewReport starts a table.
func NewReport(w io.Writer, peak string) *Report { return &Report{Peak: peak, out: w} }

// Require adds a count of right answers or a size in memory, which fails the benchmark
// if it misses its target.
func (r *Report) Require(name, ours, theirs, result, target string, reached bool) {
	r.judge(row{name, ours, theirs, result, target, failed}, reached)
}

// Goal adds a result that may miss its target. Every time and ratio of times is one,
// since other work on the machine bends them.
func (r *Report) Goal(name, ours, theirs, result, target string, reached bool) {
	r.judge(row{name, ours, theirs, result, target, missed}, reached)
}

// judge adds a row, which keeps its verdict unless the target was reached.
func (r *Report) judge(result row, reached bool) {
	if reached {
		result.verdict = met
	}
	r.rows = append(r.rows, result)
}

// A verdict is [Report.Require] or [Report.Goal].
type verdict func(name, ours, theirs, result, target string, reached bool)

// Note adds a result that has no target.
func (r *Report) Note(name, ours, theirs, result string) {
	r.rows = append(r.rows, row{name: name, ours: ours, theirs: theirs, result: result})
}

// Close prints the table. A [Report.Require] that failed is an error.
func (r *Report) Close() error {
	table, failures := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', 0), 0
	fmt.Fprintln(table, "WHAT\tAGY-WRAP\tAGAINST\tRESULT\tTARGET\tVERDICT")
	for _, row := range r.rows {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", row.name, row.ours, row.theirs, row.result, row.target, row.verdict)
		if row.verdict == failed {
			failures++
		}
	}
	if err := table.Flush(); err != nil || failures == 0 {
		return err
	}
	return fmt.Errorf("%d of the required results failed", failures)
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
