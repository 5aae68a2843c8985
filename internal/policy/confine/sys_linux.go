package confine

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/safefile"
)

// lockPath locks a file or a folder, without waiting, until the result is closed.
func lockPath(path string, exclusive bool) (*os.File, error) {
	how, mode := unix.LOCK_SH, os.O_RDONLY
	if exclusive {
		how, mode = unix.LOCK_EX, os.O_RDWR // NFS needs that of a file.
	}
	f, err := os.OpenFile(path, mode|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if errors.Is(err, unix.EISDIR) {
		f, err = os.Open(path)
	}
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(f.Fd()), how|unix.LOCK_NB)
	locked, _ := f.Stat()
	now, _ := os.Lstat(path)
	switch {
	case errors.Is(err, unix.EWOULDBLOCK):
		err = safefile.ErrBusy
	case err != nil:
	case os.SameFile(locked, now):
		return f, nil
	default:
		err = fs.ErrNotExist // The run that held it has removed it.
	}
	_ = f.Close()
	return nil, err
}

// canBeMadeIn reports whether this user could make a file in dir, if need be after a chmod.
func canBeMadeIn(dir string) bool {
	err := unix.Access(dir, unix.W_OK|unix.X_OK)
	var stat unix.Stat_t
	return err == nil || (errors.Is(err, unix.EACCES) && unix.Stat(dir, &stat) == nil && int(stat.Uid) == os.Geteuid())
}

// hasNoLink reports whether the kernel meets no link in path, as far as that exists. It is
// false if in doubt.
func hasNoLink(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd)
	}
	return err == nil || errors.Is(err, unix.ENOENT)
}
