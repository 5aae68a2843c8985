package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/testkit"
)

// scans are the commands that go through all conversations of a home.
type scans struct{ list, usage, search *Job }

func (b *bench) scansOf(home *testkit.Home, n int) scans {
	return scans{
		list:   b.sessions(home, Holds(`"id":`, min(n, 20)), "list"),
		usage:  b.sessions(home, Holds(`"id":`, n), "usage"),
		search: b.sessions(home, Holds(`"snippet":`, needlesIn(n)), "search", needle),
	}
}

func (b *bench) sessions(home *testkit.Home, check func([]byte) error, args ...string) *Job {
	return &Job{Argv: slices.Concat([]string{b.home.Wrapper, "sessions"}, args, []string{"--json"}), Env: home.Env, Check: check}
}

// catalog times the sessions commands against ccusage and ripgrep, and against
// themselves on a tenth of the conversations.
func (b *bench) catalog() error {
	rg, err := exec.LookPath("rg")
	if err != nil {
		return fmt.Errorf("install ripgrep: %w", err)
	}
	modules, err := testkit.NPM("ccusage@20.0.24")
	if err != nil {
		return err
	}
	n := b.conversations
	home, errHome := newHome(filepath.Join(b.home.Dir, "all"))
	tenth, errTenth := newHome(filepath.Join(b.home.Dir, "tenth"))
	backup, errBackup := newHome(filepath.Join(b.home.Dir, "restored"))
	if err := errors.Join(errHome, errTenth, errBackup); err != nil {
		return err
	}
	if err := errors.Join(generate(home.Data(), n), generate(tenth.Data(), n/10), restore(backup.Data(), home.Data())); err != nil {
		return err
	}
	all, few, restored := b.scansOf(home, n), b.scansOf(tenth, n/10), b.scansOf(backup, n).list

	var theirs struct{ Totals struct{ TotalTokens int64 } }
	ccusage := &Job{
		Argv: []string{filepath.Join(modules, "node_modules", ".bin", "ccusage"), "antigravity", "session", "--offline", "--json"}, Env: home.Env,
		Check: func(stdout []byte) error { return json.Unmarshal(stdout, &theirs) },
	}
	all.usage.Check = func(stdout []byte) error {
		var ours struct{ Total struct{ Usage catalog.Usage } }
		if err := json.Unmarshal(stdout, &ours); err != nil || ours.Total.Usage.Total() == theirs.Totals.TotalTokens {
			return err
		}
		return fmt.Errorf("counted %d tokens, and ccusage %d", ours.Total.Usage.Total(), theirs.Totals.TotalTokens)
	}
	// One transcript of each conversation: the same text, once.
	ripgrep := &Job{
		Argv: []string{rg, "--ignore-case", "--fixed-strings", "--hidden", "--no-ignore", "--glob=transcript_full.jsonl", needle, filepath.Join(home.Data(), "brain")},
		Env:  home.Env, Check: Holds("\n", needlesIn(n)),
	}
	if err := Measure(b.rounds(7), ccusage, all.list, few.list, restored, all.usage, few.usage, all.search, few.search, ripgrep); err != nil {
		return err
	}

	label := func(name string) string { return fmt.Sprintf("%s, %d conversations", name, n) }
	faster := func(name string, j *Job, least float64) {
		b.Goal(label(name), j.String(), "ccusage "+ccusage.String(), times(ccusage, j, "faster"), fmt.Sprintf("at least %gx", least), Ratio(ccusage, j) >= least)
	}
	faster("list", all.list, 20)
	b.Note(label("list, restored"), restored.String(), "ccusage "+ccusage.String(), times(ccusage, restored, "faster"))
	faster("usage", all.usage, 2.5)
	b.Goal(label("search"), all.search.String(), "rg "+ripgrep.String(), times(all.search, ripgrep, "the time"), "at most 8x", Ratio(all.search, ripgrep) <= 8)
	growth := func(name string, large, small *Job) {
		const allowed = 12.5 // A quarter for noise.
		b.Goal(name+", 10x the data", large.String(), "a tenth "+small.String(), times(large, small, "the time"), "at most 10x, +25% noise", Ratio(large, small) <= allowed)
	}
	growth("list", all.list, few.list)
	growth("usage", all.usage, few.usage)
	growth("search", all.search, few.search)

	// Listing all and a word that is everywhere are the worst cases for memory.
	var peak float64
	for _, j := range []*Job{all.usage, all.search, b.sessions(home, nil, "list", "--limit=0"), b.sessions(home, nil, "search", "the")} {
		size, err := b.Memory(j, nil, nil)
		if err != nil {
			return err
		}
		peak = max(peak, size)
	}
	b.Require(label("peak RSS"), megabytes(peak), "", "", "under 100 MB", peak < 100)
	return nil
}

func newHome(dir string) (*testkit.Home, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return testkit.NewHome(testkit.Binaries{Dir: dir}, dir)
}

// long measures what must not grow with a conversation: showing its end, and the
// context guard, against a turn whose agy does nothing.
func (b *bench) long() error {
	home, errHome := newHome(filepath.Join(b.home.Dir, "long"))
	noop, errTrue := exec.LookPath("true")
	if err := errors.Join(errHome, errTrue); err != nil {
		return err
	}
	shorter, errShorter := generateLong(home.Data(), 3000)
	longer, errLonger := generateLong(home.Data(), 30_000)
	if err := errors.Join(errShorter, errLonger); err != nil {
		return err
	}
	few := b.sessions(home, Holds(`"index": 2999,`, 1), "show", shorter, "--tail=1")
	many := b.sessions(home, Holds(`"index": 29999,`, 1), "show", longer, "--tail=1")
	env := home.Env.With("AGY_WRAP_AGY", noop)
	hook := &Job{
		Argv: []string{b.home.Wrapper, "__hook", "context-guard"}, Env: env,
		Stdin: fmt.Sprintf(`{"conversationId":%q,"invocationNum":1}`, longer), Check: Holds("URGENT", 1),
	}
	plain := &Job{Argv: []string{b.home.Wrapper, "-p", "hello"}, Env: env, Check: Holds("\n", 0)}
	if err := Measure(b.rounds(200), few, many, hook, plain); err != nil {
		return err
	}
	b.Goal("show --tail 1, 30,000 steps", many.String(), "3,000 steps "+few.String(), times(many, few, "the time"), "the same, +25% noise", Ratio(many, few) <= 1.25)
	b.Goal("hook, 30,000 steps", hook.String(), "plain turn "+plain.String(), times(hook, plain, "the time"), "at most 2x", Ratio(hook, plain) <= 2)
	return nil
}
