//go:build unix

// Package watcher kills a child when the wrapper dies. It takes the place of Linux's
// parent-death signal elsewhere, and builds on Linux too, so that it is tested there.
package watcher

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// script reads a pid, and kills it if the pipe then ends without a
// second line, which is what the wrapper's death looks like.
const script = `read -r pid && ! read -r released && kill -KILL "$pid"`

// Start starts cmd, which dies with this process until release is called.
func Start(cmd *exec.Cmd) (release func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// In a session of its own, so that signals to the caller's group miss it.
	watcher, err := os.StartProcess("/bin/sh", []string{"agy-wrap-watcher", "-c", script}, &os.ProcAttr{
		Env: []string{}, Files: []*os.File{r, nil, nil}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	_ = r.Close()
	if err != nil {
		_ = w.Close()
		return nil, err
	}
	release = func() {
		fmt.Fprint(w, "\n\n")
		_ = w.Close()
		_, _ = watcher.Wait()
	}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	fmt.Fprintln(w, cmd.Process.Pid)
	return release, nil
}
