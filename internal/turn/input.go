package turn

import "io"

// An input is agy's stdin. Its methods return at once, and take effect in order.
type input struct {
	pipe io.WriteCloser
	// idle is closed when all that was asked for is done.
	idle chan struct{}
}

func (in *input) write(data []byte) {
	in.queue(func() { _, _ = in.pipe.Write(data) }) // If agy does not read it, its own end says why.
}

func (in *input) close() { in.queue(func() { in.pipe.Close() }) }

func (in *input) queue(action func()) {
	before, done := in.idle, make(chan struct{})
	in.idle = done
	go func() {
		defer close(done)
		if before != nil {
			<-before
		}
		action()
	}()
}
