// Package view lays out reports for a terminal: tables that fit, colour where
// it is wanted, bars, sparklines and progress.
package view

import (
	"io"
	"os"
	"runtime"

	"golang.org/x/term"

	"agy-wrap/internal/environ"
)

// A Screen is somewhere to write, and what it can show.
type Screen struct {
	io.Writer
	// Width is the number of columns, or 0 if lines may have any length.
	Width int
	Color bool
	// Redraws says that it is a terminal which can erase a line.
	Redraws bool
}

// New describes w. COLUMNS sets the width even of a pipe.
func New(w io.Writer, env environ.Env) Screen {
	s := Screen{Writer: w, Width: max(env.Int("COLUMNS"), 0)}
	if IsTerminal(w) {
		if s.Width == 0 {
			s.Width, _, _ = term.GetSize(int(w.(*os.File).Fd()))
		}
		// Windows' old console, which sets neither variable, prints the codes.
		s.Redraws = env.Get("TERM") != "dumb" && (runtime.GOOS != "windows" || env.Get("WT_SESSION")+env.Get("TERM") != "")
		s.Color = s.Redraws && env.Get("NO_COLOR") == ""
	}
	return s
}

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	f, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd()))
}

// A Style is the parameter of a terminal's graphic rendition; "" is plain.
type Style string

// The styles stay within the eight colours that every theme defines.
const (
	Bold      Style = "1"
	Dim       Style = "2"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
	Red       Style = "31"
	Green     Style = "32"
	Yellow    Style = "33"
	Blue      Style = "34"
	Magenta   Style = "35"
	Cyan      Style = "36"
)

// Paint returns s in a style, if the screen has colour.
func (s Screen) Paint(style Style, text string) string {
	if !s.Color || style == "" || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
