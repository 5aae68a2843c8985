package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/thread"
	"agy-wrap/session"
)

// A trial runs a command once, checks its answer and returns the time that it took.
type trial func() (time.Duration, error)

// growth compares the CPU time of commands at a usual size and at ten times that.
func (b *bench) growth() error {
	const proportional, constant, noise = 10, 1, 1.25
	binaries, err := b.withFake()
	if err != nil {
		return err
	}
	for _, c := range []struct {
		name, unit   string
		size, rounds int
		most         float64
		prepare      func(testkit.Binaries, int) (trial, error)
	}{
		{"stream with --system-file", "turns", 200, 3, proportional, instructedStream},
		{"prune", "stale names and backups", 120, 15, proportional, pruning},
		{"ephemeral run", "conversations", 500, 30, constant, ephemeralRun},
		{"read_conversation of 5 steps", "steps", 5000, 30, constant, readingAPage},
	} {
		usual, errUsual := c.prepare(binaries, c.size)
		tenfold, errTenfold := c.prepare(binaries, 10*c.size)
		if err := errors.Join(errUsual, errTenfold); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		small, large, err := medianTrials(b.rounds(c.rounds), usual, tenfold)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ratio := float64(large) / float64(small)
		b.Goal(fmt.Sprintf("%s, %d %s", c.name, 10*c.size, c.unit), Milliseconds(large), "a tenth "+Milliseconds(small),
			fmt.Sprintf("%.2fx the CPU time", ratio), fmt.Sprintf("at most %gx, +25%% noise", c.most), ratio <= c.most*noise)
	}
	return nil
}

// instructedStream is a stream of so many turns, whose instructions are sent once.
func instructedStream(binaries testkit.Binaries, turns int) (trial, error) {
	const text = "Answer in one line."
	instructions := filepath.Join(binaries.Dir, "instructions.md")
	return func() (time.Duration, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
		defer cancel()
		h, err := startHost(ctx, binaries, binaries.Wrapper, "--system-file", instructions, "--stream-turns", "--max-resume-bytes", "1000000000")
		for i := 0; err == nil && i < turns; i++ {
			err = h.ask(fmt.Sprint("turn ", i))
		}
		if err == nil {
			err = h.end()
		}
		if err != nil {
			return 0, err
		}
		if sent := strings.Count(h.Recorded("turns.jsonl"), text); h.right != turns || sent != 1 {
			return 0, fmt.Errorf("%d of %d turns were answered, and %d had the instructions", h.right, turns, sent)
		}
		return cpuTime(h.cmd), nil
	}, os.WriteFile(instructions, []byte(text), 0o600)
}

// pruning lists what prune would delete among n names that lead nowhere and n backups.
func pruning(binaries testkit.Binaries, n int) (trial, error) {
	c, err := newCustomer(binaries)
	if err != nil {
		return nil, err
	}
	backups, _ := thread.NewStore(c.Env, c.Data()).Backups() // The bench has a state folder.
	names := session.Store{Dir: c.Env.StateDir()}
	for i := range n {
		id, err := store.Write(c.Data(), store.Options{NoTranscript: true}, store.User("hello"))
		if err == nil {
			_, err = backups.Reset(id)
		}
		if err := errors.Join(err, names.Bind(session.Ref{Name: fmt.Sprint("stale-", i)}, session.Target{ID: fmt.Sprint("gone-", i)})); err != nil {
			return nil, err
		}
	}
	return c.trial(Holds(`"stale-`, n), "sessions", "prune", "--before", "30d", "--json"), nil
}

// ephemeralRun is one turn with a tool call, beside n conversations that must stay.
func ephemeralRun(binaries testkit.Binaries, n int) (trial, error) {
	c, err := newCustomer(binaries)
	for i := 0; err == nil && i < n; i++ {
		_, err = store.Write(c.Data(), store.Options{Created: time.Now().Add(-time.Hour), NoTranscript: true}, store.User("hello"))
	}
	if err != nil {
		return nil, err
	}
	check := func(stdout []byte) error {
		if left := len(c.conversations()); left != n {
			return fmt.Errorf("%d conversations are left of %d", left, n)
		}
		return Holds(`"status":"SUCCESS"`, 1)(stdout)
	}
	const prompt = "Call the tool `list_dir` with the arguments {\"DirectoryPath\":\".\"}"
	return c.trial(check, "--ephemeral", "--output-format", "json", "-p", prompt), nil
}

func (c customer) trial(check func([]byte) error, args ...string) trial {
	j := &Job{Argv: slices.Concat([]string{c.Wrapper}, args), Dir: c.Work, Env: c.Env, Check: check}
	return j.cpuTrial
}

func (j *Job) cpuTrial() (time.Duration, error) {
	t, err := j.once()
	return t.CPU, err
}

// readingAPage starts serve, and reads five steps from the middle of a conversation.
func readingAPage(binaries testkit.Binaries, steps int) (trial, error) {
	c, err := newCustomer(binaries)
	if err != nil {
		return nil, err
	}
	id, err := generateLong(c.Data(), steps)
	first := steps / 2
	j := &Job{Argv: []string{c.Wrapper, "serve", "--all-folders"}, Dir: c.Work, Env: c.Env}
	j.Via = calling("read_conversation", toolArguments{Conversation: id, FromIndex: first, Limit: 5})
	j.Check = func(answer []byte) error {
		var page struct{ Items []struct{ Index int } }
		if json.Unmarshal(answer, &page) != nil || len(page.Items) != 5 || page.Items[0].Index != first {
			return errors.New("this is not the page")
		}
		return nil
	}
	return j.cpuTrial, err
}
