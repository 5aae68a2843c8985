package view

import (
	"fmt"
	"io"
	"strings"
	"time"

	"agy-wrap/internal/environ"
)

// A Progress is a line that follows a long job on a terminal. It shows nothing
// anywhere else, or for a job that is soon over.
type Progress struct {
	screen Screen
	label  string
	next   time.Time // zero: never
	drawn  int
}

// NewProgress starts following a job.
func NewProgress(w io.Writer, env environ.Env, label string) *Progress {
	const patience = 250 * time.Millisecond
	p := &Progress{screen: New(w, env), label: label}
	if IsTerminal(w) {
		p.next = time.Now().Add(patience)
	}
	return p
}

// Update tells how far the job is.
func (p *Progress) Update(done, total int) {
	const pause = 80 * time.Millisecond
	if p.next.IsZero() || time.Now().Before(p.next) {
		return
	}
	p.next = time.Now().Add(pause)
	// A line that reached the last column could wrap, and not be erased.
	line := p.screen.Fit(fmt.Sprintf("%s %s %d/%d", p.label, Bar(float64(done)/float64(max(total, 1)), 20), done, total), 1)
	p.drawn = max(p.drawn, Width(line))
	fmt.Fprint(p.screen, "\r", line)
}

// Clear erases the line. Call it before any other output, and at the end.
func (p *Progress) Clear() {
	if p.drawn > 0 {
		fmt.Fprint(p.screen, "\r", strings.Repeat(" ", p.drawn), "\r")
		p.drawn = 0
	}
}
