package agy

import (
	"cmp"
	"hash/fnv"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
)

const (
	// TrailVariable is set for every program that the wrapper starts as agy.
	TrailVariable = "AGY_WRAP_TRAIL"
	maxDepth      = 20
)

// A Trail is what one wrapper tells the next through the environment, so that
// a program named agy which only starts the wrapper again can be told from a
// command of the real agy that makes a nested call. The first comes back with
// the same arguments from the same conversation; the second does not.
type Trail struct {
	depth int
	// Tried lists the programs that led back here. If there are any, the
	// arguments have been rewritten already.
	Tried []string
	// Enforced is a word that stands for the restrictions of the wrapper that rewrote them.
	Enforced string
}

// ReadTrail returns the trail that led to a wrapper with these agy arguments.
func ReadTrail(env environ.Env, argv []string) (Trail, error) {
	depth, rest, _ := strings.Cut(env.Get(TrailVariable), " ")
	sum, tried, _ := strings.Cut(rest, " ")
	sum, enforced, _ := strings.Cut(sum, "/")
	var t Trail
	t.depth, _ = strconv.Atoi(depth)
	if t.depth >= maxDepth {
		return t, exit.CannotRun.Errorf("agy-wrap has started itself %d times, last through %q; %s", t.depth, tried, findHint)
	}
	if sum != "" && sum == callSum(env, argv) {
		t.Tried, t.Enforced = filepath.SplitList(tried), enforced
	}
	return t, nil
}

// CameBack reports whether a wrapper has dealt with these arguments already.
func CameBack(env environ.Env, argv []string) bool {
	t, _ := ReadTrail(env, argv)
	return len(t.Tried) > 0
}

// Extend returns env for a call of the program at path.
func (t Trail) Extend(env environ.Env, path string, argv []string) environ.Env {
	tried := strings.Join(append([]string{path}, t.Tried...), string(filepath.ListSeparator))
	return env.With(TrailVariable, strconv.Itoa(t.depth+1)+" "+callSum(env, argv)+"/"+t.Enforced+" "+tried)
}

// PassedOver yields the path and the text of each script that [Finder.Find] left out on
// its way to found, because it only calls the wrapper.
func (f Finder) PassedOver(name, found string) iter.Seq2[string, string] {
	return func(yield func(path, script string) bool) {
		for _, path := range f.Candidates(cmp.Or(name, "agy")) {
			if path == found {
				return
			}
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() || !executable(info) || info.Size() > sniffBytes {
				continue
			}
			script := head(path)
			if callsWrapper(script) && !yield(path, string(script)) {
				return
			}
		}
	}
}

func callSum(env environ.Env, argv []string) string {
	h := fnv.New64a()
	// agy sets this for the commands that it runs.
	conversation := env.Get("ANTIGRAVITY_CONVERSATION_ID")
	_, _ = io.WriteString(h, strings.Join(append([]string{conversation}, argv...), "\x00"))
	return strconv.FormatUint(h.Sum64(), 16)
}
