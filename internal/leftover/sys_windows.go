package leftover

import (
	"errors"

	"golang.org/x/sys/windows"
)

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
