// Package starts notes which processes have just started agy. Nothing shows
// when agy has read its MCP config, so whoever is about to put a secret there
// gives them time to.
package starts

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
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
		case pid != os.Getpid() && time.Since(info.ModTime()).Abs() < grace && Alive(pid):
			starting++
		default:
			_ = os.Remove(filepath.Join(string(f), note.Name()))
		}
	}
	return starting
}

// Alive reports whether there is a process with this id.
func Alive(pid int) bool {
	if pid <= 0 {
		return false
	}
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
