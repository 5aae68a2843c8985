//go:build unix

package view

import (
	"os"

	"golang.org/x/sys/unix"
)

// InBackground reports whether a shell has given the screen to another job, or is reading a command there.
func (s Screen) InBackground() bool {
	f, isFile := s.Writer.(*os.File)
	if !isFile {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // It cannot fail for this process.
	return err == nil && foreground != own
}
