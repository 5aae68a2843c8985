package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// Landlock's rights. It denies only those that are handled, so reading stays free.
const (
	fileWrites   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	folderWrites = fileWrites | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	// No path gets the right to make a device node, which could lead to any disk.
	handledWrites = folderWrites | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// CheckConfinement returns why this system cannot enforce [Command.Writable], or nil.
func CheckConfinement() error { return checkLandlock(ll.LandlockGetABIVersion()) }

// checkLandlock judges the kernel's answer to the question for Landlock's version.
func checkLandlock(version int, err error) error {
	const stopsTruncation = 3
	switch {
	case errors.Is(err, syscall.EOPNOTSUPP):
		return errors.New("this kernel has Landlock switched off; add landlock to its lsm= boot parameter")
	case err != nil:
		return fmt.Errorf("this kernel has no Landlock, or a container hides it (%w); use Linux 6.2 or later, built with it", err)
	case version < stopsTruncation:
		return fmt.Errorf("this kernel's Landlock (version %d) cannot stop a file from being truncated; use Linux 6.2 or later", version)
	}
	return nil
}

// confineThread lets the calling thread, and whatever it execs, write only under
// paths. The goroutine stays locked to that thread for good.
func confineThread(paths []string) error {
	var rules []landlock.Rule
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		rights := landlock.AccessFSSet(fileWrites)
		if info.IsDir() {
			rights = folderWrites
		}
		rules = append(rules, landlock.PathAccess(rights, path))
	}
	ruleset, flags, err := landlock.Config{HandledAccessFS: handledWrites}.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)

	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	err = ll.LandlockRestrictSelf(ruleset, flags)
	if errors.Is(err, syscall.E2BIG) {
		return errors.New("the kernel takes only 16 confinements inside one another")
	}
	return err
}

// startConfined starts this binary, which confines itself and becomes c. Spawning c
// from a confined thread would not do: Landlock lets a process trace a thread that is
// confined with it, and that thread shares its memory with the free ones.
func startConfined(c Command, streams Streams) (*Child, error) {
	// Unlike the binary's path, this cannot lead to a file that an earlier agy put there.
	const self = "/proc/self/exe"
	if _, err := os.Stat(self); err != nil {
		return nil, cannotConfine(err)
	}
	failure, childFailure, err := os.Pipe()
	if err != nil {
		return nil, cannotConfine(err)
	}
	defer failure.Close()

	starter := c
	starter.extraFiles = append(inheritedFiles(), childFailure)
	failureFD := strconv.Itoa(2 + len(starter.extraFiles))
	starter.Path, starter.Writable = self, nil
	starter.Args = slices.Concat([]string{ConfineCommand, failureFD}, c.Writable, []string{"--"}, c.argv())
	child, err := Start(starter, streams)
	for _, file := range starter.extraFiles {
		_ = file.Close()
	}
	if err != nil {
		return nil, err
	}
	// The exec closes the pipe. A failure sends an exit code's byte, and a message.
	report, _ := io.ReadAll(failure)
	if len(report) == 0 {
		return child, nil
	}
	child.Wait()
	return nil, exit.Code(report[0]).Errorf("%s", report[1:])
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

// BecomeConfined is the child's side of a confined [Start]. args are what follows
// [ConfineCommand]: FD PATH... -- PROGRAM ARG... It returns only after a failure, with
// the exit code.
func BecomeConfined(args []string) int {
	end := slices.Index(args, "--")
	if end < 1 || end == len(args)-1 {
		return int(exit.Usage)
	}
	failureFD, err := strconv.Atoi(args[0])
	if err != nil {
		return int(exit.Usage)
	}
	syscall.CloseOnExec(failureFD)
	// The parent-death signal belongs to a thread, and only the one that execs survives.
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0, 0) // It fails only for an unknown signal.

	err = Exec(Command{Path: args[end+1], Args: args[end+2:], Env: os.Environ(), Writable: args[1:end]})
	code := exit.CodeOf(err, exit.Failed)
	_, _ = syscall.Write(failureFD, append([]byte{byte(code)}, err.Error()...))
	return int(code)
}
