package stdin

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// bytesWaiting is the ioctl FIONREAD.
const bytesWaiting = unix.TIOCINQ

// isCommandsOutput looks for a process whose stdout is the pipe.
func isCommandsOutput(pipe fs.FileInfo) bool {
	processes, _ := os.ReadDir("/proc") // Without it no command is found.
	for _, p := range processes {
		stdout, err := os.Stat(filepath.Join("/proc", p.Name(), "fd", "1"))
		if err == nil && os.SameFile(stdout, pipe) {
			return true
		}
	}
	return false
}
