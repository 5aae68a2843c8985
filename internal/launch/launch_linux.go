package launch

import (
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pinThread is needed because the parent-death signal fires when the thread
// that spawned ends, not the process.
func pinThread() { runtime.LockOSThread() }

func spawn(cmd *exec.Cmd, c Command) (release func(spare bool), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: c.Detached}
	if c.namespacesFor != nil {
		addNamespaces(cmd.SysProcAttr, c.namespacesFor)
	}
	return func(bool) {}, cmd.Start()
}

// raise goes behind the runtime's back, which would turn SIGQUIT into a stack
// dump and swallow SIGPIPE.
func raise(sig syscall.Signal) {
	noCore()
	runtime.LockOSThread()
	restoreDefault(sig)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &unix.Sigset_t{}, nil)
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), sig)
}

func restoreDefault(sig syscall.Signal) {
	var defaultAction [4]uint64 // A zeroed struct sigaction means SIG_DFL.
	const sigsetBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&defaultAction)), 0, sigsetBytes, 0, 0)
}
