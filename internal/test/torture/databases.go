//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const pageSize = 4096

// A damage returns a spoilt copy of a file.
type damage struct {
	name  string
	apply func(random *rand.Rand, data []byte) []byte
}

func damages() []damage {
	scatter := func(random *rand.Rand, data []byte, n int) {
		for range n {
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
	}
	page := func(random *rand.Rand, data []byte) []byte {
		from := random.IntN(len(data)) / pageSize * pageSize
		return data[from:min(from+pageSize, len(data))]
	}
	return []damage{
		{"cut anywhere", func(r *rand.Rand, d []byte) []byte { return d[:r.IntN(len(d))] }},
		{"cut at a page or to nothing", func(r *rand.Rand, d []byte) []byte { return d[:r.IntN(len(d))/pageSize*pageSize] }},
		{"with scattered wrong bytes", func(r *rand.Rand, d []byte) []byte { scatter(r, d, 1+len(d)/200); return d }},
		{"with a wrong header", func(r *rand.Rand, d []byte) []byte { scatter(r, d[:min(100, len(d))], 4); return d }},
		{"with a page of zeros", func(r *rand.Rand, d []byte) []byte { clear(page(r, d)); return d }},
		{"with a page in the wrong place", func(r *rand.Rand, d []byte) []byte { copy(page(r, d), page(r, d)); return d }},
		{"with wrong page headers", func(r *rand.Rand, d []byte) []byte {
			for range 3 {
				p := page(r, d)
				scatter(r, p[:min(16, len(p))], 1)
			}
			return d
		}},
	}
}

func (r *rig) databases() {
	rounds := 20
	if r.short {
		rounds = 1
	}
	original := r.newUser("databases")
	original.write("rules.md", "Be brief.")
	for turn := range 4 {
		u := original
		if turn == 3 {
			u = u.with("AGYSIM_KEEP_WAL", "1")
		}
		u.run("--session", "mine", "--system-file", "rules.md", skip, "-p",
			strings.Repeat("Some words. ", 400*turn)+"\nsim: tool search_web {\"query\": \"q\"}; say Answer "+fmt.Sprint(turn)).want(0, "Answer")
	}
	id, stub := original.Recorded("conversation"), original.write("stub", stubScript)
	all := damages()
	inParallel(rounds*len(all), 2, func(n int) {
		random, d := r.random(n), all[n%len(all)]
		u := r.newUser(fmt.Sprintf("database %d, %s", n, d.name)).with("AGY_WRAP_AGY", stub)
		if !r.short { // SQLite can retry for 10 seconds on a log that it cannot use.
			u.timeout = 9 * time.Second
		}
		check(os.CopyFS(u.Data(), os.DirFS(original.Data())))
		db := filepath.Join(u.Data(), "conversations", id+".db")
		victims := []string{db}
		// Rows in the write-ahead log, and the transcripts, can stand in for a bad page.
		switch random.IntN(4) {
		case 0:
			victims = []string{db + "-wal"}
		case 1:
			check(os.Remove(db + "-wal"))
			check(os.RemoveAll(filepath.Join(u.Data(), "brain")))
		case 2:
			victims = append(victims, must(filepath.Glob(filepath.Join(u.Data(), "brain", id, "*", "*", "*.jsonl")))...)
		}
		for _, path := range victims {
			u.write(path, string(d.apply(random, must(os.ReadFile(path)))))
		}
		r.count("databases "+d.name, 1)
		u.useDamaged(id, db)
	})
}

// useDamaged checks that a turn still gets the user's words to agy, that every
// report either works or says why not, and that none changes agy's files.
func (u user) useDamaged(id, db string) {
	const words = "my own words"
	before := read(db) + read(db+"-wal")
	history := "Conversation context (chronological, selected for current message): ⟦openclaw:ctx⟧\n#session:1 User: unseen line\n\n"
	for _, args := range [][]string{
		{"-p", history + words},
		{"--system-file", u.write("rules.md", "Be brief."), "-p", words},
		{"--messages", u.write("messages.json", `[{"role":"user","content":"a"},{"role":"assistant","content":"b"},{"role":"user","content":"`+words+`"}]`)},
		{"--max-resume-bytes", "1", "-p", words},
	} {
		// With state of its own, so that no turn leads the next to a new conversation.
		fresh := u.with("XDG_STATE_HOME", must(os.MkdirTemp(u.Work, "state")))
		p := fresh.run(slices.Concat([]string{"--conversation", id}, args)...).want(0, "stub answer")
		if !p.given.has(words) || (args[0] == "-p" && !p.given.has("unseen line")) {
			p.faultf("agy was given %.300q", &p.given)
		}
		u.rig.count("turns", 1)
	}
	for _, args := range [][]string{
		{"list"}, {"show", id}, {"search", "words"}, {"export", id}, {"status", id}, {"usage", "--json"},
		{"tasks", id}, {"artifacts", id}, {"subagents", id},
	} {
		if p := u.run(append([]string{"sessions"}, args...)...); p.code() != 0 {
			p.want(1, "agy-wrap: error: ")
		}
		u.rig.count("sessions commands", 1)
	}
	u.run("sessions", "reset", id).want(0, "")
	u.run("sessions", "restore", id).want(0, "")
	if read(db)+read(db+"-wal") != before {
		u.faultf("the database was changed")
	}
}
