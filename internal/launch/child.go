package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"agy-wrap/internal/exit"
)

// Streams are a child's standard streams. A nil one is the null device, and an
// [os.File] is handed to the child as it is. Any other is copied through a pipe,
// which is given up 250 ms after the child's end, as a grandchild may hold it.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A Child is a running program. It does not outlive this process, even if that
// is killed.
type Child struct {
	process *os.Process
	// signal reaches the program, which in a sandbox is not process but its child.
	signal   func(os.Signal) error
	detached bool
	stopped  atomic.Bool
	done     chan struct{}
	status   Status
}

// Start starts c. Its path is not looked up in PATH.
func Start(c Command, streams Streams) (*Child, error) {
	if c.Sandbox != nil {
		return startConfined(c, streams)
	}
	child := &Child{detached: c.Detached, done: make(chan struct{})}
	started := make(chan error)
	go child.live(c, streams, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return child, nil
}

// live starts the process, reports on started, and waits for the end.
func (child *Child) live(c Command, streams Streams, started chan<- error) {
	pinThread()
	var cmd *exec.Cmd
	var release func(spare bool)
	var err error
	start := func() (err error) {
		cmd = &exec.Cmd{
			Path: c.Path, Args: c.argv(), Env: c.Env, Dir: c.Dir, ExtraFiles: c.extraFiles,
			Stdin: streams.In, Stdout: streams.Out, Stderr: streams.Err, WaitDelay: 250 * time.Millisecond,
		}
		release, err = spawn(cmd, c)
		return err
	}
	forget := startOwn(func() int {
		err = whenNotBusy(start)
		if err != nil {
			return 0
		}
		return cmd.Process.Pid
	})
	defer forget()
	child.process, child.signal = cmd.Process, cmd.Process.Signal
	started <- err
	if err != nil {
		return
	}
	_ = cmd.Wait() // ProcessState says how it ended.
	child.status = statusOf(cmd.ProcessState)
	if c.Detached {
		killSession(child.process)
	}
	// What a child leaves running when it ends by itself, such as an updater, is meant to stay.
	release(!c.Detached && !child.stopped.Load())
	close(child.done)
}

func statusOf(state *os.ProcessState) Status {
	if state == nil {
		return Status{Code: int(exit.Failed)}
	}
	return statusOfWait(state.Sys().(syscall.WaitStatus))
}

func statusOfWait(status syscall.WaitStatus) Status {
	if status.Signaled() {
		return Status{Signal: status.Signal()}
	}
	return Status{Code: status.ExitStatus()}
}

// Run runs c to its end, or kills it when ctx ends. It returns nil if c exits with 0.
func Run(ctx context.Context, c Command, streams Streams) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.Detached {
		// Ctrl-C does not reach the child, so it must be dead before we die of that.
		resend := holdSignals(cancel)
		defer resend()
	}
	child, err := Start(c, streams)
	if err != nil {
		return err
	}
	select {
	case <-child.Done():
	case <-ctx.Done():
		child.Stop(0)
	}
	if status := child.Wait(); !status.OK() {
		return errors.New(status.String())
	}
	return nil
}

// Done is closed when the child has ended.
func (child *Child) Done() <-chan struct{} { return child.done }

// Wait waits for the child to end.
func (child *Child) Wait() Status {
	<-child.done
	return child.status
}

// Stop asks the child to end, and kills it if it has not after grace: an agy
// that is stuck or offline ignores SIGTERM. With no grace it kills at once.
func (child *Child) Stop(grace time.Duration) {
	if grace > 0 {
		if err := child.signal(syscall.SIGTERM); err == nil {
			time.AfterFunc(grace, child.kill)
			return
		}
	}
	child.kill()
}

func (child *Child) kill() {
	child.stopped.Store(true)
	err := child.process.Kill()
	if err == nil && child.detached {
		killSession(child.process)
	}
}

// KillTree kills the child and all that it started. It is for a process that has
// no other child: after [AdoptOrphans], their orphans cannot be told from this one's.
func (child *Child) KillTree() {
	killDescendants(child.process)
	child.kill()
}

// WatchAncestors returns a function that reports whether this process's parent
// or grandparent has ended since. Some shells stay between agy and its hook.
func WatchAncestors() (gone func() bool) {
	parent := os.Getppid()
	grandparent := parentOf(parent)
	return func() bool { return os.Getppid() != parent || parentOf(parent) != grandparent }
}
