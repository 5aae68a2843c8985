package launch

import (
	"errors"
	"io/fs"
	"runtime"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that bring something we use.
const (
	stopsTruncation   = 3
	hasScopes         = 6
	closesSocketPaths = 9
)

// Landlock's rights. It denies only those that are handled, so reading stays free.
const (
	fileWrites   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	folderWrites = fileWrites | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym | ll.AccessFSRefer
	// No path gets the right to make a device node, which could lead to any disk.
	handledWrites = folderWrites | ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// landlockVersion is a variable so that tests can choose an older one.
var landlockVersion = ll.LandlockGetABIVersion

// confineThread puts the calling thread, and whatever it starts, under Landlock and seccomp,
// as far as that version of Landlock goes. The goroutine stays locked to the thread for good.
func confineThread(box Sandbox, version int) error {
	ruleset, err := newRuleset(box, version)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)

	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	err = ll.LandlockRestrictSelf(ruleset, 0)
	if errors.Is(err, syscall.E2BIG) {
		return errors.New("the kernel takes only 16 confinements inside one another")
	}
	if err != nil {
		return err
	}
	_, err = installFilter(refusedCalls(box.Namespaces, version), 0)
	return err
}

func newRuleset(box Sandbox, version int) (int, error) {
	handled := ll.RulesetAttr{HandledAccessFS: handledWrites}
	if version >= hasScopes {
		handled.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	if version >= closesSocketPaths {
		// This spares the sockets that are made inside.
		handled.HandledAccessFS |= ll.AccessFSResolveUnix
	}
	ruleset, err := ll.LandlockCreateRuleset(&handled, 0)
	if err != nil {
		return -1, err
	}
	err = allow(ruleset, box.Writable, fileWrites, folderWrites)
	if err == nil && version >= closesSocketPaths {
		err = allow(ruleset, box.Sockets, ll.AccessFSResolveUnix, ll.AccessFSResolveUnix)
	}
	if err != nil {
		_ = unix.Close(ruleset)
		return -1, err
	}
	return ruleset, nil
}

func allow(ruleset int, paths []string, onFile, onFolder uint64) error {
	for _, path := range paths {
		fd, err := openPath(path)
		if err != nil {
			return err
		}
		rule := ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: onFile}
		if isFolder(fd) {
			rule.AllowedAccess = onFolder
		}
		err = ll.LandlockAddPathBeneathRule(ruleset, &rule, 0)
		_ = unix.Close(fd)
		if err != nil {
			return pathError("allow", path, err)
		}
	}
	return nil
}

// openPath follows no link, since an earlier agy could have put one there after planning.
func openPath(path string) (int, error) { return openWith(path, 0) }

func openWith(path string, flags uint64) (int, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: flags | unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, syscall.ELOOP) {
		err = errors.New("it leads through a symbolic link")
	}
	return fd, pathError("open", path, err)
}

func isFolder(fd int) bool {
	var info unix.Stat_t
	return unix.Fstat(fd, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR
}

// pathError returns nil if err is.
func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
