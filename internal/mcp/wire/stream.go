// Package wire is what the relay and serve put between the MCP SDK and its peers.
// The SDK ends a session at the first message that it cannot decode, so it is
// given only messages that have been checked.
package wire

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"agy-wrap/internal/text"
)

// MaxMessage is the usual size limit of one message.
const MaxMessage = 64 << 20

// ErrTooLarge is wrapped by the errors of [TooLarge].
var ErrTooLarge = errors.New("a message is larger than the limit")

// TooLarge returns the error for a message of more than limit bytes.
func TooLarge(limit int) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

// ReadLines calls handle with each line of r, until r ends, handle fails or a line
// is longer than limit. The bytes are valid only during the call.
func ReadLines(r io.Reader, limit int, handle func(line []byte) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, limit)
	lines.Split(text.LineSplitter())
	for lines.Scan() {
		if err := handle(lines.Bytes()); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return TooLarge(limit)
	}
	return lines.Err()
}

// Pipe runs write in the background. The reader gets what it writes, and then its
// error or EOF.
func Pipe(write func(io.Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(write(w)) }()
	return r
}

// A SharedWriter lets goroutines share W, one whole write at a time.
type SharedWriter struct {
	W  io.Writer
	mu sync.Mutex
}

// Write never fails: a failure of W means that its reader is gone, and so there
// is nobody to tell.
func (w *SharedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.W.Write(p)
	return len(p), nil
}

// Close leaves W open.
func (w *SharedWriter) Close() error { return nil }

// Within runs wait, and reports whether it returned within limit. If not, wait is
// left running.
func Within(limit time.Duration, wait func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// Sleep reports whether ctx lasted for the whole pause.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// WithLimit is [context.WithTimeout] for the wait for an answer.
func WithLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v", limit))
}
