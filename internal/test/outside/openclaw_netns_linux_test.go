//go:build outside

package outside

import (
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// isolate returns a function that runs its argument on a thread whose network
// has only loopback, if the test may make one. Sockets opened and processes
// started there stay in that network.
func isolate(t *testing.T) (inside func(func())) {
	work, made := make(chan func()), make(chan error)
	go func() {
		// Never unlocked: no other goroutine may come to run in this network.
		runtime.LockOSThread()
		err := unix.Unshare(unix.CLONE_NEWNET)
		if err != nil {
			t.Logf("OpenClaw is configured for loopback, but has no network namespace of its own: %v", err)
			made <- nil
		} else {
			made <- raiseLoopback()
		}
		for f := range work {
			f()
		}
	}()
	if err := <-made; err != nil {
		t.Fatalf("cannot bring up loopback: %v", err)
	}
	return func(f func()) {
		done := make(chan struct{})
		work <- func() { f(); close(done) }
		<-done
	}
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// diesWithTest keeps a test that is killed from leaving a gateway behind.
func diesWithTest() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
