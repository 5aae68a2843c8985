//go:build unix && !linux

package stdin

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// bytesWaiting is the ioctl FIONREAD, which x/sys does not define.
const bytesWaiting = 0x4004667f

// isCommandsOutput goes by the process group, since other processes' files are hidden
// here. An interactive shell puts a pipeline in the group of its first command, while a
// host leaves its child in its own group or makes it the leader of a new one.
func isCommandsOutput(fs.FileInfo) bool {
	own, errOwn := unix.Getpgid(0)
	parents, errParents := unix.Getpgid(unix.Getppid())
	return errOwn == nil && errParents == nil && own != unix.Getpid() && own != parents
}
