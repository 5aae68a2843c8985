package launch

import (
	"crypto/rand"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// outputPipe is [os.Pipe] with a reading end that takes deadlines, which only a named pipe does.
func outputPipe() (r, w *os.File, err error) {
	path := `\\.\pipe\agy-wrap-` + rand.Text()
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, nil, err
	}
	const access = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	const size = 64 << 10
	reading, err := windows.CreateNamedPipe(name, access, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, size, size, 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	// The pipe has one instance, so nobody else can open it after this.
	writing, err := windows.CreateFile(name, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(reading)
		return nil, nil, os.NewSyscallError("CreateFile", err)
	}
	return os.NewFile(uintptr(reading), path), os.NewFile(uintptr(writing), path), nil
}

// readNow reads what a pipe holds, without waiting for more.
func readNow(pipe *os.File, p []byte) int {
	var waiting uint32
	if conn, err := pipe.SyscallConn(); err == nil {
		peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
		_ = conn.Control(func(fd uintptr) { _, _, _ = peek.Call(fd, 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0) })
	}
	if waiting == 0 {
		return 0
	}
	_ = pipe.SetReadDeadline(time.Time{})
	n, _ := pipe.Read(p)
	return n
}
