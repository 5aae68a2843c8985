package launch

import (
	"errors"
	"io"
	"os"
	"time"
)

// An Output reads what a child writes to a pipe. It ends when the child has
// and the pipe is empty, even if a grandchild still holds the other end.
type Output struct {
	pipe     *os.File
	draining bool
	drained  int
}

// maxDrain is more than a pipe holds, so all that the child wrote fits in it,
// and a grandchild that never stops writing does not.
const maxDrain = 2 << 20

// NewOutput returns an Output and the file to give to the child.
func NewOutput() (*Output, *os.File, error) {
	r, w, err := outputPipe()
	return &Output{pipe: r}, w, err
}

// ChildEnded makes Read return EOF after 100 ms, once the pipe is drained. The
// delay is for a script around agy that passes the output through another program.
func (o *Output) ChildEnded() {
	_ = o.pipe.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
}

func (o *Output) Read(p []byte) (int, error) {
	if !o.draining {
		n, err := o.pipe.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		o.draining = true
	}
	n := readNow(o.pipe, p)
	o.drained += n
	if n == 0 || o.drained > maxDrain {
		return n, io.EOF
	}
	return n, nil
}

// Close makes the child's next write fail, as it would on a broken pipe.
func (o *Output) Close() error { return o.pipe.Close() }
