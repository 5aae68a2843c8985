package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// mountThrowaway covers a folder with an overlay that keeps its changes in memory. An empty
// folder needs only the memory, which is much quicker to mount.
func mountThrowaway(path string) error {
	const changes = "/dev/.changes"
	lower, err := openPath(path)
	if err != nil {
		return err
	}
	defer unix.Close(lower)
	if isEmpty(lower) {
		return mountEmpty(path, "mode=700")
	}
	if err := cmp.Or(os.Mkdir(changes, 0o700), mountEmpty(changes, "mode=700")); err != nil {
		return err
	}
	options := fmt.Sprintf("userxattr,lowerdir=/proc/self/fd/%d,upperdir=%s/upper,workdir=%[2]s/work", lower, changes)
	return cmp.Or(
		os.Mkdir(changes+"/upper", 0o700),
		os.Mkdir(changes+"/work", 0o700),
		pathError("overlay", path, unix.Mount("overlay", path, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)),
		// The overlay holds on to it.
		pathError("unmount", changes, unix.Unmount(changes, unix.MNT_DETACH)),
		os.Remove(changes),
	)
}

// isEmpty is false for a folder that cannot be read.
func isEmpty(folder int) bool {
	fd, err := unix.Openat(folder, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	entries := os.NewFile(uintptr(fd), "folder")
	defer entries.Close()
	_, err = entries.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
