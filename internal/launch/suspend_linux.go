package launch

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// suspendWith does what Ctrl-Z does, if one of pids is stopped. A full-screen program reads
// that key itself and stops its group, but from a sandbox it cannot reach this process, so the
// shell would not get the terminal back.
func suspendWith(pids ...int) {
	// The terminal's own Ctrl-Z stops this process too. Let that happen first, or the job
	// would be stopped a second time as soon as it is continued.
	time.Sleep(100 * time.Millisecond)
	if inForeground() && slices.ContainsFunc(pids, isStopped) {
		_ = unix.Kill(0, unix.SIGTSTP)
	}
}

// followStops suspends this process with its child, until that has ended.
func followStops(child int) {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, child, &info, unix.WSTOPPED, nil)
		if err == nil {
			suspendWith(child)
		} else if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	// File.Fd would make a pipe blocking.
	conn, err := file.SyscallConn()
	return err == nil && conn.Control(func(fd uintptr) { ok = term.IsTerminal(int(fd)) }) == nil && ok
}
