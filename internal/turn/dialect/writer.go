package dialect

import (
	"io"
	"sync"
)

// A Writer is the caller's stdout or stderr. It knows whether a line is open, so
// that what the wrapper adds is never glued to what agy wrote. It is safe for
// concurrent use.
type Writer struct {
	To io.Writer

	mu      sync.Mutex
	midLine bool
	used    bool
}

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.write(p)
}

func (w *Writer) write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	w.used = true
	w.midLine = p[len(p)-1] != '\n'
	return w.To.Write(p)
}

// Line writes p as a line of its own, and may append to p. For nil it only ends an open line.
func (w *Writer) Line(p []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.midLine {
		_, _ = w.write([]byte("\n"))
	}
	if p != nil {
		_, _ = w.write(append(p, '\n'))
	}
}

// EndLine ends an open line.
func (w *Writer) EndLine() { w.Line(nil) }

// Used reports whether anything was written since it was last called.
func (w *Writer) Used() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	used := w.used
	w.used = false
	return used
}

// Beat shows a sign of life without words, which a host might take for the cause
// of a failure, and without breaking an open line.
func (w *Writer) Beat() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.midLine {
		_, _ = w.write([]byte(" "))
	} else {
		_, _ = w.write([]byte("\n"))
	}
}
