//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
)

// A setback is a failure of the service, with the flags that get past it.
type setback struct {
	name, service string
	flags         []string
	// sign is on stderr once the run has decided how to go on.
	sign string
}

func setbacks() []setback {
	fallback := []string{"--fallback-model", "sonnet"}
	return []setback{
		{"a wait for a quota", "gemini: fail quota", []string{"--wait-quota", "6h"}, "; waiting"},
		{"a pause before a retry", "gemini: fail quota429", []string{"--retries", "1", "--check"}, "; retry 1"},
		{"a fallback", "gemini: fail quota\nclaude: hang", fallback, "; going on"},
		{"a fallback after a tool", "gemini: tool search_web {}; fail quota\nclaude: hang", fallback, "; going on"},
	}
}

// recovery kills runs on their way from one attempt to the next.
func (r *rig) recovery() {
	inParallel(max(r.runs/5, 1), r.jobs, func(i int) {
		random, all := r.random(i), setbacks()
		s := all[i%len(all)]
		u := r.newUser(fmt.Sprintf("run %d, %s", i, s.name))
		failing := u.with("AGYSIM_SERVICE", u.write("service", s.service))
		inStream := i/len(all)%2 == 1
		args := slices.Concat(s.flags, []string{"--session", "mine", "-p", "hello"})
		if inStream {
			failing.stdin = strings.NewReader(string(agy.UserEvent("hello")))
			args = append(args[:len(args)-2], "--input-format", "stream-json", "--output-format", "stream-json")
		}

		// From agy's error on, the run notes the pool and decides.
		decided := random.IntN(2) == 0
		moment := "AGY_ERROR"
		if decided {
			moment = s.sign
		}
		p := failing.start(args...)
		if !p.until(func() bool { return p.stderr.has(moment) }) {
			p.faultf("never printed %q", moment)
		}
		time.Sleep(time.Duration(random.IntN(20_000)) * time.Microsecond)
		sig := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT}[random.IntN(4)]
		_ = p.cmd.Process.Signal(sig)
		p.wait()
		r.count(fmt.Sprintf("kills around %s", s.name), 1)

		if p.code() == 0 {
			p.faultf("exited 0 after %q", sig)
		}
		u.checkOneConversation()
		u.checkSpentPools(decided)
		u.run("--fallback-model", "sonnet", "--session", "mine", "-p", "again").want(0, "You said: again")
	})
}

func (u user) checkOneConversation() {
	paths, _ := filepath.Glob(filepath.Join(u.Data(), "conversations", "*.db"))
	if len(paths) != 1 {
		u.faultf("%d conversations are left, not one", len(paths))
	}
	for _, path := range paths {
		id := strings.TrimSuffix(filepath.Base(path), ".db")
		if _, err := (catalog.Catalog{Root: u.Data()}).Read(id); err != nil {
			u.faultf("conversation %s cannot be read: %v", id, err)
		}
	}
}

// checkSpentPools wants the memory of them whole, and in use if the run got that far.
func (u user) checkSpentPools(noted bool) {
	paths, _ := filepath.Glob(filepath.Join(u.Env.StateDir(), "spent", "*", "*.json"))
	for _, path := range paths {
		var spent struct{ Pool string }
		if err := json.Unmarshal(must(os.ReadFile(path)), &spent); err != nil || spent.Pool != "Gemini" {
			u.faultf("%s holds %q", path, read(path))
		}
	}
	if noted {
		u.run("--wait-quota", "1ms", "-p", "hello").want(10, "agy was not started")
	}
}
