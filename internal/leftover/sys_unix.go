//go:build unix

package leftover

import (
	"errors"
	"syscall"
)

func ended(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
