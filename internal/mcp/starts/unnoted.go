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
	"agy-wrap/internal/safefile"
)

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
	home := environOf(self).Home()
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
