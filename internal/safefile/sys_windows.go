package safefile

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func tryLock(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrBusy
	}
	return err
}

// keepOwner has nothing to do: a new file inherits its folder's permissions.
func keepOwner(*os.File, string) {}

func sharingRefused(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// mayBeOpen includes a denial, which is what a rename onto an open file gets.
func mayBeOpen(err error) bool {
	return sharingRefused(err) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
}

// samePipe is needed because to [os.SameFile] all pipes are one.
func samePipe(a, b *os.File) bool {
	compare := windows.NewLazySystemDLL("kernelbase.dll").NewProc("CompareObjectHandles")
	if compare.Find() != nil {
		return a.Fd() == b.Fd()
	}
	same, _, _ := compare.Call(a.Fd(), b.Fd())
	return uint32(same) != 0
}
