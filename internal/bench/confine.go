package main

import (
	"errors"
	"os/exec"
	"path/filepath"
	"time"

	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/test/testkit"
)

// confine measures the sandbox, for a user on an API key who works in a repository.
func (b *bench) confine() error {
	if refusal := launch.CheckNamespaces(); refusal != nil {
		b.Note("confined start", "", "", "not measured: this machine has no sandbox")
		return nil //nolint:nilerr // The other parts still run.
	}
	endpoint, err := gemini.Serve(gemini.Script(gemini.Say("Hello.")))
	if err != nil {
		return err
	}
	defer endpoint.Close()
	home, err := testkit.NewHome(b.home.Binaries, b.home.Temp)
	if err != nil {
		return err
	}
	home.Env = endpoint.Env(home.Env)
	git := exec.Command("git", "init", "-q", home.Work)
	git.Env = home.Env
	settings := stage.File{Path: filepath.Join(home.Data(), "settings.json"), Data: []byte(`{"modelProvider":"gemini"}`)}
	if err := errors.Join(git.Run(), stage.Write([]stage.File{settings})); err != nil {
		return err
	}
	onKey := *b
	onKey.home = home
	return errors.Join(onKey.confinedStart(), onKey.proxiedEvent())
}

// confinedStart times whole runs with true(1) as agy.
func (b *bench) confinedStart() error {
	noop, err := exec.LookPath("true")
	if err != nil {
		return err
	}
	job := func(check func([]byte) error, args ...string) *Job {
		return &Job{Argv: append([]string{b.home.Wrapper, "--agy", noop, "-p", "hello"}, args...), Dir: b.home.Work, Env: b.home.Env, Check: check}
	}
	// The time means something only if the work is done.
	if err := Measure(1, job(Holds("reach only", 1), "--confine=workspace", "--dry-run")); err != nil {
		return err
	}
	plain, confined := job(Holds("\n", 0)), job(Holds("\n", 0), "--confine=workspace")
	if err := Measure(b.rounds(200), plain, confined); err != nil {
		return err
	}
	added := confined.Wall - plain.Wall
	b.Goal("confined start", confined.String(), "unconfined "+plain.String(),
		Milliseconds(added)+" added (CPU "+Milliseconds(confined.CPU-plain.CPU)+")", "under 10 ms", added < 10*time.Millisecond)
	return nil
}

// proxiedEvent times a call of the model whose reply is one event. That charges the event
// with the request's way through the proxy too.
func (b *bench) proxiedEvent() error {
	agy := filepath.Join(b.home.Dir, "caller")
	if err := install("./internal/bench/caller", agy); err != nil {
		return err
	}
	confined := []string{b.home.Wrapper, "--agy", agy, "--confine=workspace", "--input-format", "stream-json"}
	direct, through, err := b.roundTrips("{}\n", []string{agy}, confined)
	if err == nil {
		b.Goal("event through the key's proxy", Milliseconds(through), "direct "+Milliseconds(direct),
			Milliseconds(through-direct)+" added", "under 1 ms", through-direct < time.Millisecond)
	}
	return err
}
