//go:build unix

package warnport

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"syscall"

	"agy-wrap/internal/environ"
)

// Bequeath is for a process that is about to become agy. It starts argv, which must
// call [Inherit], to serve the port for exactly as long as that agy lives.
//
// The package launch cannot start it, since its children die at an exec.
func (p *Port) Bequeath(argv []string) error {
	// Not the socket's File, which would make it blocking, and Close hang after a failed exec.
	raw, err := p.conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var startErr error
	err = raw.Control(func(socket uintptr) {
		const closed = ^uintptr(0)
		// In a session of its own, so that Ctrl-C and Ctrl-Z are left to agy.
		_, startErr = syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
			Dir: "/", Env: []string{"KEY=" + p.key, "PARENT=" + strconv.Itoa(os.Getpid())},
			Files: []uintptr{socket, closed, uintptr(syscall.Stderr)}, Sys: &syscall.SysProcAttr{Setsid: true},
		})
	})
	return errors.Join(err, startErr)
}

// Inherit serves the port that [Port.Bequeath] handed over, until the parent ends.
func Inherit(env environ.Env, warn func(message string)) error {
	conn, err := net.FilePacketConn(os.Stdin)
	if err != nil {
		return fmt.Errorf("only a run of the wrapper can start this: %w", err)
	}
	parent, _ := strconv.Atoi(env.Get("PARENT"))
	go (&Port{conn, env.Get("KEY")}).Serve(warn)
	return awaitParent(parent)
}
