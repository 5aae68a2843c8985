package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// CheckConfinement returns why this system cannot enforce a [Sandbox], or nil.
func CheckConfinement() error { return checkLandlock(landlockVersion()) }

// checkLandlock judges the kernel's answer to the question for Landlock's version.
func checkLandlock(version int, err error) error {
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

// CheckNamespaces returns why this system refuses [Sandbox.Namespaces], or nil. It
// builds a sandbox to find out.
func CheckNamespaces() error {
	child, err := Start(Command{Dir: "/", Sandbox: &Sandbox{Namespaces: true}}, Streams{Err: io.Discard}) // With a copied stream, Wait reaps.
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), cannotConfinePrefix))
	}
	child.Wait()
	return nil
}

// InSandbox reports whether this process is in a [Sandbox] with namespaces, whose first
// process is ours. One with Landlock alone does not count: it has no network to keep.
func InSandbox() bool {
	if bound, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); bound != 1 {
		return false
	}
	first, _ := os.ReadFile("/proc/1/cmdline")
	return bytes.HasPrefix(first, []byte(self+"\x00"+helperCommand+"\x00"))
}

// CanOpenSockets reports whether this kernel can honour [Sandbox.Sockets].
func CanOpenSockets() bool {
	version, _ := landlockVersion()
	return version >= closesSocketPaths
}
