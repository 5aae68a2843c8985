package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/test/testkit"
)

const (
	firstModel = "gemini-3.8-flash-high"
	// These are lines for the fake agy's service.
	someFaults = "5%: fail overload\n"
	nextFails  = "next: fail overload\n"
	poolSpent  = "gemini: fail quota\n"
)

func recoveryFlags() []string {
	return []string{"--model", firstModel, "--retries", "3", "--fallback-model", "sonnet"}
}

// recovery measures a batch and a long stream, on a fake agy whose service fails.
func (b *bench) recovery() error {
	binaries, err := b.withFake()
	if err != nil {
		return err
	}
	return errors.Join(b.batch(binaries), b.longStream(binaries))
}

// withFake builds the fake agy, in a folder that only its users have on PATH.
func (b *bench) withFake() (testkit.Binaries, error) {
	binaries := b.home.Binaries
	binaries.Dir = filepath.Join(binaries.Dir, "fake")
	binaries.Agy = filepath.Join(binaries.Dir, "agy")
	return binaries, testkit.Build("./internal/test/agysim", binaries.Agy)
}

// A customer is a throwaway user with a service of their own.
type customer struct{ *testkit.Home }

func newCustomer(binaries testkit.Binaries) (customer, error) {
	dir, err := os.MkdirTemp(binaries.Dir, "user")
	if err != nil {
		return customer{}, err
	}
	home, err := testkit.NewHome(binaries, dir)
	if err != nil {
		return customer{}, err
	}
	home.Env = home.Env.With("AGYSIM_SERVICE", filepath.Join(dir, "service"))
	return customer{home}, nil
}

func (c customer) setService(lines string) error {
	path := c.Env.Get("AGYSIM_SERVICE")
	return errors.Join(os.WriteFile(path+".new", []byte(lines), 0o600), os.Rename(path+".new", path))
}

func (c customer) conversations() (ids []string) {
	paths, _ := filepath.Glob(filepath.Join(c.Data(), "conversations", "*.db"))
	for _, path := range paths {
		ids = append(ids, strings.TrimSuffix(filepath.Base(path), ".db"))
	}
	return ids
}

// A result has the fields of agy's that show whether a turn was done.
type result struct {
	Status, Response string
	Wrap             struct{ Model string }
}

func (r result) answers(message string) bool {
	return r.Status == "SUCCESS" && r.Response == "You said: "+message+"\n"
}

// batch runs jobs as xargs -P would. The first model's pool is spent half-way.
func (b *bench) batch(binaries testkit.Binaries) error {
	const jobs, atOnce = 200, 8
	c, err := newCustomer(binaries)
	if err != nil {
		return err
	}
	outcomes, errs := make([]testkit.Outcome, jobs), make([]error, jobs)
	slots := make(chan struct{}, atOnce)
	var running sync.WaitGroup
	began := time.Now()
	err = c.setService(someFaults)
	for i := range jobs {
		slots <- struct{}{}
		if i == jobs/2 {
			err = errors.Join(err, c.setService(poolSpent+someFaults))
		}
		running.Go(func() {
			defer func() { <-slots }()
			outcomes[i], errs[i] = c.Run("", append(recoveryFlags(), "--output-format", "json", "-p", fmt.Sprint("job ", i))...)
		})
	}
	running.Wait()
	took := time.Since(began).Round(100 * time.Millisecond)

	var done, faults, onSpent int
	for i, out := range outcomes {
		var r result
		_ = json.Unmarshal([]byte(out.Stdout), &r) // Anything but one result is no answer.
		if out.Code == 0 && r.answers(fmt.Sprint("job ", i)) {
			done++
		}
		// These lines are agy's own, one for each start that failed.
		faults += strings.Count(out.Stderr, `AGY_ERROR: {"short_error":"UNAVAILABLE`)
		onSpent += strings.Count(out.Stderr, `AGY_ERROR: {"short_error":"Individual quota`)
	}
	stored := len(c.conversations())
	b.Require("batch, jobs done in one pass", fmt.Sprint(done), fmt.Sprint(faults, " transient errors"), took.String(), fmt.Sprint("all ", jobs), done == jobs && faults > 0)
	b.Require("batch, starts on the spent pool", fmt.Sprint(onSpent), "", "", fmt.Sprint("1 to ", atOnce), 0 < onSpent && onSpent <= atOnce)
	b.Require("batch, conversations left", fmt.Sprint(stored), "", "", "one a job", stored == jobs)
	return errors.Join(append(errs, err)...)
}
