package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// needle stands in one conversation of every needleEvery, in varying case.
const (
	needle      = "connection refused"
	needleEvery = 50
)

// needlesIn returns how many of n generated conversations have the needle.
func needlesIn(n int) int { return (n + needleEvery - 1) / needleEvery }

// prose returns about n bytes of words, a few of them outside ASCII.
func prose(r *rand.Rand, n int) string {
	words := strings.Fields(`the a of to and in is that for it with as on not this function returns error value
		test build file config server request response connection timeout retry cache index query table user
		Update Check Run because before after should would refactor package import module refused naïve — файл 設定`)
	var b strings.Builder
	for b.Len() < n {
		word := words[r.IntN(len(words))]
		b.WriteString(word)
		if word == "connection" || r.IntN(12) == 0 { // So that only the needle is the needle.
			b.WriteString(".\n")
		} else {
			b.WriteByte(' ')
		}
	}
	return b.String()
}

const stepsPerTurn = 5

// turn returns the steps of one, which hold about size bytes of text.
func turn(r *rand.Rand, size, context int) []store.Step {
	const args = `{"CommandLine":"go test ./...","Cwd":"/src/app"}`
	usage := store.Usage{Input: 1000 + r.IntN(3000), CacheRead: context, Output: 400 + r.IntN(400), Thinking: r.IntN(400)}
	call := store.Reply("", usage)
	call.Thinking, call.Calls = prose(r, size/10), []store.Call{{Name: "run_command", Args: args}}
	return []store.Step{
		store.User(prose(r, size/10)),
		store.Ephemeral("reminder"),
		call,
		store.Tool("run_command", args, prose(r, size/2)),
		store.Reply(prose(r, size*3/10), usage),
	}
}

// generate writes n conversations of 60 steps and 100 KB of text, an hour apart.
func generate(root string, n int) error {
	const turns, text = 12, 100_000
	start := time.Now().Add(-time.Duration(n+1) * time.Hour)
	errs := make([]error, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for worker := range errs {
		wg.Go(func() {
			for i := worker; i < n && errs[worker] == nil; i += len(errs) {
				r := rand.New(rand.NewPCG(1, uint64(i)))
				var steps []store.Step
				for t := range turns {
					steps = append(steps, turn(r, text/turns, 8000*t)...)
				}
				if i%needleEvery == 0 {
					steps[stepsPerTurn*r.IntN(turns)+4].Text += "Connection Refused"
				}
				options := store.Options{Created: start.Add(time.Duration(i) * time.Hour), Workspace: fmt.Sprintf("/src/app%d", i%20)}
				_, errs[worker] = store.Write(root, options, steps...)
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

// generateLong writes one conversation of so many steps whose context is nearly full.
func generateLong(root string, length int) (id string, err error) {
	turns := length / stepsPerTurn
	r := rand.New(rand.NewPCG(2, 0))
	var steps []store.Step
	for t := range turns {
		steps = append(steps, turn(r, 1000, 230_000*t/turns)...)
	}
	return store.Write(root, store.Options{Created: time.Now().Add(-24 * time.Hour)}, steps...)
}

// restore links the files of one data folder into another, and gives the databases
// one date, as a backup that keeps no times does. Those are copied, since links
// share their date.
func restore(to, from string) error {
	now := time.Now()
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(path, from))
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o700)
		case filepath.Ext(path) != ".db":
			return os.Link(path, target)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return errors.Join(os.WriteFile(target, data, 0o600), os.Chtimes(target, now, now))
	})
}
