//go:build unix

package safefile

import (
	"errors"
	"os"
	"syscall"
)

func tryLock(f *os.File) error {
	err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) || errors.Is(err, syscall.EINTR) {
		return ErrBusy
	}
	return err
}

// keepOwner gives tmp the owner of the file that it replaces, so that a run
// under sudo does not take a user's config away from them.
func keepOwner(tmp *os.File, path string) {
	if info, err := os.Stat(path); err == nil {
		if st, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = tmp.Chown(int(st.Uid), int(st.Gid))
		}
	}
}

// Here an open file is in nobody's way.
func sharingRefused(error) bool { return false }

func mayBeOpen(error) bool { return false }

// samePipe has nothing to add to [os.SameFile].
func samePipe(_, _ *os.File) bool { return true }
