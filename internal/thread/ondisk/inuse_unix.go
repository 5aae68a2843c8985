//go:build unix

package ondisk

import (
	"os"

	"golang.org/x/sys/unix"
)

// databaseInUse reports whether another process has a SQLite database open. In
// WAL mode every connection keeps a lock on the file until it closes.
func databaseInUse(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK} // the whole file
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
