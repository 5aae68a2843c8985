package run

import (
	"fmt"
	"io"

	"agy-wrap/internal/agy"
)

// limitStream returns the caller's stream up to its first message of more than limit bytes,
// which agy would cut. If there is one, refused has the error before the stream ends.
func limitStream(caller io.Reader, limit int64) (stream io.Reader, refused <-chan error) {
	r, w := io.Pipe()
	failure := make(chan error, 1)
	go func() {
		defer w.Close()
		ended := false
		agy.ReadInput(caller, func(line agy.Input) {
			switch {
			case ended:
			case line.Data == nil:
				failure <- line.Err
				ended = true
			case int64(len(line.Message)) > limit:
				failure <- fmt.Errorf("a message of the stream is too long: it has %d bytes, and max-prompt-bytes is %d "+
					"(agy silently cuts a prompt near 192000); shorten it, or use --oversize file", len(line.Message), limit)
				ended = true
			default:
				_, _ = w.Write(line.Data) // If agy does not read it, its own end says why.
			}
			if ended {
				w.Close()
			}
		})
	}()
	return r, failure
}
