package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/test/testkit"
)

const streamTurns = 400

// A host sends a program one turn after another, and waits for each result.
type host struct {
	customer
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader

	times []time.Duration
	inits int
	// right counts the turns whose text and result were their own, and last is the latest result.
	right int
	last  result
}

func startHost(ctx context.Context, binaries testkit.Binaries, argv ...string) (*host, error) {
	c, err := newCustomer(binaries)
	if err != nil {
		return nil, err
	}
	argv = append(argv, "--input-format", "stream-json", "--output-format", "stream-json")
	h := &host{customer: c, cmd: exec.CommandContext(ctx, argv[0], argv[1:]...)}
	h.cmd.Dir, h.cmd.Env = c.Work, c.Env
	h.stdin, _ = h.cmd.StdinPipe()
	stdout, _ := h.cmd.StdoutPipe()
	h.stdout = bufio.NewReader(stdout)
	return h, h.cmd.Start()
}

func (h *host) ask(message string) error {
	began := time.Now()
	if _, err := h.stdin.Write(agy.UserEvent(message)); err != nil {
		return err
	}
	var said strings.Builder
	for {
		line, err := h.stdout.ReadBytes('\n')
		var e struct {
			Event  string
			Result result
			Step   struct {
				Text string `json:"text_delta"`
			} `json:"step_update"`
		}
		if err := errors.Join(err, json.Unmarshal(line, &e)); err != nil {
			return fmt.Errorf("%s gave no result for %q: %w", h.cmd.Path, message, err)
		}
		said.WriteString(e.Step.Text)
		switch e.Event {
		case "init":
			h.inits++
		case "result":
			h.times, h.last = append(h.times, time.Since(began)), e.Result
			if e.Result.answers(message) && said.String() == e.Result.Response {
				h.right++
			}
			return nil
		}
	}
}

// end fails unless the program exits 0 with nothing more to say.
func (h *host) end() error {
	_ = h.stdin.Close()
	rest, _ := io.ReadAll(h.stdout)
	if err := h.cmd.Wait(); err != nil || len(rest) > 0 {
		return errors.Join(err, fmt.Errorf("%s ended with %.200q", h.cmd.Path, rest))
	}
	return nil
}

// resident returns the program's present size in megabytes.
func (h *host) resident() (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(h.cmd.Process.Pid)).Output()
	if err != nil {
		return 0, fmt.Errorf("ps: %w", err)
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kilobytes * 1024 / 1e6, err
}

// storedOnce counts the turns whose answer agy's conversations hold exactly once.
func (h *host) storedOnce() (once int, err error) {
	times := map[string]int{}
	for _, id := range h.conversations() {
		stored, err := catalog.Catalog{Root: h.Data()}.Read(id)
		if err != nil {
			return 0, err
		}
		for _, item := range stored.Items {
			if item.Role == catalog.RoleAssistant {
				times[strings.TrimSpace(item.Text)]++
			}
		}
	}
	for i := range streamTurns {
		if times[fmt.Sprint("You said: turn ", i)] == 1 {
			once++
		}
	}
	return once, nil
}

// serviceAt returns the service for a turn of the stream: every twentieth meets a
// transient error, and the first model's pool is spent half-way.
func serviceAt(turn int) (lines string) {
	if turn%20 == 10 {
		lines = nextFails
	}
	if turn >= streamTurns/2 {
		lines += poolSpent
	}
	return lines
}

// longStream gives each turn to the wrapper and to an agy of its own, whose service is well.
func (b *bench) longStream(binaries testkit.Binaries) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	direct, errDirect := startHost(ctx, binaries, binaries.Agy, "--model", firstModel)
	wrapped, err := startHost(ctx, binaries, slices.Concat([]string{binaries.Wrapper, "--max-resume-bytes", "70000"}, recoveryFlags())...)
	if err := errors.Join(errDirect, err); err != nil {
		return err
	}
	var sizes []float64
	for i := range streamTurns {
		message := fmt.Sprint("turn ", i)
		if err := errors.Join(wrapped.setService(serviceAt(i)), direct.ask(message), wrapped.ask(message)); err != nil {
			return err
		}
		if i%20 == 19 {
			size, err := wrapped.resident()
			if err != nil {
				return err
			}
			sizes = append(sizes, size)
		}
	}
	err = errors.Join(direct.end(), wrapped.end())
	stored, errStored := wrapped.storedOnce()

	right, rollovers := min(wrapped.right, stored), len(wrapped.conversations())-1
	extra := strings.Count(wrapped.Recorded("turns.jsonl"), "\n") - streamTurns
	wentThroughAll := rollovers > 0 && extra > 1 && strings.HasPrefix(wrapped.last.Wrap.Model, "claude")
	b.Require("long stream, turns answered once", fmt.Sprint(right), fmt.Sprintf("%d failed attempts, %d rollovers", extra, rollovers),
		fmt.Sprint(wrapped.inits, " init"), fmt.Sprint("all ", streamTurns), right == streamTurns && wrapped.inits == 1 && wentThroughAll && direct.right == streamTurns)
	ours, theirs := Median(wrapped.times), Median(direct.times)
	b.Goal("long stream, a turn", Milliseconds(ours), "direct "+Milliseconds(theirs), Milliseconds(ours-theirs)+" added", "under 2 ms",
		ours-theirs < 2*time.Millisecond)
	early, late := slices.Max(sizes[:len(sizes)/4]), slices.Max(sizes)
	b.Require("long stream, highest RSS", megabytes(late), "first 100 turns "+megabytes(early),
		fmt.Sprintf("%.2fx the memory", late/early), "at most 1.25x", late <= 1.25*early)
	return errors.Join(err, errStored)
}
