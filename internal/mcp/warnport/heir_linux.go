package warnport

import (
	"os"
	"os/signal"
	"runtime"

	"golang.org/x/sys/unix"
)

// awaitParent returns when the process parent has ended. The kernel's signal also
// comes when just one of its threads ends, as at an exec.
func awaitParent(parent int) error {
	runtime.LockOSThread() // The setting belongs to the thread.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM)
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGTERM), 0, 0, 0); err != nil {
		return err
	}
	for os.Getppid() == parent {
		<-signals
	}
	return nil
}
