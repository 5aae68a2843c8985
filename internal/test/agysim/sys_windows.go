package main

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

func signalsByName() map[string]os.Signal {
	return map[string]os.Signal{"SIGINT": os.Interrupt, "SIGTERM": syscall.SIGTERM, "SIGKILL": os.Kill}
}

// raise exits as a shell reports a signal, since Windows has no death by one.
func raise(sig os.Signal) { os.Exit(128 + int(sig.(syscall.Signal))) }

// shell prefers sh, the only shell that agy is known to use for hooks.
func shell(ctx context.Context, line string) *exec.Cmd {
	if sh, err := exec.LookPath("sh"); err == nil {
		return exec.CommandContext(ctx, sh, "-c", line)
	}
	cmd := exec.CommandContext(ctx, "cmd")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /s /c "` + line + `"`}
	return cmd
}

func ownSession(*exec.Cmd) {}
