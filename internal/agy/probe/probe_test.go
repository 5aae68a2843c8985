package probe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"agy-wrap/internal/agy"
)

// The test binary is also the agy that is probed, and the wrapper that probes.
func TestMain(m *testing.M) {
	role := os.Getenv("ROLE")
	switch role {
	case "":
		m.Run()
	case "wrapper":
		_, _ = Prober{Path: os.Args[0], Env: []string{"ROLE=" + os.Getenv("PROBED"), "LOG=" + os.Getenv("LOG")}}.Run(context.Background())
	default:
		os.Exit(play(role))
	}
}

func play(role string) int {
	log, err := os.OpenFile(os.Getenv("LOG"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 9
	}
	if role == "hang" || role == "leave a child" {
		child := exec.Command(os.Args[0])
		child.Env, child.Stdout, child.Stderr = []string{"ROLE=hang alone", "LOG=" + os.DevNull}, os.Stdout, log
		if child.Start() != nil {
			return 9
		}
	}
	args := strings.Join(os.Args[1:], " ")
	fmt.Fprintln(log, args)
	_, _ = io.ReadAll(os.Stdin)
	switch {
	case role == "hang" || role == "hang alone":
		time.Sleep(time.Minute)
	case role == "flood":
		for {
			fmt.Print(strings.Repeat("x", 1<<16))
		}
	case role == "fail":
		fmt.Fprintln(os.Stderr, "Fetching...\nError: Please sign in\x1b\nmore")
		return 1
	case strings.HasSuffix(args, "--version"):
		fmt.Println("1.5.19")
	case strings.HasSuffix(args, "--help"):
		fmt.Fprintln(os.Stderr, "Usage of agy:\n  --settings  Like --other\n  -p, --print  Print")
	default:
		fmt.Println("m-low\tM (Low)")
	}
	return 0
}

func newProber(t *testing.T, role string) Prober {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	return Prober{Path: self, CacheDir: filepath.Join(dir, "cache"), Env: []string{"ROLE=" + role, "LOG=" + filepath.Join(dir, "log")}}
}

func wantRuns(t *testing.T, p Prober, want ...string) {
	t.Helper()
	log, _ := os.ReadFile(p.Env.Get("LOG"))
	if got := strings.TrimSpace(string(log)); got != strings.Join(want, "\n") {
		t.Fatalf("agy ran as %q, want %q", got, want)
	}
}

// edit changes a cache file, as time or an update would.
func edit(p Prober, q Question, change func(*entry)) {
	e := p.load(q)
	change(&e)
	p.store(p.file(q), e)
}

func TestOverlappingCallersShareOneProbe(t *testing.T) {
	for _, role := range []string{"work", "fail"} {
		p := newProber(t, role)
		var wg sync.WaitGroup
		for range 16 {
			wg.Go(func() {
				if list, err := p.Models(); (err == nil) != (role == "work") || list.Fresh != (err == nil) {
					t.Errorf("%s: %v, %v", role, list, err)
				}
			})
		}
		wg.Wait()
		wantRuns(t, p, "models")
	}
}

func TestAnswersLapseWithTheBinary(t *testing.T) {
	p := newProber(t, "work")
	for range 2 {
		if v := p.Version(); v != (agy.Version{1, 5, 19}) {
			t.Errorf("version %v", v)
		}
		for flag, want := range map[string]bool{"settings": true, "--print": true, "p": true, "other": false} {
			if has, err := p.HasFlag(flag); has != want || err != nil {
				t.Errorf("HasFlag(%q) = %v, %v", flag, has, err)
			}
		}
	}
	wantRuns(t, p, "--version", "--help")

	edit(p, versionQuestion(), func(e *entry) { e.key = "an earlier binary" })
	p.Env = p.Env.With("ROLE", "fail")
	if v := p.Version(); v.Known() {
		t.Errorf("another binary's version stood in: %v", v)
	}
	wantRuns(t, p, "--version", "--help", "--version")
}

func TestFailuresAreRememberedAndStaleStandsIn(t *testing.T) {
	p, q := newProber(t, "work"), modelsQuestion()
	if _, err := p.Models(); err != nil {
		t.Fatal(err)
	}
	edit(p, q, func(e *entry) { e.time = e.time.Add(-7 * time.Hour) })
	p.Env = p.Env.With("ROLE", "fail")
	runs := []string{"models"}
	for _, step := range []struct {
		passed time.Duration
		asks   bool
	}{{0, true}, {30 * time.Second, false}, {31 * time.Second, true}, {61 * time.Second, false}, {time.Minute, true}, {-time.Hour, true}} {
		edit(p, q, func(e *entry) { e.failedAt = e.failedAt.Add(-step.passed) })
		list, err := p.Models()
		if len(list.Models) != 1 || list.Fresh || err == nil || err.Error() != `agy models: exit status 1: Please sign in\x1b` {
			t.Fatalf("%v, %v", list, err)
		}
		if step.asks {
			runs = append(runs, "models")
		}
		wantRuns(t, p, runs...)
	}
	p.Env = p.Env.With("ROLE", "work")
	if list, err := p.RefreshModels(); !list.Fresh || err != nil || !p.CachedModels().Fresh {
		t.Errorf("after a refresh: %v, %v", list, err)
	}
}

func TestAccountsHaveTheirOwnLists(t *testing.T) {
	p := newProber(t, "work")
	for _, p.GeminiDir = range []string{"", "/other", ""} {
		if _, err := p.Models(); err != nil || !p.Version().Known() {
			t.Fatal(err)
		}
	}
	wantRuns(t, p, "models", "--version", "--gemini_dir /other models")
}

func TestOfflineRunsAndWritesNothing(t *testing.T) {
	p := newProber(t, "work")
	p.Offline = true
	if _, err := p.Models(); !errors.Is(err, ErrOffline) || p.Version().Known() {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(p.CacheDir); err == nil {
		t.Error("the cache folder was made")
	}
	wantRuns(t, p)
}

func TestUnwritableCacheWarnsAndAnswers(t *testing.T) {
	p := newProber(t, "work")
	if err := os.WriteFile(p.CacheDir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var warning string
	p.Warn = func(message string) { warning = message }
	if list, err := p.Models(); len(list.Models) != 1 || err != nil || !strings.Contains(warning, "XDG_CACHE_HOME") {
		t.Errorf("%v, %v, warning %q", list, err, warning)
	}
}

func TestOutputLimit(t *testing.T) {
	if _, err := newProber(t, "flood").Run(t.Context()); !errors.Is(err, errTooMuch) {
		t.Errorf("got %v", err)
	}
}

func FuzzCacheFile(f *testing.F) {
	f.Add(format + "\"k\"\n1\n\"\"\n0\n0\n\"\"\nm\tM\n")
	f.Add(format + "\"k\"\n1\n\"\"\n0\n-99\n\"\"")
	f.Add("agy-wrap probe 2\n")
	f.Fuzz(func(t *testing.T, data string) {
		p, q := newProber(t, "work"), modelsQuestion()
		if err := errors.Join(os.MkdirAll(filepath.Dir(p.file(q)), 0o700), os.WriteFile(p.file(q), []byte(data), 0o600)); err != nil {
			t.Fatal(err)
		}
		if list, err := p.Models(); err != nil || len(list.Models) != 1 || list.Models[0].ID != "m-low" {
			t.Errorf("got %v, %v", list, err)
		}
	})
}
