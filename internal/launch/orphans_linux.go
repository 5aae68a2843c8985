package launch

import (
	"os"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adopt makes this process the parent of the orphans below it, and reaps each as it
// ends, as init would. isOwn tells the children that others wait for.
func adopt(isOwn func(pid int) bool) (reap func()) {
	AdoptOrphans()
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			// An own child hides those behind it, until its waiter calls reap.
			for pid := endedChild(); pid > 0 && !isOwn(pid); pid = endedChild() {
				_, _ = syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
			}
		}
	}()
	return func() {
		select {
		case ended <- syscall.SIGCHLD:
		default:
		}
	}
}

// endedChild returns a child that has ended, without reaping it. It returns 0 if all
// are running, and -1 if there are none.
func endedChild() int {
	var info unix.Siginfo
	if err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil); err != nil {
		return -1
	}
	// unix.Siginfo does not name si_pid, which opens the union after three ints.
	type childInfo struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
	}
	return int((*childInfo)(unsafe.Pointer(&info)).pid)
}

func hasChildren() bool { return endedChild() >= 0 }
