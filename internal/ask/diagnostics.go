package ask

import (
	"bytes"
	"strings"
	"sync"

	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// Diagnostics passes agy's stderr on by the line, made harmless, and without what the
// wrapper says itself. It is safe for concurrent use.
type Diagnostics struct {
	to *dialect.Writer

	mu   sync.Mutex
	open []byte
	// held are the complaints that the wrapper's next message may repeat.
	held []complaint
}

// A complaint is what agy wrote of a failure.
type complaint struct {
	lines string
	// gist is a part of any message of the wrapper's that tells of the same.
	gist string
}

func (c complaint) toldBy(message string) bool {
	switch {
	case c.gist == "interrupted": // So agy calls it when the wrapper stops it, for the reason in message.
		return message != ""
	case strings.Contains(message, "could not renew its sign-in"): // agy's advice to sign in would mislead.
		return turn.Classify(c.gist) == turn.Auth
	case strings.Contains(message, " is spent") && turn.Classify(c.gist) == turn.Quota:
		return true
	}
	return strings.Contains(message, c.gist)
}

// goesOnWith reports whether the next line is a part of c: the rest of a sign-in prompt, or the
// list that follows a refused model or flag.
func (c complaint) goesOnWith(line string) bool {
	const models, usage = "Available models:", "Usage of "
	return c.gist == signInGist || line == models || (strings.Contains(c.lines, models) && strings.HasPrefix(line, "  ")) ||
		strings.HasPrefix(line, usage) || strings.Contains(c.lines, "\n"+usage)
}

const signInGist = "sign in"

// gistOf returns the [complaint.gist] of a line, or "" if it is no complaint.
func gistOf(line string) string {
	label, rest, _ := strings.Cut(line, " ")
	switch {
	case strings.HasPrefix(line, "Authentication required. Please visit"):
		return signInGist // Its address is of no use, since agy is stopped.
	case strings.Contains(line, "no output produced") && strings.Contains(line, "auto-denied"):
		return "refused"
	case strings.Contains(line, "run ended with no output"):
		return "without an answer"
	case strings.EqualFold(label, "error:"), label == "[agy]" && strings.HasPrefix(rest, "print timeout"):
		return text.Head(strings.TrimSpace(rest), 200)
	case label == "invalid" && strings.Contains(rest, " -"), strings.HasPrefix(line, "flags provided but not defined"):
		return text.Head(line, 200)
	case strings.Contains(line, "background task(s) on exit"), strings.Contains(line, "GEMINI_API_KEY environment variable is not set"):
		return strings.TrimSpace(line)
	}
	return ""
}

func (d *Diagnostics) Write(p []byte) (int, error) {
	const longestLine = 64 << 10
	d.mu.Lock()
	defer d.mu.Unlock()
	for part := range bytes.Lines(p) {
		d.open = append(d.open, part...)
		if bytes.HasSuffix(part, []byte("\n")) || len(d.open) > longestLine {
			d.pass()
		}
	}
	return len(p), nil
}

func (d *Diagnostics) pass() {
	const mostHeld, longestPrompt = 20, 8 << 10
	line := strings.TrimSuffix(text.Unix(string(d.open)), "\n")
	d.open = nil
	last := len(d.held) - 1
	switch gist := gistOf(line); {
	case strings.HasPrefix(line, "AGY_ERROR:"): // It repeats an error as JSON, for programs.
	case last >= 0 && d.held[last].goesOnWith(line) && len(d.held[last].lines) < longestPrompt:
		d.held[last].lines += "\n" + line
	case gist != "" && len(d.held) < mostHeld:
		d.held = append(d.held, complaint{line, gist})
	default:
		d.to.Line([]byte(text.Harmless(line)))
	}
}

// settle passes on what is held, except what message tells too.
func (d *Diagnostics) settle(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.open) > 0 {
		d.pass()
	}
	for _, c := range d.held {
		if !c.toldBy(message) {
			d.to.Line([]byte(text.Harmless(c.lines)))
		}
	}
	d.held = nil
}
