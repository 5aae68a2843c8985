package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func delta(size int) string {
	return `{"event":"step_update","step_update":{"conversation_id":"c","step_index":1,"state":"ACTIVE","step_type":"agent_response","text_delta":"` +
		strings.Repeat("x", size) + "\"}}\n"
}

// stream measures the supervised path. Its agy is cat(1), so the events that go
// in are the events that come out.
func (b *bench) stream() error {
	agy := filepath.Join(b.home.Work, "echoing-agy")
	if err := os.WriteFile(agy, []byte("#!/bin/sh\nexec cat\n"), 0o700); err != nil {
		return err
	}
	supervised := &Job{Env: b.home.Env, Argv: []string{
		b.home.Wrapper, "--agy", agy, "--check", "--input-format", "stream-json", "--output-format", "stream-json",
	}}
	direct, through, err := b.roundTrips(delta(200), []string{agy}, supervised.Argv)
	if err != nil {
		return err
	}
	b.Note("event under --check", Milliseconds(through), "direct "+Milliseconds(direct), Milliseconds(through-direct)+" added")

	var peaks []float64
	for _, size := range []int64{1e8, 1e9} {
		end := strings.Replace(delta(0), "ACTIVE", "DONE", 1) + `{"event":"result","result":{"status":"SUCCESS","response":"done"}}` + "\n"
		line := delta(4000)
		size -= size % int64(len(line))
		var out counter
		peak, err := b.Memory(supervised, io.MultiReader(io.LimitReader(&repeater{text: line}, size), strings.NewReader(end)), &out)
		if err != nil || int64(out) < size {
			return errors.Join(err, fmt.Errorf("%d of %d bytes came through", out, size))
		}
		peaks = append(peaks, peak)
	}
	b.Require("1 GB stream, peak RSS", megabytes(peaks[1]), "100 MB stream "+megabytes(peaks[0]),
		fmt.Sprintf("%.2fx the memory", peaks[1]/peaks[0]), "at most 1.5x", peaks[1] <= 1.5*peaks[0])
	return nil
}

// longLines measures the memory that one line of 30 MB takes, wherever its text stands.
// The text has escapes, which make a decoder copy it once more.
func (b *bench) longLines() error {
	const size, step = 30_000_000, `{"event":"step_update","step_update":{"conversation_id":"c","step_index":1,"state":"DONE",`
	const sentence, done = `A line of a long \"file\", as it is escaped.\n`, `{"event":"result","result":{"status":"SUCCESS","response":"done"}}` + "\n"
	text := strings.Repeat(sentence, size/len(sentence))
	answer := step + `"step_type":"agent_response","text_delta":"done"}}` + "\n"
	agy := filepath.Join(b.home.Work, "replaying-agy")
	if err := os.WriteFile(agy, []byte("#!/bin/sh\nexec cat \"$0.events\"\n"), 0o700); err != nil {
		return err
	}
	long := map[string]string{
		"answer":      step + `"step_type":"agent_response","text_delta":"` + text + "\"}}\n" + done,
		"tool output": step + `"step_type":"tool","tool_info":{"name":"view_file","output":"` + text + "\"}}}\n" + strings.Replace(answer, ":1,", ":2,", 1) + done,
		"result":      answer + `{"event":"result","result":{"status":"SUCCESS","response":"` + text + "\"}}\n",
	}
	for _, c := range []struct {
		line, flag string
		add        verdict
	}{
		{"answer", "--output-format=stream-json", b.Require},
		{"tool output", "--output-format=stream-json", b.Require},
		{"result", "--output-format=stream-json", b.Require},
		{"answer", "--output-format=text", b.Require},
		{"result", "--output-format=json", b.Require},
		// This encodes the text anew, which takes more copies of it.
		{"result", "--dialect=openai", b.Goal},
	} {
		if err := os.WriteFile(agy+".events", []byte(long[c.line]), 0o600); err != nil {
			return err
		}
		job := &Job{Env: b.home.Env, Argv: []string{b.home.Wrapper, "--agy", agy, "--check", "-p", "hello", c.flag}}
		var peaks []float64 // They vary with when the collector runs.
		for range 3 {
			var out counter
			peak, err := b.Memory(job, nil, &out)
			if err != nil || out < size*9/10 { // Text has no escapes.
				return errors.Join(err, fmt.Errorf("only %d bytes of the %s came through", out, c.line))
			}
			peaks = append(peaks, peak)
		}
		peak := slices.Sorted(slices.Values(peaks))[1]
		_, format, _ := strings.Cut(c.flag, "=")
		c.add(fmt.Sprintf("30 MB %s as %s, peak RSS", c.line, format), megabytes(peak), "", "", "under 150 MB", peak < 150)
	}
	return nil
}

// roundTrips returns the median times that two programs take to echo a line.
func (b *bench) roundTrips(line string, first, second []string) (time.Duration, time.Duration, error) {
	var calls []func() error
	for _, argv := range [][]string{first, second} {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.Env = b.home.Work, b.home.Env
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			return 0, 0, err
		}
		defer func() { _ = errors.Join(stdin.Close(), stdout.Close(), cmd.Wait()) }() //nolint:gocritic // Both run until the end.
		lines := bufio.NewReader(stdout)
		calls = append(calls, func() error {
			_, err := io.WriteString(stdin, line)
			if got, _ := lines.ReadString('\n'); err == nil && got != line {
				err = fmt.Errorf("%q came back", got)
			}
			return err
		})
	}
	return medians(b.rounds(3000), calls[0], calls[1])
}

// medians times two calls in turn.
func medians(rounds int, first, second func() error) (time.Duration, time.Duration, error) {
	timed := func(call func() error) trial {
		return func() (time.Duration, error) {
			start := time.Now()
			err := call()
			return time.Since(start), err
		}
	}
	return medianTrials(rounds, timed(first), timed(second))
}

// medianTrials runs two trials in turn.
func medianTrials(rounds int, first, second trial) (time.Duration, time.Duration, error) {
	var times [2][]time.Duration
	for range rounds {
		for i, run := range []trial{first, second} {
			took, err := run()
			if err != nil {
				return 0, 0, err
			}
			times[i] = append(times[i], took)
		}
	}
	return Median(times[0]), Median(times[1]), nil
}

// A repeater reads as its text, over and over.
type repeater struct {
	text string
	at   int
}

func (r *repeater) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
