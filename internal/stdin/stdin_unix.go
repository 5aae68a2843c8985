//go:build unix

package stdin

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func awaitStream(f *os.File, deadline time.Time) State {
	fd := int(f.Fd())
	for {
		left := max(time.Until(deadline), 0)
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(left.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return Unknown
		case ready == 0:
			return Silent
		}
		// The end of the input counts as ready too.
		waiting, err := unix.IoctlGetInt(fd, bytesWaiting)
		switch {
		case err != nil:
			return Unknown
		case waiting == 0:
			return Ended
		}
		return HasData
	}
}

// Replace makes data all of this process's standard input, in a way that outlasts
// an exec: in a pipe if it fits, and otherwise in a temporary file without a name.
func Replace(data []byte) error {
	f := filledPipe(data)
	if f == nil {
		var err error
		f, err = namelessFile(data)
		if err != nil {
			return err
		}
	}
	defer f.Close()
	return unix.Dup2(int(f.Fd()), unix.Stdin)
}

// filledPipe returns the reading end of a pipe that holds data, or nil if it cannot.
func filledPipe(data []byte) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer w.Close()
	fd, written := int(w.Fd()), -1
	if err := unix.SetNonblock(fd, true); err == nil {
		written, _ = unix.Write(fd, data)
	}
	if written != len(data) {
		r.Close()
		return nil
	}
	return r
}

func namelessFile(data []byte) (*os.File, error) {
	f, err := os.CreateTemp("", "agy-wrap-stdin-")
	if err != nil {
		return nil, err
	}
	err = os.Remove(f.Name())
	if err == nil {
		_, err = f.WriteAt(data, 0) // The offset stays at the start.
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
