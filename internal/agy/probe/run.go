package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/text"
)

const (
	// Timeout is how long a probe may take.
	Timeout = 8 * time.Second
	// maxOutput limits each of a probe's two streams.
	maxOutput = 4 << 20
)

// ErrOffline reports that the answer is not cached and agy may not be run.
var ErrOffline = errors.New("agy was not asked")

// unasked returns [ErrOffline] for a command that is not run.
func (p Prober) unasked(args []string, cached bool) error {
	if p.Unasked != nil && p.Path != "" {
		p.Unasked("agy "+strings.Join(args, " "), cached)
	}
	return ErrOffline
}

// Output is what a probe printed.
type Output struct{ Stdout, Stderr string }

// Run runs agy with args and returns its output, also beside an error. agy
// gets a null stdin, which old versions wait for, and a session of its own, so
// that it cannot touch the terminal. It is killed with its children when it
// prints more than 4 MiB, or at ctx's deadline ([Timeout] if there is none).
func (p Prober) Run(ctx context.Context, args ...string) (Output, error) {
	if p.Offline || p.Path == "" {
		return Output{}, p.unasked(args, false)
	}
	name := strings.Join(append([]string{"agy"}, args...), " ")
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, Timeout, fmt.Errorf("no answer within %s", Timeout))
		defer cancel()
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// Absolute, so that a bare name is not looked up in PATH, where we may be.
	path, err := filepath.Abs(p.Path)
	if err != nil {
		return Output{}, err
	}
	if p.AppDataDir != "" {
		args = append([]string{"--app_data_dir", p.AppDataDir}, args...)
	}
	if p.GeminiDir != "" {
		args = append([]string{"--gemini_dir", p.GeminiDir}, args...)
	}
	// An updater must not start in a process that we may kill halfway.
	env := p.Env.With("AGY_CLI_DISABLE_AUTO_UPDATE", "true")
	command := launch.Command{Path: path, Args: args, Env: env, Dir: p.Dir, Detached: true}
	stdout, stderr := &capped{stop: stop}, &capped{stop: stop}
	err = launch.Run(ctx, command, launch.Streams{Out: stdout, Err: stderr})
	out := Output{text.From(stdout.buf.Bytes()), text.From(stderr.buf.Bytes())}
	switch {
	case errors.Is(context.Cause(ctx), errTooMuch):
		err = errTooMuch
	case err == nil:
		return out, nil
	case strings.Contains(strings.ToLower(out.Stderr), "authentication required"):
		// Its own words would be a sign-in link that died with it.
		err = errors.New("agy is not signed in; run agy once to sign in")
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		if said := complaint(out.Stderr); said != "" {
			err = fmt.Errorf("%w: %s", err, said)
		}
	}
	return out, fmt.Errorf("%s: %w", name, err)
}

var errTooMuch = errors.New("printed more than the limit of 4 MiB")

// capped is a buffer that stops the probe when it is full.
type capped struct {
	buf  bytes.Buffer
	stop context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if c.buf.Len()+len(p) > maxOutput {
		c.stop(errTooMuch)
		return 0, errTooMuch
	}
	return c.buf.Write(p)
}

// complaint picks agy's error line from its stderr, else the last line.
func complaint(stderr string) string {
	const prefix, longest = "error:", 300
	var last string
	for line := range strings.Lines(stderr) {
		line = strings.TrimSpace(line)
		if line != "" {
			last = line
		}
		if strings.EqualFold(text.Head(line, len(prefix)), prefix) {
			last = strings.TrimSpace(line[len(prefix):])
			break
		}
	}
	return text.Line(text.Head(last, longest))
}
