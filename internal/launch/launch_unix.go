//go:build unix

package launch

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"agy-wrap/internal/exit"
)

// CanExec says whether a process can become another on this system.
const CanExec = true

// Exec becomes c. It returns only if that fails.
func Exec(c Command) error {
	if c.Sandbox != nil {
		if err := confineSelf(*c.Sandbox); err != nil {
			return cannotConfine(err)
		}
	}
	if c.Dir != "" {
		if err := os.Chdir(c.Dir); err != nil {
			return exit.Failed.Wrap(err)
		}
	}
	// Go's runtime has put the null device in place of a closed standard stream, and has
	// unblocked HUP, INT, QUIT, TERM, CHLD, URG and PROF. Of the signals that the caller
	// ignored, only HUP, INT, CONT, TSTP, TTIN and TTOU stay so.
	return c.explain(whenNotBusy(func() error { return syscall.Exec(c.Path, c.argv(), c.Env) }))
}

// SurviveBrokenPipe makes a write to a broken stdout or stderr fail instead of
// ending the process. Ignoring the signal would do too, but agy would inherit that.
func SurviveBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

func catchSignals() chan os.Signal {
	SurviveBrokenPipe()
	signals := make(chan os.Signal, 16)
	// SIGTSTP is never caught, or Ctrl-Z would stop working.
	notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	return signals
}

// notify leaves ignored signals alone: catching one would undo nohup for the child.
func notify(to chan<- os.Signal, signals ...os.Signal) {
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(to, sig)
		}
	}
}

// holdSignals catches the signals that would end this process, and calls onSignal
// at the first. resend stops catching them, and sends that one again.
func holdSignals(onSignal func()) (resend func()) {
	signals := make(chan os.Signal, 1)
	notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	first := make(chan os.Signal)
	go func() {
		sig := <-signals
		if sig != nil {
			onSignal()
		}
		first <- sig
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
		sig, caught := (<-first).(syscall.Signal)
		if caught {
			_ = syscall.Kill(os.Getpid(), sig)
			// Another thread may get it, and agy must not be started meanwhile.
			time.Sleep(250 * time.Millisecond)
		}
	}
}

func killSession(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

func asksToStop(sig syscall.Signal) bool { return sig != syscall.SIGUSR1 && sig != syscall.SIGUSR2 }

// childHas reports whether sig came from the keyboard, which signals the whole
// foreground group. Go hides the sender, so being in that group is the sign.
func childHas(sig syscall.Signal) bool {
	return (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && inForeground()
}

func inForeground() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	foreground, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}

// noCore keeps the wrapper's mirrored death from overwriting agy's core file.
func noCore() { _ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }

func outputPipe() (r, w *os.File, err error) { return os.Pipe() }

// readNow reads what a non-blocking pipe holds, without waiting for more.
func readNow(pipe *os.File, p []byte) (n int) {
	if conn, err := pipe.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	return max(n, 0)
}
