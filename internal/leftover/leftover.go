// Package leftover tells what a killed run has left from what a live one still uses.
// A run shows that it lives by holding a lock, or by its process id in a file's name.
package leftover

import (
	"iter"
	"os"
	"strconv"
	"strings"
)

// Entries returns the names in dir that end in suffix, without it.
func Entries(dir, suffix string) (names []string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), suffix); ok {
			names = append(names, name)
		}
	}
	return names
}

// Dead yields the entries whose lock is free, each while it holds that lock. The
// loop may release the lock early, so release must bear a second call.
func Dead(names []string, tryLock func(name string) (release func(), err error)) iter.Seq2[string, func()] {
	return func(yield func(string, func()) bool) {
		for _, name := range names {
			release, err := tryLock(name)
			if err != nil {
				continue
			}
			more := yield(name, release)
			release()
			if !more {
				return
			}
		}
	}
}

// OwnerEnded reports whether name is prefix, a process id, separator and a rest, and
// that process has ended.
func OwnerEnded(name, prefix, separator string) bool {
	rest, ok := strings.CutPrefix(name, prefix)
	owner, _, _ := strings.Cut(rest, separator)
	pid, err := strconv.Atoi(owner)
	return ok && err == nil && !Alive(pid)
}

// Alive reports whether a running process has this id.
func Alive(pid int) bool { return pid > 0 && !ended(pid) }
