package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/testkit"
)

// The sizes of the two generated homes, in conversations.
const small, large = 500, 5000

// catalog times the sessions commands against ccusage and ripgrep, and the
// context guard against a plain turn.
func (b *bench) catalog() (err error) {
	b.ripgrep, err = exec.LookPath("rg")
	if err != nil {
		return fmt.Errorf("install ripgrep: %w", err)
	}
	modules, err := testkit.NPM("ccusage@20.0.24")
	if err != nil {
		return err
	}
	b.ccusage = filepath.Join(modules, "node_modules", ".bin", "ccusage")
	dir := b.home.Temp
	few, err := b.scans(filepath.Join(dir, "small"), small, 9)
	if err != nil {
		return err
	}
	many, err := b.scans(filepath.Join(dir, "large"), large, 3)
	if err != nil {
		return err
	}
	// The two sizes are timed again side by side, since minutes lay between them.
	for i, name := range []string{"list", "usage", "search"} {
		if err := Measure(5, few[i], many[i]); err != nil {
			return err
		}
		const allowed = 1.1 * large / small // A tenth for noise.
		growth := Ratio(many[i], few[i])
		b.Row(name+", 10x the data", many[i].String(), fmt.Sprint(small, ": ", few[i].String()), fmt.Sprintf("%.1fx the time", growth), "at most 10x, +10% noise", growth <= allowed)
	}
	return b.hook(filepath.Join(dir, "long"))
}

func newHome(dir string) (*testkit.Home, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return testkit.NewHome(testkit.Binaries{Dir: dir}, dir)
}

// scans measures list, usage and search on n conversations, and returns them.
func (b *bench) scans(dir string, n, rounds int) ([]*Job, error) {
	home, err := newHome(dir)
	if err != nil {
		return nil, err
	}
	if err := generate(home.Data(), n); err != nil {
		return nil, err
	}
	command := func(check func([]byte) error, argv ...string) *Job {
		return &Job{Argv: argv, Env: home.Env, Check: check}
	}
	var theirs struct{ Totals struct{ TotalTokens int64 } }
	sameTotal := func(stdout []byte) error {
		var ours struct{ Total struct{ Usage catalog.Usage } }
		if err := json.Unmarshal(stdout, &ours); err != nil || ours.Total.Usage.Total() == theirs.Totals.TotalTokens {
			return err
		}
		return fmt.Errorf("counted %d tokens, and ccusage %d", ours.Total.Usage.Total(), theirs.Totals.TotalTokens)
	}
	ccusage := command(func(stdout []byte) error { return json.Unmarshal(stdout, &theirs) }, b.ccusage, "antigravity", "session", "--offline", "--json")
	list := command(Holds(`"id":`, 20), b.home.Wrapper, "sessions", "list", "--json")
	usage := command(sameTotal, b.home.Wrapper, "sessions", "usage", "--json")
	search := command(Holds(`"snippet":`, n/needleEvery), b.home.Wrapper, "sessions", "search", "--json", needle)
	// One transcript of each conversation: the same text, once.
	ripgrep := command(Holds("\n", n/needleEvery), b.ripgrep, "--ignore-case", "--fixed-strings", "--hidden", "--no-ignore",
		"--glob=transcript_full.jsonl", needle, filepath.Join(home.Data(), "brain"))
	if err := Measure(rounds, ccusage, list, usage, search, ripgrep); err != nil {
		return nil, err
	}
	label := func(name string) string { return fmt.Sprintf("%s, %d conversations", name, n) }
	faster := func(name string, j *Job, least float64) {
		b.Row(label(name), j.String(), "ccusage "+ccusage.String(), fmt.Sprintf("%.1fx faster", Ratio(ccusage, j)), fmt.Sprintf("at least %.0fx", least), Ratio(ccusage, j) >= least)
	}
	faster("list", list, 15)
	faster("usage", usage, 3)
	b.Row(label("search"), search.String(), "rg "+ripgrep.String(), fmt.Sprintf("%.1fx the time", Ratio(search, ripgrep)), "at most 8x", Ratio(search, ripgrep) <= 8)

	// Listing all and a word that is everywhere are the worst cases for memory.
	var peak float64
	for _, j := range []*Job{usage, search, command(nil, b.home.Wrapper, "sessions", "list", "--json", "--limit=0"), command(nil, b.home.Wrapper, "sessions", "search", "--json", "the")} {
		size, err := b.Memory(j, nil, nil)
		if err != nil {
			return nil, err
		}
		peak = max(peak, size)
	}
	b.Row(label("peak RSS"), megabytes(peak), "", "", "under 100 MB", peak < 100)
	return []*Job{list, usage, search}, nil
}

// hook measures the context guard against a turn whose agy does nothing.
func (b *bench) hook(dir string) error {
	home, err := newHome(dir)
	if err != nil {
		return err
	}
	id, err := generateLong(home.Data())
	if err != nil {
		return err
	}
	noop, err := exec.LookPath("true")
	if err != nil {
		return err
	}
	env := home.Env.With("AGY_WRAP_AGY", noop)
	hook := &Job{
		Argv: []string{b.home.Wrapper, "__hook", "context-guard"}, Env: env,
		Stdin: fmt.Sprintf(`{"conversationId":%q,"invocationNum":1}`, id), Check: Holds("URGENT", 1),
	}
	plain := &Job{Argv: []string{b.home.Wrapper, "-p", "hello"}, Env: env, Check: Holds("\n", 0)}
	if err := Measure(301, hook, plain); err != nil {
		return err
	}
	b.Row("hook, 20,000 steps", hook.String(), "plain turn "+plain.String(), fmt.Sprintf("%.2fx the time", Ratio(hook, plain)), "at most 2x", Ratio(hook, plain) <= 2)
	return nil
}
