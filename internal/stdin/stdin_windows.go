package stdin

import (
	"errors"
	"io/fs"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// awaitStream asks again and again, since Windows cannot wait on an anonymous pipe.
func awaitStream(f *os.File, deadline time.Time) State {
	peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
	for {
		var waiting uint32
		ok, _, err := peek.Call(f.Fd(), 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0)
		switch {
		case ok == 0 && errors.Is(err, windows.ERROR_BROKEN_PIPE):
			return Ended
		case ok == 0:
			return Unknown
		case waiting > 0:
			return HasData
		case !time.Now().Before(deadline):
			return Silent
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Replace makes data all of [os.Stdin]. Windows has no exec, so this process is
// still there to fill a pipe while its child reads.
func Replace(data []byte) error {
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	go func() {
		defer w.Close()
		_, _ = w.Write(data) // If the child does not read it, its own end says why.
	}()
	os.Stdin = r
	return nil
}

// isCommandsOutput is false, since Windows does not say who holds a pipe's other end.
func isCommandsOutput(fs.FileInfo) bool { return false }
