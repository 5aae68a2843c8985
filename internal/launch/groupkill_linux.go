package launch

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keepGroupSignalsInside does for kill(0, sig) what Landlock does from version 6. The program
// shares its process group with the wrapper and the wrapper's caller, as job control needs, and
// this call is the only one that can name that group from inside. To refuse it would break
// timeout(1) and a full-screen program's Ctrl-Z, so the first process carries it out.
func keepGroupSignalsInside() error {
	rule := callRule{unix.SYS_KILL, unix.SECCOMP_RET_USER_NOTIF, []argumentTest{{value: 0}}}
	// The signal that the caller sends itself must not restart its call.
	listener, err := installFilter([]callRule{rule}, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EBUSY) { // A process can have only one listener, and its container has that.
		rule.action = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
		_, err = installFilter([]callRule{rule}, 0)
	} else if err == nil {
		go answerGroupKills(listener)
	}
	return err
}

// These are struct seccomp_notif and struct seccomp_notif_resp.
type (
	heldCall struct {
		id        uint64
		thread, _ uint32
		_         [2]uint64
		args      [6]uint64
	}
	callAnswer struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
)

func answerGroupKills(listener int) {
	defer unix.Close(listener) // Calls then fail.
	for {
		var call heldCall
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call)))
		if errno == unix.EINTR || errno == unix.ENOENT {
			continue
		}
		if errno != 0 {
			return
		}
		answer := callAnswer{id: call.id}
		switch group, err := unix.Getpgid(int(call.thread)); {
		case err != nil:
			answer.errno = -int32(unix.ESRCH)
		case group != 0:
			// A group that was made inside has no member outside, and there is no way back to the outer one.
			answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		default:
			signalOuterGroup(syscall.Signal(int32(call.args[1])))
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
	}
}

// signalOuterGroup signals the sandbox's members of the wrapper's group, which has no number here.
func signalOuterGroup(sig syscall.Signal) {
	for _, pid := range processes() {
		if group, err := unix.Getpgid(pid); err == nil && group == 0 && pid != 1 {
			_ = unix.Kill(pid, sig)
		}
	}
}
