package launch

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fioasync is the request FIOASYNC, which the package unix lacks.
const fioasync = 0x5452

// A callRule gives seccomp's action for a system call whose arguments pass all tests.
type callRule struct {
	call   uint32
	action uint32
	tests  []argumentTest
}

// An argumentTest passes if the argument at index, less the bits in ignore, is value. It sees
// the lower 32 bits, as the kernel does for these arguments.
type argumentTest struct{ index, value, ignore uint32 }

// refusedCalls returns the rules for what namespaces and that version of Landlock leave open.
func refusedCalls(namespaces bool, version int) []callRule {
	const (
		denied = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
		// Programs do without a call that the kernel seems to lack.
		missing = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	)
	rules := []callRule{
		// These type into the terminal, for the caller's shell to run.
		{unix.SYS_IOCTL, denied, []argumentTest{{index: 1, value: unix.TIOCSTI}}},
		{unix.SYS_IOCTL, denied, []argumentTest{{index: 1, value: unix.TIOCLINUX}}},
	}
	if !namespaces {
		return rules
	}
	rules = append(rules,
		// A virtual machine's host is outside every network namespace.
		callRule{unix.SYS_SOCKET, denied, []argumentTest{{value: unix.AF_VSOCK}}},
		// A ring makes sockets without a system call.
		callRule{unix.SYS_IO_URING_SETUP, missing, nil},
		callRule{unix.SYS_IO_URING_ENTER, missing, nil},
		callRule{unix.SYS_IO_URING_REGISTER, missing, nil},
		// The session's keyring is inherited.
		callRule{unix.SYS_KEYCTL, missing, nil},
		callRule{unix.SYS_ADD_KEY, missing, nil},
		callRule{unix.SYS_REQUEST_KEY, missing, nil},
	)
	if version < closesSocketPaths {
		const flags = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
		rules = append(rules,
			callRule{unix.SYS_SOCKET, denied, []argumentTest{{value: unix.AF_UNIX}}},
			// One of a pair of datagram sockets can send to any path. SOCK_RAW makes the same.
			callRule{unix.SYS_SOCKETPAIR, denied, []argumentTest{{1, unix.SOCK_DGRAM, flags}}},
			callRule{unix.SYS_SOCKETPAIR, denied, []argumentTest{{1, unix.SOCK_RAW, flags}}},
		)
	}
	if version < hasScopes {
		// Signal-driven input on a terminal signals its foreground group, with any signal one chooses.
		rules = append(rules,
			callRule{unix.SYS_FCNTL, denied, []argumentTest{{index: 1, value: unix.F_SETFL}, {2, unix.O_ASYNC, ^uint32(unix.O_ASYNC)}}},
			callRule{unix.SYS_IOCTL, denied, []argumentTest{{index: 1, value: fioasync}}},
		)
	}
	return rules
}

// installFilter puts the calling thread under rules. It returns what seccomp does for flags.
func installFilter(rules []callRule, flags uintptr) (int, error) {
	var arch uint32
	switch runtime.GOARCH {
	case "amd64":
		arch = unix.AUDIT_ARCH_X86_64
	case "arm64":
		arch = unix.AUDIT_ARCH_AARCH64
	default:
		return -1, errors.New("it needs amd64 or arm64, not " + runtime.GOARCH)
	}
	filter := compileFilter(arch, rules)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Older kernels would otherwise slow the program down, to guard it from speculation.
	flags |= unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(result), nil
}

// compileFilter returns a program that applies rules, and kills a process that calls by
// another ABI than arch, where the calls have other numbers.
func compileFilter(arch uint32, rules []callRule) []unix.SockFilter {
	const (
		callAt, archAt, argumentsAt = 0, 4, 16 // in struct seccomp_data
		x32Bit                      = 1 << 30
		noCall                      = 1<<32 - 1 // A tracer skips a call with this.

		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		and    = unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
		equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		hasBit = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		answer = unix.BPF_RET | unix.BPF_K
	)
	filter := []unix.SockFilter{
		{Code: load, K: archAt},
		{Code: equals, K: arch, Jf: 3},
		{Code: load, K: callAt},
		{Code: equals, K: noCall, Jt: 2},
		{Code: hasBit, K: x32Bit, Jf: 1},
		{Code: answer, K: unix.SECCOMP_RET_KILL_PROCESS},
	}
	for _, rule := range rules {
		// toNext is how many instructions of this rule follow the jump that is being added.
		toNext := uint8(3*len(rule.tests) + 1)
		filter = append(filter, unix.SockFilter{Code: load, K: callAt}, unix.SockFilter{Code: equals, K: rule.call, Jf: toNext})
		for _, test := range rule.tests {
			toNext -= 3
			filter = append(filter,
				unix.SockFilter{Code: load, K: argumentsAt + 8*test.index},
				unix.SockFilter{Code: and, K: ^test.ignore},
				unix.SockFilter{Code: equals, K: test.value, Jf: toNext},
			)
		}
		filter = append(filter, unix.SockFilter{Code: answer, K: rule.action})
	}
	return append(filter, unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW})
}
