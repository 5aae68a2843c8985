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

// ended reports whether no running process has this id. One that has ended can
// still be opened, for as long as anybody has a handle to it.
func ended(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	defer windows.CloseHandle(process)
	state, _ := windows.WaitForSingleObject(process, 0)
	return state == windows.WAIT_OBJECT_0
}
