package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/internal/test/testkit/mcptest"
)

// nodeWrapper is the least that a wrapper in Node can be.
const nodeWrapper = `const [command, ...args] = process.argv.slice(2);
require("node:child_process").spawn(command, args, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
`

// turns times whole runs with true(1) as agy, so that only the wrapper counts.
func (b *bench) turns() error {
	noop, errTrue := exec.LookPath("true")
	node, errNode := exec.LookPath("node")
	script := filepath.Join(b.home.Work, "wrapper.js")
	server, errServer := mcptest.Start("host", "token")
	if err := errors.Join(errTrue, errNode, errServer); err != nil {
		return err
	}
	defer server.Close()
	settings := filepath.Join(b.home.Work, "settings.json")
	if err := errors.Join(os.WriteFile(script, []byte(nodeWrapper), 0o600), os.WriteFile(settings, []byte(server.Settings()), 0o600),
		os.Symlink(noop, filepath.Join(b.home.Dir, "agy"))); err != nil {
		return err
	}
	job := func(argv ...string) *Job {
		return &Job{Argv: argv, Env: b.home.Env, Check: Holds("\n", 0)}
	}
	args := []string{"-p", "hello", "--model", "gemini-3.1-pro", "--effort", "high"}
	bare := job(slices.Concat([]string{b.bare, noop}, args)...)
	spawn := job(slices.Concat([]string{node, script, noop}, args)...)
	// Variables such as NODE_EXTRA_CA_CERTS can double Node's start-up. A host
	// here would have them, but the figures without them are given too.
	lean := *spawn
	var nodeVariables []string
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "NODE_") {
			spawn.Env, nodeVariables = append(slices.Clip(spawn.Env), entry), append(nodeVariables, environ.Name(entry))
		}
	}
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
	if err := Measure(300, bare, plain, resumed[0], resumed[1], spawn, &lean); err != nil {
		return err
	}
	times := func(a, b *Job, unit string) string { return fmt.Sprintf("%.2fx %s", Ratio(a, b), unit) }
	b.Row("plain turn", plain.String(), "bare Go "+bare.String(), times(plain, bare, "the time"), "at most 3x", Ratio(plain, bare) <= 3)
	b.Row("plain turn", plain.String(), "Node "+spawn.String(), times(spawn, plain, "faster"), "at least 15x", Ratio(spawn, plain) >= 15)
	b.Row(fmt.Sprintf("resumed OpenClaw turn, %.1f MB", sizes[0]), resumed[0].String(), "Node "+spawn.String(),
		times(spawn, resumed[0], "faster"), "at least 8x", Ratio(spawn, resumed[0]) >= 8)
	b.Row(fmt.Sprintf("resumed OpenClaw turn, %.1f MB", sizes[1]), resumed[1].String(), fmt.Sprintf("%.1f MB %s", sizes[0], resumed[0]),
		times(resumed[1], resumed[0], "the time"), "at most 1.1x", Ratio(resumed[1], resumed[0]) <= 1.1)
	if len(nodeVariables) > 0 {
		against := fmt.Sprintf("Node without %s %s", strings.Join(nodeVariables, ", "), &lean)
		b.Note("plain turn", plain.String(), against, times(&lean, plain, "faster"))
		b.Note("resumed OpenClaw turn", resumed[0].String(), "the same", times(&lean, resumed[0], "faster"))
		b.Note("bare Go, the floor", bare.String(), "the same", times(&lean, bare, "faster"))
	}

	ours, errOurs := b.Memory(plain, nil, nil)
	theirs, errTheirs := b.Memory(&lean, nil, nil)
	b.Row("plain turn, peak RSS", megabytes(ours), "Node "+megabytes(theirs), "", "at most 12 MB", ours <= 12)
	return errors.Join(errOurs, errTheirs)
}

func megabytes(size float64) string { return fmt.Sprintf("%.1f MB", size) }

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
