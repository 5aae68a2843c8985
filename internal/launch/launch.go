// Package launch starts every program that the wrapper runs. It becomes agy, or
// runs it as a child in a way that looks the same from outside.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/safefile"
)

// A Command is a program to run, with its whole environment.
type Command struct {
	Path string
	Args []string // without the program's name
	// Env is nil for this process's own environment.
	Env []string
	// Dir is where the program starts, or "" for the working directory.
	Dir string
	// Detached keeps a child away from the terminal, in a session of its own.
	// Whatever it leaves running in that session is killed when it ends.
	Detached bool
	// Sandbox, unless nil, confines the program.
	Sandbox *Sandbox

	// extraFiles are a child's descriptors from 3 on.
	extraFiles []*os.File
	// namespacesFor, unless nil, starts the first process of a sandbox for work at these paths.
	namespacesFor []string
	// line is, on Windows, the whole command line, which stands in place of Args.
	line string //nolint:unused // See above.
}

const cannotConfinePrefix = "cannot confine agy: "

func cannotConfine(why error) error { return exit.Failed.Errorf(cannotConfinePrefix+"%w", why) }

func (c Command) argv() []string { return append([]string{c.Path}, c.Args...) }

// whenNotBusy calls start until agy's updater no longer has the binary open for
// writing, for a second at most.
func whenNotBusy(start func() error) error {
	return safefile.Retry(time.Second, func(err error) bool { return errors.Is(err, syscall.ETXTBSY) }, start)
}

// explain turns a failure to start agy into an error that names the fix.
func (c Command) explain(err error) error {
	if exit.CodeOf(err, 0) != 0 {
		return err // A confined start has explained it.
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	for _, value := range slices.Concat(c.Args, c.Env) {
		if before, _, found := strings.Cut(value, "\x00"); found {
			name, _, _ := strings.Cut(before, "=") // What follows may be a secret.
			return exit.Usage.Errorf("the value that starts %.40q holds a NUL byte, which no argument or variable can; remove it", name)
		}
	}
	hint := "check the file, or set AGY_WRAP_AGY to the real agy"
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		hint = "a script needs a #! line, and a binary must be built for this system"
	case errors.Is(err, syscall.E2BIG):
		hint = "give the prompt with --prompt-file, or shrink the environment"
	case errors.Is(err, fs.ErrNotExist):
		if _, statErr := os.Stat(c.Path); statErr != nil {
			return exit.NotFound.Errorf("%q has gone; try again, or set AGY_WRAP_AGY to the real agy", c.Path)
		}
		hint = "its interpreter or loader is missing; check its #! line"
	}
	return exit.CannotRun.Errorf("cannot run %q: %w; %s", c.Path, err, hint)
}

// A Status is how a process ended: by Signal if that is not 0, else with Code.
type Status struct {
	Code   int
	Signal syscall.Signal
}

// OK reports whether the process exited with 0.
func (s Status) OK() bool { return s == Status{} }

// String words the status as [os.ProcessState] does.
func (s Status) String() string {
	if s.Signal != 0 {
		return "signal: " + s.Signal.String()
	}
	return fmt.Sprintf("exit status %d", s.Code)
}

// unreaped counts the first processes of sandboxes whose programs have ended. They must not be
// left to a container's first process, which may never reap them.
var unreaped sync.WaitGroup

// Mirror ends this process the way the child ended. It returns the code to
// exit with, unless it dies of the child's signal: only real death by SIGINT
// ends a shell's loop.
func (s Status) Mirror() int {
	unreaped.Wait()
	if s.Signal == 0 {
		return s.Code
	}
	raise(s.Signal)
	return 128 + int(s.Signal)
}

// ArgumentRoom returns how many bytes one more argument may safely have.
func (c Command) ArgumentRoom() int {
	const slack = 2048 // for flags that are added later
	if runtime.GOOS == "linux" {
		return 128<<10 - len("--prompt=") - 1
	}
	used := slack + len(c.Path)
	for _, arg := range c.Args {
		used += len(arg) + 9 + strings.Count(arg, `"`) + strings.Count(arg, `\`) // Windows may escape these.
	}
	if runtime.GOOS == "windows" {
		// The whole line has 32,767 characters, and quoting can double one.
		return (32767 - used) / 2
	}
	for _, entry := range c.Env {
		used += len(entry) + 9
	}
	return 256<<10 - used
}
