//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

func signalsByName() map[string]os.Signal {
	return map[string]os.Signal{
		"SIGHUP": syscall.SIGHUP, "SIGINT": syscall.SIGINT, "SIGQUIT": syscall.SIGQUIT, "SIGKILL": syscall.SIGKILL,
		"SIGTERM": syscall.SIGTERM, "SIGUSR1": syscall.SIGUSR1, "SIGUSR2": syscall.SIGUSR2,
		"SIGABRT": syscall.SIGABRT, "SIGSEGV": syscall.SIGSEGV,
	}
}

// raise ends the process by a signal. Go turns some signals into an exit status and
// swallows others, so the process becomes a shell, which has the default actions.
func raise(sig os.Signal) {
	signal.Reset(sig)
	number := strconv.Itoa(int(sig.(syscall.Signal)))
	_ = syscall.Exec("/bin/sh", []string{"sh", "-c", "ulimit -c 0; kill -" + number + " $$"}, nil)
}

func shell(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", "-c", line)
}

// ownSession makes a command outlive a kill of agy's process group, as agy's commands do.
func ownSession(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
