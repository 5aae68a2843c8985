//go:build unix && !linux

package launch

import (
	"os/exec"
	"strconv"
	"syscall"

	"agy-wrap/internal/launch/watcher"
)

func pinThread() {}

func confineSelf(Sandbox) error { return CheckConfinement() }

func spawn(cmd *exec.Cmd, c Command) (release func(spare bool), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: c.Detached}
	unwatch, err := watcher.Start(cmd)
	return func(bool) { unwatch() }, err
}

// raise lets a shell take this process's place and kill itself, since only an
// exec gives every signal its default action back.
func raise(sig syscall.Signal) {
	noCore()
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", `kill -"$0" $$`, strconv.Itoa(int(sig))}, nil)
}
