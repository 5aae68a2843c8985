package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

func signalsByName() map[string]os.Signal {
	return map[string]os.Signal{"SIGINT": os.Interrupt, "SIGTERM": syscall.SIGTERM, "SIGKILL": os.Kill}
}

// raise exits as a shell reports a signal, since Windows has no death by one.
func raise(sig os.Signal) { os.Exit(128 + int(sig.(syscall.Signal))) }

// shell gives line to cmd.exe as it is written.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(os.Getenv("SYSTEMROOT"), "System32", "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /s /c "` + line + `"`}
	return cmd
}

func ownSession(*exec.Cmd) {}
