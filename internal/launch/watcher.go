//go:build unix

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// watcherScript reads a pid, and kills it if the pipe then ends without a
// second line, which is what the wrapper's death looks like.
const watcherScript = `read -r pid && ! read -r released && kill -KILL "$pid"`

// spawnWatched takes the place of Linux's parent-death signal elsewhere. It is built
// on Linux too, so that it is tested there.
func spawnWatched(cmd *exec.Cmd) (release func(), err error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// In a session of its own, so that signals to the caller's group miss it.
	watcher, err := os.StartProcess("/bin/sh", []string{"agy-wrap-watcher", "-c", watcherScript}, &os.ProcAttr{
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
