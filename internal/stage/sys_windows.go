package stage

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// writable cannot know without writing, which planning must not do.
func writable(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// ours is always true: each user has a temporary folder of their own.
func ours(fs.FileInfo) bool { return true }

// ended reports whether no process has this id.
func ended(pid int) bool {
	process, err := os.FindProcess(pid)
	if err == nil {
		_ = process.Release()
	}
	return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
}
