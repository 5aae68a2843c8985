package testkit

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/environ"
)

// A Home is a throwaway user: a home folder, a workspace, and an environment
// with nothing of the real user's but PATH.
type Home struct {
	Binaries
	// Home, Work and Temp are folders. The fake agy writes what it was given
	// to Record.
	Home, Work, Temp, Record string
	Env                      environ.Env
}

// NewHome lays out a throwaway user in dir.
func NewHome(b Binaries, dir string) (*Home, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	h := &Home{Binaries: b}
	for name, to := range map[string]*string{"home": &h.Home, "work": &h.Work, "tmp": &h.Temp, "rec": &h.Record} {
		*to = filepath.Join(dir, name)
		if err := os.MkdirAll(*to, 0o700); err != nil {
			return nil, err
		}
	}
	h.Env = environ.Env{
		"HOME=" + h.Home, "USERPROFILE=" + h.Home, "AGYSIM_RECORD=" + h.Record,
		"TMPDIR=" + h.Temp, "TMP=" + h.Temp, "TEMP=" + h.Temp,
		"PATH=" + b.Dir + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
	if RaceDetector {
		// By default a race is reported only at the exit, which an exec never reaches.
		h.Env = h.Env.With("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	}
	if root := os.Getenv("SYSTEMROOT"); root != "" {
		h.Env = h.Env.With("SYSTEMROOT", root)
	}
	return h, nil
}

// Data returns the folder in which the fake agy keeps conversations.
func (h *Home) Data() string { return filepath.Join(h.Home, ".gemini", "antigravity-cli") }

// Recorded returns one of the files that the fake agy recorded, or "".
func (h *Home) Recorded(name string) string {
	data, _ := os.ReadFile(filepath.Join(h.Record, name))
	return string(data)
}

// Command returns a command that runs the wrapper as this user.
func (h *Home) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, h.Wrapper, args...)
	cmd.Dir, cmd.Env = h.Work, h.Env
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// An Outcome is how a run ended. Code is -1 after death by a signal.
type Outcome struct {
	Stdout, Stderr string
	Code           int
}

// Run runs the wrapper to its end. Only a failure to start or a hang is an error.
func (h *Home) Run(stdin string, args ...string) (Outcome, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	cmd := h.Command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		err = ctx.Err()
	}
	return Outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, err
}
