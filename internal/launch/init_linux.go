package launch

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// runInit is the first process in the namespaces. It sets them up, starts the program, and
// tells the wrapper how that ends. If it dies first, the kernel kills all that is inside.
func runInit(o *order, wrapper channel) error {
	kept, err := setUp(o, wrapper)
	if err != nil {
		return cannotConfine(err)
	}
	// The program is in this process's group, and gets the keyboard's signals by itself. The
	// kernel gives a first process no signal whose action is the default.
	for _, sig := range []syscall.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT,
		unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSYS, unix.SIGSTKFLT,
	} {
		if !signal.Ignored(sig) {
			restoreDefault(sig)
		}
	}
	var program int
	started := make(chan error)
	go func() {
		// Only this thread is confined, and it ends with the goroutine.
		runtime.LockOSThread()
		var err error
		program, err = startProgram(o, kept)
		started <- err
	}()
	if err := <-started; err != nil {
		return err
	}
	if err := wrapper.send(message{kind: running}); err != nil || program == 0 {
		return err
	}
	// A pipe must close when the program closes it.
	_ = unix.CloseRange(0, uint(o.channel-1), 0)
	go func() {
		for m := wrapper.receive(); m.kind == signalled; m = wrapper.receive() {
			_ = unix.Kill(program, syscall.Signal(m.number))
		}
		syscall.Exit(0) // The wrapper has gone.
	}()
	return reapUntil(program, wrapper)
}

// setUp makes the sandbox's mounts and network, and adds its devices to what o lets be written.
// It returns the capabilities that the program needs.
func setUp(o *order, wrapper channel) (kept uint32, err error) {
	if err := mapOwnIDs(o.uid, o.gid); err != nil {
		return 0, err
	}
	// Nothing inside may trace this process, or reach the outer mounts through its /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, err
	}
	if o.dir != "" {
		if err := os.Chdir(o.dir); err != nil {
			return 0, err
		}
	}
	dir, err := unix.Getwd()
	if err != nil {
		return 0, fmt.Errorf("the working directory has gone: %w", err)
	}
	kept = keptCapabilities(append([]string{dir, o.argv[0]}, o.box.Writable...))
	// The wrapper takes the listeners in while the mounts are made.
	if err := openPorts(o.addresses, wrapper); err != nil {
		return 0, err
	}
	if err := mountProc(); err != nil {
		return 0, err
	}
	// A further user namespace would come with capabilities. The limit is this namespace's own.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return 0, thisSystem().refusal(stepUse, err)
	}
	if wrapper.receive().kind != prepared {
		return 0, errors.New("the wrapper has gone")
	}
	devices, err := mountAll(planMounts(o.box))
	if err != nil {
		return 0, err
	}
	o.box = withinMounts(o.box, devices)
	// The old working directory lies under the new mounts.
	if err := unix.Chdir(dir); err != nil {
		return 0, fmt.Errorf("the working directory %q is out of reach inside (%w); make it writable, or do not hide it", dir, err)
	}
	return kept, nil
}

// withinMounts returns box as Landlock must see it once the mounts are made.
func withinMounts(box Sandbox, devices []string) Sandbox {
	if slices.Contains(box.Writable, "/dev") {
		// /dev/stdout leads to a device by the outer /dev, which the rule for ours does not cover.
		box.Writable = append(box.Writable, devices...)
	}
	box.Writable = append(box.Writable, box.Throwaway...)
	// A path that is both writable and hidden is hidden, and may not be there.
	box.Writable = slices.DeleteFunc(box.Writable, func(path string) bool { return slices.Contains(box.Hidden, path) })
	return box
}

// openPorts brings loopback up, and hands the wrapper a listener for each address.
func openPorts(addresses []string, wrapper channel) error {
	if err := raiseLoopback(); err != nil {
		return thisSystem().refusal(stepUse, err)
	}
	for _, address := range addresses {
		listener, err := listen(address)
		if err != nil {
			return fmt.Errorf("listen on %s: %w", address, err)
		}
		err = wrapper.send(message{kind: listening, rights: unix.UnixRights(listener)})
		if err := errors.Join(err, unix.Close(listener)); err != nil {
			return err
		}
	}
	return nil
}

// listen returns a listening socket. [net.Listen] would first probe what the new network supports.
func listen(address string) (int, error) {
	at, err := netip.ParseAddrPort(address)
	if err != nil {
		return -1, err
	}
	family, name := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if ip := at.Addr().Unmap(); ip.Is4() {
		family, name = unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: int(at.Port())}
	}
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := cmp.Or(unix.Bind(socket, name), unix.Listen(socket, unix.SOMAXCONN)); err != nil {
		_ = unix.Close(socket)
		return -1, err
	}
	return socket, nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

// startProgram confines the calling thread, and starts the program from it. A trial's pid is 0.
func startProgram(o *order, kept uint32) (pid int, err error) {
	if err := dropCapabilities(kept); err != nil {
		return 0, cannotConfine(err)
	}
	if err := confineThread(o.box, o.landlock); err != nil {
		return 0, cannotConfine(err)
	}
	if o.landlock < hasScopes {
		if err := keepGroupSignalsInside(); err != nil {
			return 0, cannotConfine(err)
		}
	}
	c := o.command()
	if c.Path == "" {
		return 0, nil
	}
	err = whenNotBusy(func() (err error) {
		pid, err = syscall.ForkExec(c.Path, o.argv, &syscall.ProcAttr{Env: c.Env, Files: []uintptr{0, 1, 2}})
		return err
	})
	if err != nil {
		return 0, c.explain(err)
	}
	return pid, nil
}

// reapUntil reaps the sandbox's orphans until the program ends, and then ends them.
func reapUntil(program int, wrapper channel) error {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED|unix.WALL, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return err
		case pid != program:
		case status.Stopped():
			_ = wrapper.send(message{kind: suspended})
		default:
			killTheRest()
			return wrapper.send(message{kind: ended, number: int(status)})
		}
	}
}

// killTheRest returns when this process is the only one in the sandbox.
func killTheRest() {
	_ = unix.Kill(-1, unix.SIGKILL)
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); errors.Is(err, unix.ECHILD) {
			return
		}
	}
}
