//go:build unix

package stage

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// writable reports whether dir is a folder in which this user can make another.
func writable(dir string) bool { return unix.Access(dir+"/.", unix.W_OK|unix.X_OK) == nil }

// ownedByUser reports whether a file belongs to this user.
func ownedByUser(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
