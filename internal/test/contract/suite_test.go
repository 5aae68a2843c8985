package contract

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/test/testkit"
)

// theFake returns the fake agy, for a test of the suite itself.
func theFake(t *testing.T) subject {
	t.Helper()
	if os.Getenv(agyVariable) != "" {
		t.Skip("this tests the suite, on the fake agy")
	}
	return examine(t, "")
}

// tryAltered runs a case on a fake agy with the knob. What that one never does is not waited for long.
func tryAltered(t *testing.T, s subject, c trial, knob string) outcome {
	t.Helper()
	l := newLab(t, s, "AGYSIM_"+knob)
	l.patience = time.Second
	o := c.try(l)
	if o.status == skipped {
		t.Skip(o.detail)
	}
	t.Log(o.detail)
	return o
}

func TestEachCaseFailsUnderItsBreak(t *testing.T) {
	s := theFake(t)
	for _, c := range trials {
		for _, name := range c.breakNames() {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				if o := tryAltered(t, s, c, "BREAK="+name); o.status != broken {
					t.Errorf("got %s, want %s", o.status, broken)
				}
			})
		}
	}
}

func TestEachConflictIsToldApart(t *testing.T) {
	s := theFake(t)
	for _, c := range trials {
		if c.reading == "" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			other, usual := tryAltered(t, s, c, c.reading), c.try(newLab(t, s))
			if other.status != holds || usual.status != holds || other.detail == usual.detail {
				t.Errorf("got %v, and under %s %v", usual, c.reading, other)
			}
		})
	}
}

// The fake agy stands for a real one here, which the variable names.
func TestAGivenAgy(t *testing.T) {
	path, user, kept := theFake(t).path, testkit.User(t), t.TempDir()
	for name, value := range map[string]string{agyVariable: path, "HOME": user.Home, "USERPROFILE": user.Home, "AGYSIM_RECORD": user.Record} {
		t.Setenv(name, value)
	}
	s := examine(t, os.Getenv(agyVariable))
	outcomes := map[string]outcome{}
	for _, c := range []trial{
		{name: "resume", run: resume},
		{name: "fork", run: fork, since: agy.Version{9, 0, 0}},
		{name: "layout", run: func(l *lab) { l.firstTurn("--flag-of-a-later-agy") }},
		{name: "compact", run: func(l *lab) { l.firstTurn("--model", "none") }},
	} {
		outcomes[c.name] = tryAndKeep(t, s, c, kept)
	}
	rows, err := readRows()
	if err != nil {
		t.Fatal(err)
	}
	has := func(text string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(text, part) {
				t.Errorf("no %q in:\n%.2000s", part, text)
			}
		}
	}
	has(report(s, rows, outcomes), "gives the model the earlier turns\n    holds     resume\n", "skipped   fork: it needs agy 9.0.0",
		"skipped   layout: agy's help has no --flag-of-a-later-agy", "UNDECIDED compact: a turn did not work",
		"agy "+s.version.String(), path, fmt.Sprintf("SHA-256 %x", sha256.Sum256([]byte(contents(path)))), "1 hold, 0 broken, 1 undecided, 2 skipped")
	has(contents(filepath.Join(kept, "resume", "2-requests.txt")), ":streamGenerateContent", firstAnswer)
	has(contents(filepath.Join(kept, "resume", "1-stdout.jsonl")), firstAnswer)
	if databases, _ := filepath.Glob(filepath.Join(kept, "resume", "conversations", "*.db")); len(databases) != 1 {
		t.Errorf("the kept databases are %q", databases)
	}

	calls := user.Recorded("calls.jsonl")
	has(calls, "HTTPS_PROXY=http://127.0.0.1:")
	if strings.Contains(calls, agyVariable) {
		t.Errorf("%s reached a run", agyVariable)
	}
	if left, _ := os.ReadDir(user.Home); len(left) > 0 {
		t.Errorf("the user's home has %v", left)
	}
}

func TestTheWrapperTakesTheVariableForNoTypo(t *testing.T) {
	user := testkit.User(t)
	user.Env = user.Env.With(agyVariable, filepath.Join(user.Home, "another-agy"))
	if out := user.Must(t, 0, "", "-p", "hi"); out.Stderr != "" {
		t.Errorf("stderr: %s", out.Stderr)
	}
}
