package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func lockByte(f *os.File, offset uint32) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, &windows.Overlapped{Offset: offset})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return err
}

func unlockByte(f *os.File, offset uint32) {
	_ = windows.UnlockFileEx(windows.Handle(f.Fd()), 0, 1, 0, &windows.Overlapped{Offset: offset})
}

// keepOnExec has nothing to do: Windows has no exec.
func keepOnExec(*os.File) {}
