package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/internal/test/testkit/mcptest"
)

// turns times whole runs with true(1) as agy, so that only the wrapper counts.
func (b *bench) turns() error {
	noop, errTrue := exec.LookPath("true")
	server, errServer := mcptest.Start("host", "token")
	if err := errors.Join(errTrue, errServer); err != nil {
		return err
	}
	defer server.Close()
	settings := filepath.Join(b.home.Work, "settings.json")
	if err := errors.Join(os.WriteFile(settings, []byte(server.Settings()), 0o600), os.Symlink(noop, filepath.Join(b.home.Dir, "agy"))); err != nil {
		return err
	}
	job := func(argv ...string) *Job {
		return &Job{Argv: argv, Env: b.home.Env, Check: Holds("\n", 0)}
	}
	args := []string{"-p", "hello", "--model", "gemini-3.1-pro", "--effort", "high"}
	bare := job(slices.Concat([]string{b.bare, noop}, args)...)
	plain := job(slices.Concat([]string{b.home.Wrapper}, args)...)
	var resumed []*Job
	var sizes []float64
	for _, turns := range []int{150, 1500} {
		args, size, err := b.chat(turns)
		if err != nil {
			return err
		}
		j := job(slices.Concat([]string{b.home.Wrapper}, args)...)
		j.Env = b.home.Env.With("OPENCLAW_CLI", "1").With("GEMINI_CLI_SYSTEM_SETTINGS_PATH", settings)
		resumed, sizes = append(resumed, j), append(sizes, size)
		// The time means something only if the work is done.
		check := *j
		check.Argv, check.Check = append(slices.Clone(j.Argv), "--dry-run"), Holds("has seen these 50 history lines", 1)
		if err := Measure(1, &check); err != nil {
			return err
		}
	}
	if err := Measure(b.rounds(500), bare, plain, resumed[0], resumed[1]); err != nil {
		return err
	}
	againstBare := func(name string, j *Job, most float64) {
		b.Goal(name, j.String(), "bare Go "+bare.String(), times(j, bare, "the time"), fmt.Sprintf("at most %gx", most), Ratio(j, bare) <= most)
	}
	againstBare("plain turn", plain, 2.2)
	againstBare("resumed OpenClaw turn", resumed[0], 3)
	b.Goal("resumed OpenClaw turn, 10x the database", resumed[1].String(), fmt.Sprintf("%.1f MB %s", sizes[0], resumed[0]),
		times(resumed[1], resumed[0], "the time"), "at most 1.1x", Ratio(resumed[1], resumed[0]) <= 1.1)

	ours, errOurs := b.Memory(plain, nil, nil)
	theirs, errTheirs := b.Memory(bare, nil, nil)
	b.Note("plain turn, peak RSS", megabytes(ours), "bare Go "+megabytes(theirs), "")
	return errors.Join(errOurs, errTheirs)
}

// chat stores a group chat of so many turns, and returns the arguments of the
// next turn and the size of the database in megabytes.
func (b *bench) chat(turns int) (args []string, size float64, err error) {
	chat := clawchat.Chat{Window: 50}
	var steps []store.Step
	for i := range turns {
		question := fmt.Sprintf("Question %d: what goes into bed %d this year, and how deep?", i, i)
		answer := fmt.Sprintf("Answer %d: ", i) + strings.Repeat("Sow the beans five centimetres deep. ", 6)
		steps = append(steps, store.User(chat.Bare(question)),
			store.Tool("view_file", "{}", strings.Repeat("a line of the garden plan\n", 170)), store.Reply(answer, store.Usage{Input: 9000}))
		chat.Add(question, answer)
	}
	id, err := store.Write(b.home.Data(), store.Options{NoTranscript: true}, steps...)
	if err != nil {
		return nil, 0, err
	}
	info, err := os.Stat(store.Path(b.home.Data(), id))
	if err != nil {
		return nil, 0, err
	}
	return []string{
		"--conversation", id, "--print", chat.Prompt("And the leeks?"), "--output-format", "stream-json",
		"--model", "gemini-3.1-pro", "--thinking", "medium", "--max-resume-bytes", "100000000",
	}, float64(info.Size()) / 1e6, nil
}
