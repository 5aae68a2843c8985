//go:build unix

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/agysim/store"
)

// A deed is a run of the threads part. Its prompt is a word that no other run has.
type deed struct {
	kind, word string
	flags      []string
	// ephemeral turns must leave nothing.
	ephemeral bool
}

func randomDeed(random *rand.Rand, i int) deed {
	name := fmt.Sprint("thread", random.IntN(3))
	resume := [][]string{{"--session", name}, {"-r", name}, {"-c"}, {"-r", "last"}}[random.IntN(4)]
	d := deed{word: fmt.Sprintf("turn-%d-of-all", i)}
	switch random.IntN(8) {
	case 0, 1:
		d.kind, d.flags = "resumes", resume
	case 2:
		d.kind, d.flags = "forks", []string{"--fork", name}
	case 3:
		d.kind, d.flags = "resumes with retries", slices.Concat(resume, []string{"--retries", "3"})
	case 4:
		d.kind, d.flags = "new conversations with retries", []string{"--retries", "3"}
	case 5:
		d.kind, d.flags, d.ephemeral = "ephemeral runs", []string{"--ephemeral", "--retries", "1"}, true
	case 6:
		d.kind, d.flags, d.ephemeral = "ephemeral resumes", slices.Concat(resume, []string{"--ephemeral"}), true
	default:
		d.kind = "prunes"
	}
	return d
}

// threads runs resumes, forks, retries, ephemeral runs and prunes against each other, and
// kills some. Every turn that exited 0 must be stored afterwards.
func (r *rig) threads() {
	u := r.newUser("threads")
	for i := range 3 {
		u.run("--session", fmt.Sprint("thread", i), "-p", "hello").want(0, "hello")
	}
	// Prunes take these, unless a run resumes one first.
	var old []string
	for range max(r.runs/10, 2) {
		old = append(old, u.oldFamily())
	}
	flaky := u.with("AGYSIM_SERVICE", u.write("service", "25%: fail overload"))

	var mu sync.Mutex
	var answered []deed
	inParallel(max(r.runs/2, 8), r.jobs, func(i int) {
		random := r.random(i)
		d := randomDeed(random, i)
		if d.kind == "resumes" && random.IntN(2) == 0 {
			d.kind, d.flags = "resumes of what a prune wants", []string{"--strict-resume", "--conversation", old[random.IntN(len(old))]}
		}
		args := slices.Concat(d.flags, []string{"--check", "-p", d.word})
		if d.kind == "prunes" {
			args = []string{"sessions", "prune", "--before", "1d", "--yes"}
		}
		p := flaky.start(args...)
		if random.IntN(4) == 0 {
			select {
			case <-p.ended:
			case <-time.After(time.Duration(random.IntN(40*r.jobs)) * time.Millisecond / 4):
				p.signalGroup(syscall.SIGKILL)
				r.count("kills", 1)
			}
		}
		p.wait()
		r.count(d.kind, 1)
		if p.code() == 0 && d.kind != "prunes" {
			mu.Lock()
			defer mu.Unlock()
			answered = append(answered, d)
		}
	})
	u.run("-p", "sweep").want(0, "sweep")
	r.count("turns that exited 0", len(answered))
	u.checkTurns(answered)
}

// oldFamily stores a conversation of last year with a subagent, and returns its id.
func (u user) oldFamily() string {
	o := store.Options{Created: time.Now().AddDate(-1, 0, 0)}
	o.Parent = must(store.Write(u.Data(), o, store.User("old"), store.Reply("yes", store.Usage{Input: 1})))
	must(store.Write(u.Data(), o, store.User("task"), store.Reply("done", store.Usage{Input: 1})))
	return o.Parent
}

func (u user) checkTurns(answered []deed) {
	all := catalog.Catalog{Root: u.Data()}
	var said strings.Builder
	for _, c := range must(all.List(context.Background(), catalog.Filter{Subagents: true})) {
		stored, _ := all.Read(c.ID) // A kill may leave one without a table.
		for _, item := range stored.Items {
			said.WriteString(item.Text + "\n")
		}
	}
	for _, d := range answered {
		if stored := strings.Contains(said.String(), "You said: "+d.word); stored == d.ephemeral {
			u.faultf("%s %q: exited 0, and its being stored is %t", d.word, d.flags, stored)
		}
	}
}
