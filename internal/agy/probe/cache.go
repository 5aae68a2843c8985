package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/safefile"
)

// A Question is a probe whose answer is cached.
type Question struct {
	// Name is the start of its cache file's name.
	Name string
	Args []string
	// PerAccount keeps an answer for each of agy's data folders.
	PerAccount bool
	// PerSignIn keeps one for each way of signing in, too.
	PerSignIn bool
	// MaxAge is how long an answer is fresh; 0 is until agy changes.
	MaxAge time.Duration
	// BackOff doubles the minute for which a failure is remembered with each
	// further one, up to 64 minutes, while an old answer can stand in.
	BackOff bool
	// Keep returns the part of the output that is the answer, which is not "".
	Keep func(Output) (string, error)

	now bool
}

// Now returns q for a user who wants agy asked again, whatever is cached.
func (q Question) Now() Question {
	q.now = true
	return q
}

// An Answer is what [Question.Keep] kept. The zero Answer is none.
type Answer struct {
	Text string
	Time time.Time
	// Fresh is false once it is too old, or agy has changed since.
	Fresh bool
}

// Cached returns the last answer to q, fresh or not, without running anything.
func (p Prober) Cached(q Question) Answer {
	return p.load(q).answer(q, p.Key())
}

// Ask returns a fresh answer to q, from the cache or from agy. Beside an error
// it returns the last answer, if there is one. Of several processes that ask at
// once, one runs agy and the others take its answer or its failure.
func (p Prober) Ask(ctx context.Context, q Question) (Answer, error) {
	if p.Later != nil {
		return p.Later.lookUp(ctx, p, q)
	}
	key := p.Key()
	e := p.load(q)
	if a, err := e.settled(q, key); a.Fresh || err != nil {
		return a, err
	}
	file := p.file(q)
	if p.Offline || p.Path == "" {
		return e.answer(q, key), p.unasked(q.Args, file != "")
	}
	if file != "" {
		lock, err := acquire(ctx, file+".lock")
		defer lock.Release()
		e = p.load(q)
		if a, err := e.settled(q, key); a.Fresh || err != nil {
			return a, err
		}
		// Any other failure to lock is the cache's, and is reported on writing.
		if errors.Is(err, safefile.ErrBusy) {
			return e.answer(q, key), fmt.Errorf("agy %s: no answer from another run's probe", strings.Join(q.Args, " "))
		}
	}

	out, err := p.put(ctx, q)
	var kept string
	if err == nil {
		kept, err = q.Keep(out)
		if err != nil {
			err = fmt.Errorf("agy %s: %w", strings.Join(q.Args, " "), err)
		}
	}
	switch {
	case err == nil:
		e = entry{key: key, time: time.Now(), text: kept}
	case ctx.Err() != nil:
		return e.answer(q, key), err // The caller gave up; agy did not fail.
	default:
		if e.failedKey != key {
			e.failures = 0
		}
		e.failedKey, e.failedAt, e.failures, e.failure = key, time.Now(), e.failures+1, err.Error()
	}
	p.store(file, e)
	return Answer{e.text, e.time, err == nil}, err
}

// acquire waits for as long as the lock's holder may probe, or until ctx ends.
func acquire(ctx context.Context, path string) (*safefile.Lock, error) {
	const slice = 100 * time.Millisecond
	for deadline := time.Now().Add(Timeout + time.Second); ; {
		lock, err := safefile.Acquire(path, slice)
		if !errors.Is(err, safefile.ErrBusy) || ctx.Err() != nil || time.Now().After(deadline) {
			return lock, err
		}
	}
}

// An entry is a cache file: the last answer, and the failures since.
type entry struct {
	key  string
	time time.Time
	text string

	failedKey string
	failedAt  time.Time
	failures  int
	failure   string
}

func (e entry) answer(q Question, key string) Answer {
	if e.text == "" {
		return Answer{}
	}
	return Answer{e.text, e.time, !q.now && key != "" && e.key == key && (q.MaxAge == 0 || within(e.time, q.MaxAge))}
}

// settled is answer, with the failure that is still remembered.
func (e entry) settled(q Question, key string) (Answer, error) {
	a := e.answer(q, key)
	wait := time.Minute
	if q.BackOff && a.Text != "" {
		wait <<= min(max(e.failures-1, 0), 6)
	}
	if !a.Fresh && !q.now && e.failures > 0 && e.failedKey == key && within(e.failedAt, wait) {
		return a, errors.New(e.failure)
	}
	return a, nil
}

// within is false for a time in the future: the clock was set back.
func within(t time.Time, d time.Duration) bool {
	age := time.Since(t)
	return 0 <= age && age < d
}

// file returns where the answer is kept, or "". The name comes from agy's path
// and not from its key, so that an update leaves a stale answer and no litter.
func (p Prober) file(q Question) string {
	if p.CacheDir == "" || p.Path == "" {
		return ""
	}
	scope := p.Path
	if q.PerAccount {
		scope += "\x00" + p.GeminiDir + "\x00" + p.Env.Home()
	}
	if q.PerAccount && p.AppDataDir != "" {
		scope += "\x00" + p.AppDataDir
	}
	if q.PerSignIn {
		// An account's list keeps the name under which it has always been stored.
		way, _ := p.SignIn()
		if way != config.Account {
			scope += "\x00\x00" + string(way)
		}
	}
	h := fnv.New64a()
	_, _ = h.Write([]byte(scope))
	return filepath.Join(p.CacheDir, "probes", q.Name+"-"+strconv.FormatUint(h.Sum64(), 16))
}

// A cache file is a version line, six lines of fields, and the answer. Most turns
// read one, so it is plain text.
const format = "agy-wrap probe 1\n%q\n%d\n%q\n%d\n%d\n%q\n"

// load returns the zero entry for a file that is missing, damaged or newer.
func (p Prober) load(q Question) entry {
	data, err := safefile.Read(p.file(q), 2*maxOutput)
	if err != nil {
		return entry{}
	}
	var e entry
	var at, failedAt int64
	rest := bytes.NewBuffer(data)
	if _, err := fmt.Fscanf(rest, format, &e.key, &at, &e.failedKey, &failedAt, &e.failures, &e.failure); err != nil {
		return entry{}
	}
	e.time, e.failedAt, e.text = time.UnixMilli(at), time.UnixMilli(failedAt), rest.String()
	return e
}

func (p Prober) store(file string, e entry) {
	if file == "" {
		return
	}
	data := fmt.Appendf(nil, format+"%s",
		e.key, e.time.UnixMilli(), e.failedKey, e.failedAt.UnixMilli(), e.failures, e.failure, e.text)
	safefile.SweepTemps(file, time.Hour)
	if err := safefile.Write(file, data, 0o600); err != nil && p.Warn != nil {
		p.Warn(fmt.Sprintf("cannot cache agy's answer, so each run asks again: %v; point XDG_CACHE_HOME at a writable folder", err))
	}
}
