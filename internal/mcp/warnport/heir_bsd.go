//go:build unix && !linux

package warnport

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// awaitParent returns when the process parent has ended.
func awaitParent(parent int) error {
	queue, err := unix.Kqueue()
	if err != nil {
		return err
	}
	watch := []unix.Kevent_t{{Fflags: unix.NOTE_EXIT}}
	unix.SetKevent(&watch[0], parent, unix.EVFILT_PROC, unix.EV_ADD)
	for os.Getppid() == parent {
		// A parent that is gone already comes back as an event too.
		_, err := unix.Kevent(queue, watch, make([]unix.Kevent_t, 1), nil)
		if !errors.Is(err, unix.EINTR) {
			return err
		}
	}
	return nil
}
