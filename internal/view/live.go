package view

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Live is a line below a terminal's output, which is redrawn and leaves no trace.
// It is safe for concurrent use.
type Live struct {
	// To is the terminal.
	To io.Writer

	mu    sync.Mutex
	shown string
	// midLine says that the output has left a line open, where nothing can be drawn.
	midLine bool
}

// Show replaces the line. "" erases it.
func (l *Live) Show(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.midLine {
		l.draw(line)
	}
}

func (l *Live) draw(line string) {
	if line == l.shown {
		return
	}
	l.shown = line
	if line != "" {
		// A line that wrapped could not be erased, so wrapping is off for just this write. The
		// cursor goes back, so that what another program prints covers the line.
		line = "\x1b[?7l" + line + "\x1b[?7h\r"
	}
	_, _ = io.WriteString(l.To, "\r\x1b[K"+line)
}

// Above returns w, which writes to the same terminal, such that it erases the line first.
func (l *Live) Above(w io.Writer) io.Writer { return above{l, w} }

type above struct {
	live *Live
	to   io.Writer
}

func (a above) Write(p []byte) (int, error) {
	a.live.mu.Lock()
	defer a.live.mu.Unlock()
	if len(p) > 0 {
		a.live.draw("")
		a.live.midLine = p[len(p)-1] != '\n'
	}
	return a.to.Write(p)
}

// Spinner returns the frame that is due when a job has taken this long, and the time.
func Spinner(taken time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return fmt.Sprintf("%c %s", frames[int(taken/(100*time.Millisecond))%len(frames)], taken.Truncate(time.Second))
}
