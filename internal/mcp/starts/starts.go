// Package starts notes which processes have just started agy. Nothing shows
// when agy has read its MCP config, so whoever is about to put a secret there
// gives them time to.
package starts

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/safefile"
)

// grace is how long agy is given to read its config.
const grace = 10 * time.Second

// A Folder holds an empty file for each recent start, named by process id. A
// lock would have to pass through exec, and from there to all of agy's children.
type Folder string

// Note records that this process is about to become or start agy.
func (f Folder) Note() error {
	f.prune()
	return os.WriteFile(filepath.Join(string(f), strconv.Itoa(os.Getpid())), nil, 0o600)
}

// Await returns when every other noted process has ended or had its time. The
// caller keeps new ones from being noted meanwhile.
func (f Folder) Await() {
	for deadline := time.Now().Add(grace); f.prune() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// prune removes the notes that no longer count, and returns how many do.
func (f Folder) prune() (starting int) {
	notes, _ := os.ReadDir(string(f))
	for _, note := range notes {
		pid, notPID := strconv.Atoi(note.Name())
		info, gone := note.Info()
		switch {
		case notPID != nil || gone != nil:
		case pid != os.Getpid() && time.Since(info.ModTime()).Abs() < grace && leftover.Alive(pid):
			starting++
		default:
			_ = os.Remove(filepath.Join(string(f), note.Name()))
		}
	}
	return starting
}

// AwaitUnnoted is [Folder.Await] for the runs that began before there was a
// folder to note them in. It finds them in /proc, so it does nothing on a
// system without. Those that have the file queue open are waiting for us.
func AwaitUnnoted(queue string) {
	// Twice in a row, since one look can fall into the middle of an exec.
	for quiet, deadline := 0, time.Now().Add(grace); quiet < 2 && time.Now().Before(deadline); {
		quiet++
		if anyUnnoted(queue) {
			quiet = 0
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func anyUnnoted(queue string) bool {
	const self = "/proc/self"
	home := environ.Env(os.Environ()).Home()
	processes, _ := filepath.Glob("/proc/[0-9]*")
	return slices.ContainsFunc(processes, func(process string) bool {
		// In this order, a wrapper that becomes agy meanwhile is seen as one of them.
		wrapper := safefile.Same(process+"/exe", self+"/exe")
		env := environOf(process)
		if _, started := env.Lookup(agy.TrailVariable); (!wrapper && !started) || filepath.Base(process) == strconv.Itoa(os.Getpid()) {
			return false
		}
		// For a moment during an exec, a process has no environment.
		if len(env) > 1 && env.Home() != home {
			return false
		}
		open, _ := filepath.Glob(process + "/fd/*")
		return !slices.ContainsFunc(open, func(file string) bool { return safefile.Same(file, queue) })
	})
}

func environOf(process string) environ.Env {
	data, _ := os.ReadFile(process + "/environ")
	return strings.Split(string(data), "\x00")
}
