package launch

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// confineSelf confines the calling thread for an exec.
func confineSelf(box Sandbox) error {
	if box.Namespaces {
		return errors.New("namespaces need the wrapper to stay as its parent")
	}
	version, err := usableVersion(box)
	if err != nil {
		return err
	}
	return confineThread(box, version)
}

// usableVersion returns Landlock's version, unless some part of box could not be enforced.
func usableVersion(box Sandbox) (int, error) {
	version, err := landlockVersion()
	switch err := checkLandlock(version, err); {
	case err != nil:
		return 0, err
	case !box.Namespaces && len(box.ReadOnly)+len(box.Hidden)+len(box.Ports) > 0:
		return 0, errors.New("read-only paths, hidden paths and ports need namespaces")
	case slices.Contains(box.Hidden, "/"):
		return 0, errors.New("the root folder cannot be hidden")
	case box.Namespaces && len(box.Sockets) > 0 && version < closesSocketPaths:
		return 0, fmt.Errorf("this kernel's Landlock (version %d) cannot open the socket %q alone; that needs version %d", version, box.Sockets[0], closesSocketPaths)
	}
	return version, nil
}

// startConfined starts this binary as a helper, which confines itself and becomes c, or with
// namespaces stays as c's parent. Spawning c from a confined thread of the wrapper would not do:
// Landlock lets a process trace a thread that is confined with it, and that thread shares its
// memory with the free ones.
func startConfined(c Command, streams Streams) (*Child, error) {
	helper, link, err := startHelper(c, streams)
	if err != nil {
		return nil, err
	}
	listeners, err := awaitProgram(link, *c.Sandbox)
	if err != nil {
		_ = unix.Close(int(link))
		closeAll(listeners)
		helper.Stop(0)
		helper.Wait()
		return nil, err
	}
	if !c.Sandbox.Namespaces {
		_ = unix.Close(int(link))
		if streams.interactive() {
			go followStops(helper.process.Pid)
		}
		return helper, nil
	}
	for i, port := range c.Sandbox.Ports {
		go port.Serve(listeners[i])
	}
	return followInit(helper, link, listeners, streams), nil
}

func startHelper(c Command, streams Streams) (*Child, channel, error) {
	version, err := usableVersion(*c.Sandbox)
	if err == nil {
		_, err = os.Stat(self)
	}
	if err != nil {
		return nil, 0, cannotConfine(err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, 0, cannotConfine(err)
	}
	files := append(inheritedFiles(), os.NewFile(uintptr(ends[1]), "channel"))
	defer closeAll(files)

	o := order{box: *c.Sandbox, dir: c.Dir, argv: c.argv(), channel: 2 + len(files), landlock: version, uid: os.Geteuid(), gid: os.Getegid()}
	for _, port := range c.Sandbox.Ports {
		o.addresses = append(o.addresses, port.Address)
	}
	starter := Command{Path: self, Args: append([]string{helperCommand}, o.args()...), Env: c.Env, Detached: c.Detached, extraFiles: files}
	if c.Sandbox.Namespaces {
		dir, _ := filepath.Abs(c.Dir) // The helper reports one that is gone.
		starter.namespacesFor = append([]string{dir, c.Path}, c.Sandbox.Writable...)
	}
	helper, err := Start(starter, streams)
	if err == nil {
		return helper, channel(ends[0]), nil
	}
	_ = unix.Close(ends[0])
	errno, _ := errors.AsType[syscall.Errno](err)
	refused := slices.Contains([]syscall.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EINVAL}, errno)
	// A NUL byte in an argument gives EINVAL too.
	if c.Sandbox.Namespaces && refused && exit.CodeOf(c.explain(err), 0) != exit.Usage {
		err = cannotConfine(thisSystem().refusal(stepCreate, err))
	}
	return nil, 0, err
}

// awaitProgram prepares box's paths, waits until the helper has started the program, and returns
// the ports' listeners.
func awaitProgram(helper channel, box Sandbox) (listeners []net.Listener, err error) {
	if box.Namespaces {
		if box.Prepare != nil {
			if err := box.Prepare(); err != nil {
				return nil, err
			}
		}
		_ = helper.send(message{kind: prepared}) // A helper that has gone has said why.
	}
	for {
		switch m := helper.receive(); {
		case m.kind == listening:
			listener, err := listenerIn(m.rights)
			if err != nil {
				return listeners, cannotConfine(err)
			}
			listeners = append(listeners, listener)
		case m.kind == failed:
			return listeners, exit.Code(m.number).Errorf("%s", m.text)
		case m.kind == running || !box.Namespaces: // Without namespaces, the exec closes the channel.
			return listeners, nil
		default:
			return listeners, cannotConfine(errors.New("the sandbox was ended while it was being made"))
		}
	}
}

func listenerIn(rights []byte) (net.Listener, error) {
	var fds []int
	if messages, _ := unix.ParseSocketControlMessage(rights); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(fds) != 1 {
		return nil, errors.New("a port's listener did not arrive; raise the limit on open files")
	}
	file := os.NewFile(uintptr(fds[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// followInit returns the program as a child. To kill it is to kill first, the sandbox's first
// process, which passes other signals on.
func followInit(first *Child, link channel, listeners []net.Listener, streams Streams) *Child {
	var open sync.Mutex // keeps link from being used once it is closed
	child := &Child{process: first.process, detached: first.detached, done: make(chan struct{})}
	interactive := streams.interactive()
	child.signal = func(sig os.Signal) error {
		open.Lock()
		defer open.Unlock()
		return link.send(message{kind: signalled, number: int(sig.(syscall.Signal))})
	}
	go func() {
		m := link.receive()
		for ; m.kind == suspended; m = link.receive() {
			if interactive {
				suspendWith(childrenOf(first.process.Pid, parents())...)
			}
		}
		// The first process says "ended", or ends, only when all others have. The kernel then takes
		// a while over the namespaces, which only a stream that is being copied has to wait for.
		if m.kind != ended || !streams.areFiles() {
			child.status = first.Wait()
		}
		if m.kind == ended {
			child.status = statusOfWait(syscall.WaitStatus(m.number))
		}
		unreaped.Go(func() { first.Wait() })
		closeAll(listeners)
		open.Lock()
		_ = unix.Close(int(link))
		link = -1
		open.Unlock()
		close(child.done)
	}()
	return child
}

func (s Streams) interactive() bool { return isTerminal(s.In) && isTerminal(s.Out) }

// areFiles reports whether a child gets all the streams as they are.
func (s Streams) areFiles() bool {
	return !slices.ContainsFunc([]any{s.In, s.Out, s.Err}, func(stream any) bool {
		_, isFile := stream.(*os.File)
		return stream != nil && !isFile
	})
}

func closeAll[T io.Closer](all []T) {
	for _, one := range all {
		_ = one.Close()
	}
}

// inheritedFiles returns copies of the descriptors from 3 on that a child inherits, up
// to the first gap. An extra file must not take the place of one, such as /dev/fd/3.
func inheritedFiles() (files []*os.File) {
	for fd := uintptr(3); ; fd++ {
		flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0)
		if err != nil || flags&unix.FD_CLOEXEC != 0 {
			return files
		}
		duplicate, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return files
		}
		files = append(files, os.NewFile(uintptr(duplicate), "inherited"))
	}
}
