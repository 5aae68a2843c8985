package launch

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// TestMain lets this binary play a wrapper, or make a system call that no shell can.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 5 && os.Args[1] == "wrapper":
		os.Exit(playWrapper(os.Args[2], os.Args[3], os.Args[4]))
	case len(os.Args) == 2 && os.Args[1] == "converse":
		converse()
	case len(os.Args) > 2 && os.Args[1] == "try":
		if err := try(os.Args[2], os.Args[len(os.Args)-1]); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
	default:
		os.Exit(m.Run())
	}
}

// playWrapper supervises script as a confined run does.
func playWrapper(version, namespaces, script string) int {
	landlockVersion = func() (int, error) { return strconv.Atoi(version) }
	var status Status
	err := HideEnvironment()
	if err == nil {
		status, err = Supervise().Run(shell("", Sandbox{Namespaces: namespaces == "true"}, script))
	}
	if err != nil {
		fmt.Println(err)
		return int(exit.CodeOf(err, 1))
	}
	return status.Mirror()
}

// converse is an interactive program. A shell will not do: it can put a trap off until its read ends.
func converse() {
	interrupts := make(chan os.Signal, 8)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		for range interrupts {
			fmt.Println("got INT")
		}
	}()
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch lines.Text() {
		case "stop":
			_ = unix.Kill(0, unix.SIGTSTP)
		case "end":
			os.Exit(9)
		default:
			fmt.Printf("<%s>\n", lines.Text())
		}
	}
}

func try(what, path string) error {
	raw := func(call uintptr, a, b uintptr) error {
		if _, _, errno := unix.Syscall(call, a, b, 0); errno != 0 {
			return errno
		}
		return nil
	}
	switch what {
	case "dial":
		_, err := net.Dial("unix", path)
		return err
	case "listen":
		listener, err := net.Listen("unix", path)
		if err != nil {
			return err
		}
		return errors.Join(try("dial", path), listener.Close())
	case "pair":
		_, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return err
	case "datagram", "raw":
		kind := map[string]int{"datagram": unix.SOCK_DGRAM, "raw": unix.SOCK_RAW}[what]
		pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte("x"), 0, &unix.SockaddrUnix{Name: path})
	case "vsock":
		_, err := unix.Socket(unix.AF_VSOCK, unix.SOCK_STREAM, 0)
		return err
	case "TIOCSTI", "TIOCLINUX", "FIOASYNC":
		// The kernel ignores the upper half of the request, and so must the filter.
		request := map[string]uint64{"TIOCSTI": unix.TIOCSTI, "TIOCLINUX": unix.TIOCLINUX, "FIOASYNC": fioasync}[what] | 1<<32
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, 0, uintptr(request), uintptr(unsafe.Pointer(new(int32)))); errno != 0 {
			return errno
		}
		return nil
	case "O_ASYNC", "O_NONBLOCK":
		_, err := unix.FcntlInt(0, unix.F_SETFL, unix.O_NONBLOCK|map[string]int{"O_ASYNC": unix.O_ASYNC}[what])
		return err
	case "ring":
		return raw(unix.SYS_IO_URING_SETUP, 0, 0)
	case "keyring":
		return raw(unix.SYS_KEYCTL, unix.KEYCTL_GET_KEYRING_ID, 0)
	case "x32":
		return raw(1<<30|unix.SYS_GETPID, 0, 0)
	case "inside":
		if InSandbox() {
			return nil
		}
		return errors.New("outside")
	}
	panic(what)
}

func testBinary(t testing.TB) string {
	t.Helper()
	path, err := os.Executable()
	must(t, err)
	return path
}

// onEachLandlock runs test with this kernel's Landlock, and with older ones.
func onEachLandlock(t *testing.T, test func(t *testing.T, version int)) {
	needNamespaces(t)
	ask := landlockVersion
	defer func() { landlockVersion = ask }()
	newest, _ := ask()
	for _, version := range []int{stopsTruncation, hasScopes, closesSocketPaths} {
		if version <= newest {
			landlockVersion = func() (int, error) { return version, nil }
			t.Run(fmt.Sprint("Landlock ", version), func(t *testing.T) { test(t, version) })
		}
	}
}

// wrapper returns a supervising process, in a session of its own, around a confined script.
func wrapper(t *testing.T, version int, script string) *exec.Cmd {
	cmd := exec.Command(testBinary(t), "wrapper", strconv.Itoa(version), "true", script)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}
